// The task instances that are ready as soon as a run starts. How long tasks take has no bearing on them.
import { getOrInsert, groupBy, sum } from '../base/collections';
import { factValue, unknownFact, type Fact, type Gap } from '../base/fact';
import type { Dag } from '../model/dag';
import type { Environment } from '../model/environment';
import type { Task } from '../model/task';
import { buildProblemWithGraph } from './build';
import { unitCosts, UnknownResolver } from './encode-context';
import { applyKnownBugs, applyUnreadClusterPolicy } from './enforced-limits';
import { encodeExecutorLimits } from './executors';
import { findKnownBugs } from './known-bugs';
import { encodePools } from './pools';
import { instanceCountPerRun, type Cap, type NodeId } from './problem';
import { sortTasksTopologically } from './topological-order';
import { encodeTriggerRule } from './trigger-rules';
import { CapUsage } from './usage';

/** Task instances that take the same of every shared limit, as they have one pool, queue and executor. */
export interface FirstTaskBatch {
  readonly kind: string;
  readonly example: Task;
  readonly instances: number;
}

/**
 * The instances that are sure to be ready at the start of a run, as far as the DAG's own limits let them start.
 * `variants` is the DAG in each outcome of its unknown conditions. The tasks in `absentIds` may have no instance.
 */
export function listFirstTaskBatches(
  variants: readonly Dag[],
  environment: Environment,
  absentIds: ReadonlySet<string>,
): FirstTaskBatch[] {
  const [first = [], ...others] = variants.map((dag) => firstTaskBatchesOfVariant(dag, environment, absentIds));
  const common = first.flatMap((batch) => {
    const counts = others.map((batches) => batches.find(({ kind }) => kind === batch.kind)?.instances ?? 0);
    const instances = Math.min(batch.instances, ...counts);
    return instances > 0 ? [{ ...batch, instances }] : [];
  });
  const isNeverIdle = others.every(({ length }) => length > 0);
  return common.length === 0 && isNeverIdle && first[0] ? [oneTaskOfUnknownKind(first[0].example)] : common;
}

function firstTaskBatchesOfVariant(
  written: Dag,
  environment: Environment,
  absentIds: ReadonlySet<string>,
): FirstTaskBatch[] {
  const dag = applyUnreadClusterPolicy(written);
  const tasks = findTasksReadyAtStart(dag, absentIds).map((task) => ({ ...task, downstream: [] }));
  const [example] = tasks;
  if (!example) return [];
  const { problem, graph } = buildProblemWithGraph({ ...dag, tasks }, environment, 1);
  if (problem.least.activeRuns.size < 1 || !problem.least.nodes.some(instanceCountPerRun)) return [];
  // Unread code may put any task, of any pool, in front of all the others.
  if (problem.mayBeSerial) return [oneTaskOfUnknownKind(example)];

  const usage = new CapUsage(problem.least.caps.filter(({ per }) => per !== 'all'));
  const admitted = problem.least.nodes.flatMap((workloadTask, node) => {
    const task = graph[node]?.task;
    const instances = admitInstances(usage, node, instanceCountPerRun(workloadTask));
    return task && instances > 0 ? [{ task, instances }] : [];
  });
  return [...groupBy(admitted, ({ task }) => sharedLimitKind(task))].map(([kind, alike]) => ({
    kind,
    example: alike[0].task,
    instances: sum(alike.map(({ instances }) => instances)),
  }));
}

/** The scheduler marks empty tasks done by itself, so the tasks after them count as first tasks too. */
function findTasksReadyAtStart(dag: Dag, absentIds: ReadonlySet<string>): Task[] {
  const done = new Set<NodeId>();
  const ready: Task[] = [];
  for (const [node, { task, parents }] of (sortTasksTopologically(dag.tasks) ?? []).entries()) {
    if (absentIds.has(task.id) || !parents.every((parent) => done.has(parent))) continue;
    const { runsWhen } = encodeTriggerRule(factValue(task.triggerRule) ?? 'all_failed', parents, []);
    if (!runsWhen.every(({ of, state }) => of.length > 0 && state !== 'skipped')) continue;
    if (task.takesSlot) ready.push(task);
    else if (!task.skips) done.add(node);
  }
  return ready;
}

function sharedLimitKind({ pool, poolSlots, queue, executor }: Task): string {
  return JSON.stringify([...[pool, poolSlots, queue, executor].map(factValue<unknown>), executor === undefined]);
}

function oneTaskOfUnknownKind(task: Task): FirstTaskBatch {
  const gap: Gap = { affects: 'tasks', reason: 'Which task comes first is not known.', at: task.site.nameAt };
  const example = { ...task, pool: unknownFact(gap), queue: unknownFact(gap), executor: unknownFact(gap) };
  return { kind: sharedLimitKind(example), example, instances: 1 };
}

/** Starts as many of the instances as there is room for, and returns their number. */
function admitInstances(usage: CapUsage, node: NodeId, wanted: number): number {
  const room = usage
    .capsUsedBy(node)
    .map(({ cap, cost }) => (cost > 0 ? (cap.size - usage.amountInUse(cap)) / cost : wanted));
  const instances = Math.floor(Math.min(wanted, ...room));
  usage.add({ node, run: 0 }, instances);
  return instances;
}

/** The limits that the first tasks of several DAGs share. A limit of unknown size has room for everything. */
export class FirstTaskLimits {
  private readonly nodeByKind = new Map<string, NodeId>();
  private readonly statedSizes = new Map<Cap, Fact<number>>();
  private readonly caps: readonly Cap[];

  constructor(dag: Dag, batches: readonly FirstTaskBatch[], stated: Environment) {
    const tasks = new Map<NodeId, Task>();
    for (const { kind, example } of batches)
      tasks.set(
        getOrInsert(this.nodeByKind, kind, () => tasks.size),
        example,
      );
    const together = { ...dag, tasks: [...tasks.values()] };
    const [, environment] = applyKnownBugs(together, stated, findKnownBugs(together, stated));
    const context = { dag, environment, side: new UnknownResolver('most'), tasks, everyTask: unitCosts(tasks.keys()) };
    for (const { rating, caps } of [...encodePools(context).limits, ...encodeExecutorLimits(context).limits])
      for (const cap of caps) this.statedSizes.set(cap, rating.size);

    // A task that is too big for a limit never starts, whatever else is due, and so takes nothing from the others.
    const all = [...this.statedSizes.keys()];
    for (const [kind, node] of this.nodeByKind)
      if (all.some(({ costs, size }) => (costs.get(node) ?? 0) > size)) this.nodeByKind.delete(kind);
    this.caps = all;
  }

  /** Whether the cap's size is declared or assumed, and where. */
  statedSize(cap: Cap): Fact<number> | undefined {
    return this.statedSizes.get(cap);
  }

  slotsWanted(cap: Cap, batches: readonly FirstTaskBatch[]): number {
    return sum(batches.map(({ kind, instances }) => instances * (cap.costs.get(this.nodeByKind.get(kind) ?? -1) ?? 0)));
  }

  /** The caps that fill up and leave a task waiting. A pool does not when a smaller `parallelism` fills first. */
  findFullCaps(batches: readonly FirstTaskBatch[]): Cap[] {
    const usage = new CapUsage(this.caps);
    const full = batches.flatMap(({ kind, instances }) => {
      const node = this.nodeByKind.get(kind);
      if (node === undefined || admitInstances(usage, node, instances) === instances) return [];
      return usage.findBlockingCap({ node, run: 0 }) ?? [];
    });
    return [...new Set(full)];
  }
}

/** Adds up the batches of each kind. */
export function mergeFirstTaskBatches(batches: Iterable<FirstTaskBatch>): FirstTaskBatch[] {
  return [...groupBy(batches, ({ kind }) => kind).values()].map((alike) => ({
    ...alike[0],
    instances: sum(alike.map(({ instances }) => instances)),
  }));
}

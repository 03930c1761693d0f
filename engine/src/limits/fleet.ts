import { exactly } from '../base/bounds';
import { airflowDefault, valueOf } from '../base/fact';
import { holds } from '../facts/behaviour';
import { poolOfLimit, type LimitName } from '../model/capacity';
import type { Dag } from '../model/dag';
import type { Environment } from '../model/environment';
import type { Task } from '../model/task';
import { withBugs } from './as-enforced';
import { blindSpotOf, type BlindSpot } from './blind-spot';
import { buildWithGraph } from './build';
import { executorLimits } from './executors';
import { knownBugsOf } from './known-bugs';
import { pools } from './pools';
import { prioritiesOf } from './priority';
import { isPerTask, isPool, type Cap, type NodeId, type Problem, type TaskNode, type Workload } from './problem';
import { oneEach, Side } from './reading';

/** DAGs that run side by side in one environment, with nothing unknown. Their nodes are numbered one after another. */
export interface Fleet {
  readonly members: readonly Member[];
  readonly caps: readonly Cap[];
  /** Node `n + size` stands for task `n` while it is deferred or waits to be rescheduled. */
  readonly size: number;
  readonly blindSpot?: BlindSpot;
  /** The limits whose size, for some DAG, is only Airflow's default. */
  readonly defaults: ReadonlySet<LimitName>;
  /** The limits over all DAGs whose size is not known. */
  readonly unsized: ReadonlySet<LimitName>;
}

export interface Member extends Pick<Workload, 'nodes' | 'activeRuns' | 'pastLimit'> {
  /** The fleet's number for the first of `nodes`. Clauses and decisions keep the DAG's own numbers. */
  readonly first: NodeId;
  /** These are in the order of `nodes`. */
  readonly tasks: readonly Task[];
  readonly priorities: readonly number[];
}

/**
 * Settles every unknown: a list of unknown length has its fewest items but at least one, a size that is not known is
 * no limit, and unread code adds nothing.
 */
export function buildFleet(dags: readonly Dag[], environment: Environment): Fleet {
  const members: Member[] = [];
  const own: Cap[] = [];
  const [defaults, unsized] = [new Set<LimitName>(), new Set<LimitName>()];
  let size = 0;
  for (const dag of dags.map(settled)) {
    const { problem, graph } = buildWithGraph(dag, environment, 1);
    const { caps, activeRuns, pastLimit } = problem.most;
    const tasks = graph.map(({ task }) => task);
    const nodes = withBranchesAsWritten(problem, tasks);
    members.push({ first: size, nodes, activeRuns, pastLimit, tasks, priorities: prioritiesOf(graph) });
    for (const cap of caps) if (cap.per !== 'all') own.push(shifted(cap, size));
    for (const limit of problem.limits) {
      if (limit.size.kind === 'assumed' && limit.size.because === airflowDefault) defaults.add(limit.name);
      if (limit.size.kind === 'unknown' && limit.per === 'all') unsized.add(limit.name);
    }
    size += nodes.length;
  }
  const tasks = members.flatMap((member) => member.tasks);
  const shared = sharedCaps(dags, tasks, environment);
  const checked = [...shared.filter(isPool), ...own, ...shared.filter((cap) => !isPool(cap))];
  const caps = checked.map((cap) => withDeferred(cap, tasks, environment));
  return { members, size, caps, defaults, unsized, blindSpot: blindSpotOf(caps, environment) };
}

/** Whether the task gives its slot back while it waits for something outside. */
export function letsGo({ waits }: Task): boolean {
  return valueOf(waits) === 'deferred' || valueOf(waits) === 'reschedule';
}

function settled(dag: Dag): Dag {
  const tasks = dag.tasks.map((task) => ({
    ...task,
    repeats: task.repeats.map(({ copies: { lo, hi }, ...repeat }) => ({
      ...repeat,
      copies: exactly(Math.min(hi, Math.max(lo, 1))),
    })),
  }));
  return { ...dag, tasks, gaps: [] };
}

function shifted(cap: Cap, first: NodeId): Cap {
  return { ...cap, costs: new Map([...cap.costs].map(([node, cost]) => [node + first, cost])) };
}

/** `most` spares a task that might start before its branch skips it. In a simulation the clock decides that. */
function withBranchesAsWritten({ least, most }: Problem, tasks: readonly Task[]): TaskNode[] {
  return most.nodes.map((node, id) => {
    const skips = tasks[id]?.skips;
    const isRead = skips?.kind === 'branch' && skips.choices?.length;
    return isRead ? { ...node, decisions: least.nodes[id]?.decisions ?? [] } : node;
  });
}

/** The pools and the executors' room, over the tasks of every DAG. */
function sharedCaps(dags: readonly Dag[], all: readonly Task[], stated: Environment): Cap[] {
  const [first] = dags;
  if (!first) return [];
  const environment = dags.reduce((enforced, dag) => withBugs(dag, enforced, knownBugsOf(dag, stated))[1], stated);
  const tasks = new Map([...all.entries()].filter(([, task]) => task.takesSlot));
  const reading = { dag: first, environment, side: new Side('most'), tasks, everyTask: oneEach(tasks.keys()) };
  return [...pools(reading).limits, ...executorLimits(reading).limits].flatMap(({ caps }) => caps);
}

function withDeferred(cap: Cap, tasks: readonly Task[], environment: Environment): Cap {
  const pool = poolOfLimit(cap.limit);
  const countsDeferred =
    pool === undefined
      ? isPerTask(cap) && holds('perTaskLimitsCountDeferred', environment.version)
      : valueOf(environment.pools.get(pool)?.includeDeferred);
  if (!countsDeferred) return cap;
  const deferring = [...cap.costs].filter(([node]) => valueOf(tasks[node]?.waits) === 'deferred');
  return {
    ...cap,
    costs: new Map([...cap.costs, ...deferring.map(([node, cost]) => [node + tasks.length, cost] as const)]),
  };
}

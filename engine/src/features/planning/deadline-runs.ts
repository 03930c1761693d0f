// Which run a deadline is about, and the chain of tasks that decides when it ends. Both are read from the times alone.
import { groupBy, sum, uniqueBy, weakMemo } from '../../base/collections';
import type { Deployment } from '../../deployment';
import type { Dag } from '../../model/dag';
import { nextDeadlineAfter, type Deadline, type StatedDeadline } from '../../model/deadline';
import type { Task } from '../../model/task';
import type { DagRunRecord, TaskInstanceRecord } from '../../simulation';
import type { SimulatedPeriod } from '../timelines/simulate-period';

export interface RunAgainstDeadline {
  readonly run: DagRunRecord;
  /** When the scheduled run that leads to it is due. For a scheduled run, that is its own time. */
  readonly begins: number;
  readonly deadlineAt: number;
  /** `Infinity` for a run that never ends, or fails. */
  readonly end: number;
  readonly isMet: boolean;
}

/** A chain that crosses midnight is whole only within two days. */
export const daysToJudgeDeadlines = 2;

/** Those of `[deadlines]`. An environment's own beats the one for all. */
export function listStatedDeadlines({ statements }: Deployment): StatedDeadline[] {
  return uniqueBy(
    statements.flatMap(({ deadlines }) => deadlines),
    ({ dag }) => dag,
  );
}

/** Each run must end by the first deadline after it begins. This is the one with the least time to spare. */
export function findTightestRun(simulated: SimulatedPeriod, deadline: Deadline): RunAgainstDeadline | undefined {
  const { setup, history } = simulated;
  const member = setup.dags.findIndex(({ id }) => id === deadline.dag);
  const fails = history.incidents.some(
    (incident) => incident.member === member && (incident.kind === 'timeout' || incident.kind === 'duplicate-run'),
  );
  let tightest: RunAgainstDeadline | undefined;
  for (const run of history.runs) {
    if (run.member !== member || run.kind === 'backfill') continue;
    const begins = indexOfPeriod(simulated).findFirstRun(run).runAt;
    const [deadlineAt, end] = [nextDeadlineAfter(deadline, begins), fails ? Infinity : (run.end ?? Infinity)];
    // Of runs that are alike, the last has all of its chain within the simulated days.
    if (!tightest || end - deadlineAt >= tightest.end - tightest.deadlineAt)
      tightest = { run, begins, deadlineAt, end, isMet: end <= deadlineAt };
  }
  return tightest;
}

/** The task instances that each waited for the one before, up to the last of the run. */
export function traceDecidingChain(simulated: SimulatedPeriod, run: DagRunRecord): TaskInstanceRecord[] {
  const index = indexOfPeriod(simulated);
  const chain = new Set<TaskInstanceRecord>();
  for (let step = lastToEnd(index.instancesOfRun(run.member, run.number)); step; step = index.findCause(step, chain))
    chain.add(step);
  return [...chain].reverse();
}

const indexOfPeriod = weakMemo((simulated: SimulatedPeriod) => new CauseIndex(simulated));

class CauseIndex {
  private readonly byDag: ReadonlyMap<Dag | undefined, TaskInstanceRecord[]>;
  private readonly byRun: ReadonlyMap<string, TaskInstanceRecord[]>;
  private readonly runs: ReadonlyMap<string, DagRunRecord>;

  constructor(private readonly simulated: SimulatedPeriod) {
    const { tasks, runs } = simulated.history;
    const taskInstances = [...tasks.instances()];
    this.byDag = groupBy(taskInstances, ({ member }) => simulated.setup.dags[member]);
    this.byRun = groupBy(taskInstances, ({ member, run }) => `${member} ${run}`);
    this.runs = new Map(runs.map((run) => [`${run.member} ${String(run.number)}`, run]));
  }

  instancesOfRun(member: number, number: number | undefined): readonly TaskInstanceRecord[] {
    return this.byRun.get(`${member} ${String(number)}`) ?? [];
  }

  findFirstRun(last: DagRunRecord): DagRunRecord {
    const chain = new Set([last]);
    for (const run of chain) {
      const starter = this.findStarter(run);
      chain.add((starter && this.runOf(starter)) ?? run);
    }
    return [...chain].at(-1) ?? last;
  }

  /** What the instance waited for last, limits aside: a task of another DAG, an upstream task, or its run's start. */
  findCause(step: TaskInstanceRecord, seen: ReadonlySet<TaskInstanceRecord>): TaskInstanceRecord | undefined {
    const awaited = this.listAwaited(step).filter(({ end }) => step.start < end && end <= step.end);
    const ready = step.start - sum(step.waits.map(({ length }) => length));
    const before = this.instancesOfRun(step.member, step.run).filter(({ end }) => end === ready);
    const upstream = before.filter((other) => this.taskOf(other)?.downstream.includes(this.taskOf(step)?.id ?? ''));
    const run = this.runOf(step);
    return [lastToEnd(awaited), ...upstream, ...before, run && this.findStarter(run)].find(
      (cause) => cause && !seen.has(cause),
    );
  }

  private listAwaited(step: TaskInstanceRecord): TaskInstanceRecord[] {
    const { setup, graph } = this.simulated;
    const [dag, task] = [setup.dags[step.member], this.taskOf(step)];
    const node = dag && task && setup.waitsForSimulatedDag(dag, task) ? graph.nodes.get(dag) : undefined;
    return [...(node?.sensors ?? []), ...(node?.triggers ?? [])]
      .filter((link) => link.task.id === task?.id)
      .flatMap((link) => this.instancesOfTasks(link.target, 'targetTasks' in link ? link.targetTasks : undefined));
  }

  /** The task whose asset update or trigger made the run. A trigger that waits makes it as it starts. */
  private findStarter({ member, kind, runAt }: DagRunRecord): TaskInstanceRecord | undefined {
    const { setup, graph } = this.simulated;
    const dag = setup.dags[member];
    if (!dag || (kind !== 'asset' && kind !== 'triggered')) return undefined;
    const starters =
      kind === 'triggered'
        ? (graph.nodes.get(dag)?.triggeredBy ?? [])
        : graph.assets.flatMap(({ producers, consumers }) =>
            consumers.some((one) => one.dag === dag) ? producers : [],
          );
    const instances = starters.flatMap((starter) => this.instancesOfTasks(starter.dag, [starter.task]));
    // An outlet on an `EmptyOperator` has no instance, and updates its asset as its upstream task ends.
    const ofDags = starters.flatMap((starter) => this.instancesOfTasks(starter.dag));
    return (
      instances.find(({ start, end }) => end === runAt || start === runAt) ?? ofDags.find(({ end }) => end === runAt)
    );
  }

  private instancesOfTasks(dag: Dag, tasks?: readonly Task[]): TaskInstanceRecord[] {
    const all = this.byDag.get(dag) ?? [];
    const isAnyTask = !tasks?.every(({ takesSlot }) => takesSlot);
    return isAnyTask ? all : all.filter((instance) => tasks?.some(({ id }) => id === this.taskOf(instance)?.id));
  }

  private runOf({ member, run }: TaskInstanceRecord): DagRunRecord | undefined {
    return this.runs.get(`${member} ${run}`);
  }

  private taskOf({ member, node }: TaskInstanceRecord): Task | undefined {
    return this.simulated.setup.tasksOf(member)[node];
  }
}

function lastToEnd(instances: readonly TaskInstanceRecord[]): TaskInstanceRecord | undefined {
  return instances.reduce<TaskInstanceRecord | undefined>((a, b) => (a && a.end > b.end ? a : b), undefined);
}

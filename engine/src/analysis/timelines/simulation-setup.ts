import { Budget, OutOfSteps, type IsCancelled } from '../../base/budget';
import { sum } from '../../base/collections';
import { valueOf } from '../../base/fact';
import { numeral } from '../../base/text';
import { second } from '../../base/time';
import { buildFleet, instancesOf, letsGo, type Fleet } from '../../limits';
import type { Dag } from '../../model/dag';
import type { Environment } from '../../model/environment';
import type { Task } from '../../model/task';
import { simulate, stepsPerInstance, type Demand, type History } from '../../simulation';
import { UsageError } from '../api';

/** About as many task instances as a command simulates, and as a view that follows typing does. */
export const maxInstances = { command: 400_000, view: 40_000 };

export interface Direction {
  /** Seconds for a task whose duration is not known. Without it, the median of the known ones stands in. */
  readonly duration?: number;
  readonly maxInstances: number;
  readonly isCancelled?: IsCancelled;
}

/** DAGs made ready to be simulated, with a duration for every task. A wave passes as one second. */
export class SimulationSetup {
  readonly fleet: Fleet;
  /** The tasks that take a slot and whose duration is not known. */
  readonly untimed: number;
  readonly timed: number;
  /** The seconds that each of the untimed takes; absent when nothing is known, and waves are counted. */
  readonly fallback: number | undefined;
  private readonly known: readonly (readonly (number | undefined)[])[];

  constructor(
    readonly dags: readonly Dag[],
    readonly environment: Environment,
    private readonly direction: Direction,
  ) {
    this.fleet = buildFleet(dags, environment);
    const { durations } = environment;
    this.known = dags.map(({ id }, member) =>
      this.tasksOf(member).map((task) =>
        task.takesSlot ? (valueOf(durations.get(`${id}.${task.id}`)) ?? valueOf(durations.get(id))) : undefined,
      ),
    );
    const seconds = this.known
      .flat()
      .filter((each) => each !== undefined)
      .sort((a, b) => a - b);
    this.timed = seconds.length;
    this.untimed =
      this.fleet.members.flatMap(({ tasks }) => tasks).filter(({ takesSlot }) => takesSlot).length - this.timed;
    this.fallback = direction.duration ?? seconds[Math.floor(seconds.length / 2)];
  }

  get unit(): 'seconds' | 'waves' {
    return this.fallback === undefined ? 'waves' : 'seconds';
  }

  tasksOf(member: number): readonly Task[] {
    return this.fleet.members[member]?.tasks ?? [];
  }

  /** The task instances in one run of the first DAG. */
  get runSize(): number {
    return Math.max(1, sum(this.fleet.members[0]?.nodes.map(instancesOf) ?? []));
  }

  /** Plays `runs` runs of a lone DAG that are all due at `start`. */
  playTogether(runs: number, start: number, activeRuns?: number): History {
    if (runs * this.runSize > this.direction.maxInstances) throw this.refusal();
    const nextRun: Demand['nextRun'] = (last) => {
      const logicalDate = (last?.logicalDate ?? 0) + 1;
      return logicalDate <= runs ? { runAt: start, logicalDate } : undefined;
    };
    return this.play([nextRun], start, activeRuns);
  }

  /** `activeRuns` replaces the DAGs' own limit, as a backfill's does. */
  play(nextRuns: readonly Demand['nextRun'][], start: number, activeRuns?: number): History {
    const demands = nextRuns.map((nextRun, member): Demand => {
      const durations = (this.known[member] ?? []).map((seconds) =>
        Math.max(1, Math.round((seconds ?? this.fallback ?? 1) * second)),
      );
      // A wave says only when a task can begin.
      const waiting = this.tasksOf(member).flatMap((task, node) =>
        this.unit === 'seconds' && letsGo(task) ? [node] : [],
      );
      return { nextRun, durations, lettingGo: new Set(waiting) };
    });
    const members = this.fleet.members.map((member) => ({
      ...member,
      activeRuns: { ...member.activeRuns, size: activeRuns ?? member.activeRuns.size },
    }));
    const { maxInstances: most, isCancelled } = this.direction;
    try {
      return simulate({ ...this.fleet, members }, demands, start, new Budget(2 * most * stepsPerInstance, isCancelled));
    } catch (error) {
      throw error instanceof OutOfSteps ? this.refusal() : error;
    }
  }

  private refusal(): UsageError {
    return new UsageError(
      `This is too much to simulate: the limit is about ${numeral(this.direction.maxInstances)} task instances.`,
    );
  }
}

/** When the last run ends; absent when one never does. */
export function endOf({ runs, stuck }: History, start: number): number | undefined {
  return stuck.length > 0 ? undefined : runs.reduce((last, { end = last }) => Math.max(last, end), start);
}

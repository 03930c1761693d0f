import { StepBudget, OutOfSteps, type IsCancelled } from '../../base/budget';
import { sum } from '../../base/collections';
import { formatNumber } from '../../base/text';
import { second } from '../../base/time';
import {
  buildMultiDagWorkload,
  instanceCountPerRun,
  releasesSlotWhileWaiting,
  type EncodedDagCache,
  type MultiDagWorkload,
} from '../../limits';
import type { Dag } from '../../model/dag';
import { knownTaskDuration } from '../../model/effective-arguments';
import type { Environment } from '../../model/environment';
import type { Task } from '../../model/task';
import {
  simulateScheduler,
  stepsPerTaskInstance,
  type DagSimulationInput,
  type ReportedPeriod,
  type SimulationCheckpoint,
  type SimulationHistory,
} from '../../simulation';
import { UsageError } from '../api';
import { pulledTimingOfDag } from './pulled-timing';

/** The approximate most task instances to simulate for a CLI command, and for a view that updates on typing. */
export const maxSimulatedInstances = { command: 400_000, view: 40_000 };

/** The task duration to assume when none is known and the answer needs real times. */
export const defaultTaskDurationSeconds = 60;

export interface SimulationOptions {
  /** The seconds to assume for a task of unknown duration. Defaults to the median of the known durations. */
  readonly duration?: number;
  /** The seconds to assume when no duration is known at all. Without it, time is then counted in waves. */
  readonly defaultDuration?: number;
  readonly maxInstances: number;
  readonly isCancelled?: IsCancelled;
  readonly encodedDags?: EncodedDagCache;
}

/** DAGs prepared for simulation, with a duration for every task: one second (a "wave") if none are known. */
export class SimulationSetup {
  readonly fleet: MultiDagWorkload;
  /** The number of tasks that take a slot and have no known duration. */
  readonly untimed: number;
  readonly timed: number;
  /** The seconds assumed for a task of unknown duration; undefined when none is known and time is in waves. */
  readonly fallback: number | undefined;
  private readonly knownDurations: readonly (readonly (number | undefined)[])[];

  constructor(
    readonly dags: readonly Dag[],
    readonly environment: Environment,
    private readonly options: SimulationOptions,
    /** Whether the task lasts as long as its wait for another simulated DAG, and so needs no duration. */
    readonly waitsForSimulatedDag: (dag: Dag, task: Task) => boolean = () => false,
  ) {
    this.fleet = buildMultiDagWorkload(dags, environment, options.encodedDags);
    this.knownDurations = dags.map(({ id }, member) =>
      this.tasksOf(member).map((task) => (task.takesSlot ? knownTaskDuration(environment, id, task.id) : undefined)),
    );
    const needed = dags.flatMap((dag, member) =>
      this.tasksOf(member).flatMap((task, node) =>
        task.takesSlot && !waitsForSimulatedDag(dag, task) ? [this.knownDurations[member]?.[node]] : [],
      ),
    );
    const seconds = needed.filter((each) => each !== undefined).sort((a, b) => a - b);
    this.timed = seconds.length;
    this.untimed = needed.length - this.timed;
    this.fallback = options.duration ?? seconds[Math.floor(seconds.length / 2)] ?? options.defaultDuration;
  }

  get unit(): 'seconds' | 'waves' {
    return this.fallback === undefined ? 'waves' : 'seconds';
  }

  tasksOf(member: number): readonly Task[] {
    return this.fleet.members[member]?.tasks ?? [];
  }

  /** The number of task instances in one run of the first DAG. */
  get instancesPerRun(): number {
    return Math.max(1, sum(this.fleet.members[0]?.nodes.map(instanceCountPerRun) ?? []));
  }

  /** Simulates `runs` runs of a single DAG, all due at `start`. */
  simulateSimultaneousRuns(runs: number, start: number): SimulationHistory {
    if (runs * this.instancesPerRun > this.options.maxInstances) throw this.tooLargeError();
    const nextRun: DagSimulationInput['nextRun'] = (last) => {
      const logicalDate = (last?.logicalDate ?? 0) + 1;
      return logicalDate <= runs ? { runAt: start, logicalDate } : undefined;
    };
    return this.simulate(this.fleet, [{ nextRun }], start);
  }

  /** `fleet` is `this.fleet`, perhaps with other limits. */
  simulate(
    fleet: MultiDagWorkload,
    inputs: readonly Omit<DagSimulationInput, 'durations' | 'slotReleasingNodes'>[],
    start: number,
    period?: ReportedPeriod,
    checkpoint?: SimulationCheckpoint,
  ): SimulationHistory {
    const demands = inputs.map((input, member): DagSimulationInput => {
      const durations = (this.knownDurations[member] ?? []).map((seconds) =>
        Math.max(1, Math.round((seconds ?? this.fallback ?? 1) * second)),
      );
      // Deferred tasks release their slot only when real durations are known, since waves model only start order.
      const waiting = this.tasksOf(member).flatMap((task, node) =>
        this.unit === 'seconds' && releasesSlotWhileWaiting(task) ? [node] : [],
      );
      const [dag, workload] = [this.dags[member], fleet.members[member]];
      const pulled =
        dag && workload && this.unit === 'seconds' && pulledTimingOfDag(dag.id, workload, this.environment);
      return { ...pulled, ...input, durations, slotReleasingNodes: new Set(waiting) };
    });
    const { maxInstances, isCancelled } = this.options;
    // What is played before the period does not count against the limit.
    const most = maxInstances * (period ? (period.end - start) / (period.end - period.start) : 1);
    try {
      return simulateScheduler(
        fleet,
        demands,
        start,
        new StepBudget(2 * most * stepsPerTaskInstance, isCancelled),
        period,
        checkpoint,
      );
    } catch (error) {
      throw error instanceof OutOfSteps ? this.tooLargeError() : error;
    }
  }

  private tooLargeError(): UsageError {
    return new UsageError(
      `This is too much to simulate: the limit is about ${formatNumber(this.options.maxInstances)} task instances.`,
    );
  }
}

/** The time at which the last run ends; undefined when some run never finishes. */
export function simulationEndTime({ runs }: SimulationHistory, start: number): number | undefined {
  const last = runs.reduce((latest, { end = Infinity }) => Math.max(latest, end), start);
  return last === Infinity ? undefined : last;
}

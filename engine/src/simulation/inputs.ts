/** What a simulation is given. All times are integers in one unit of the caller's choice. */
import type { NodeId } from '../limits';
import type { AssetNode } from '../model/dag-graph';
import type { AssetCondition } from '../model/links';
import type { RunDateContext } from '../model/run-date';

export interface DagRunRequest {
  readonly runAt: number;
  readonly logicalDate: number;
}

/** The runs and task durations to simulate for one DAG. */
export interface DagSimulationInput {
  /** Returns the scheduled run after `last`. Called whenever the DAG is below its `max_active_runs`. */
  readonly nextRun: (last: DagRunRequest | undefined, now: number) => DagRunRequest | undefined;
  /** The duration of each task, indexed by node id. */
  readonly durations: readonly number[];
  /** The duration of one instance, where it is not its task's. `sinceDue` is how long ago its run fell due. */
  readonly instanceDuration?: (node: NodeId, mapIndex: number, sinceDue: number) => number | undefined;
  /** The scheduler's and the executor's own delay. A task holds its slot for that long before its work begins. */
  readonly startDelay?: number;
  /** When runs are started by hand, or from outside the simulated DAGs. */
  readonly externalStarts?: readonly number[];
  /** The nodes that spend their time deferred or rescheduled, and need a slot only to begin and to end. */
  readonly slotReleasingNodes: ReadonlySet<NodeId>;
  /** The asset updates that start a run. */
  readonly condition?: AssetCondition<AssetNode>;
  readonly links?: ReadonlyMap<NodeId, SimulatedTaskLinks>;
  readonly backfill?: SimulatedBackfill;
}

export interface SimulatedBackfill {
  readonly startsAt: number;
  /** The oldest first. Each `runAt` is the end of the run's data interval. */
  readonly runs: readonly DagRunRequest[];
  /** Absent when the backfill shares the DAG's `max_active_runs`. It then makes its runs in batches. */
  readonly activeRuns?: number;
}

export interface SimulatedTaskLinks {
  readonly outlets: readonly AssetNode[];
  readonly triggers: readonly SimulatedTrigger[];
  readonly sensors: readonly SimulatedSensor[];
}

export interface SimulatedLink {
  /** An index into `MultiDagWorkload.members`. */
  readonly target: number;
  /** The one mapped instance that has this link. Absent when every instance has it. */
  readonly mapIndex?: number;
}

export interface SimulatedTrigger extends SimulatedLink {
  readonly waitsForCompletion: boolean;
  /** The date that the task gives to the new run: null for none, and undefined for the time of triggering. */
  readonly logicalDate: (run: RunDateContext) => number | null | undefined;
  /** A run that already has the date is run again. Otherwise the task fails. */
  readonly resetsExistingRun: boolean;
  /** A SubDAG's run is created as running, whatever its `max_active_runs`. */
  readonly bypassesRunLimit: boolean;
}

export interface SimulatedSensor extends SimulatedLink {
  /** Absent when the sensor waits for the whole run. */
  readonly nodes?: readonly NodeId[];
  /** The logical dates to wait for, less those of runs before the simulation. Undefined when they are not known. */
  readonly awaitedDates: (run: RunDateContext) => readonly number[] | undefined;
  readonly timeout: number;
  /** With `failed_states` the sensor fails when its target does. Without, it waits until it times out. */
  readonly failsWithTarget: boolean;
}

/** The part of a longer simulation that is reported. */
export interface ReportedPeriod {
  readonly start: number;
  readonly end: number;
  /** Scheduled runs compete with the period's unfinished work until this time. */
  readonly scheduleUntil: number;
}

/** Whether something was not over by the start of the period. */
export function overlapsPeriod(period: ReportedPeriod, start: number, end = Infinity): boolean {
  return start >= period.start || end > period.start;
}

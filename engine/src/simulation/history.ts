/** What a simulation records. `member` is an index into `MultiDagWorkload.members`, and `node` one into its nodes. */
import type { NodeId } from '../limits';
import type { LimitName } from '../model/capacity';
import type { AttributedWait, TaskSlotRecord } from './wait-attribution';

export interface LimitWait<Limit = LimitName> {
  readonly limit: Limit;
  readonly length: number;
}

/** One task instance from start to end. */
export interface TaskInstanceRecord {
  readonly member: number;
  readonly node: NodeId;
  readonly run: number;
  readonly mapIndex: number;
  readonly start: number;
  /** `Infinity` for a task that waits for a run which never finishes. */
  readonly end: number;
  readonly holdsSlot: boolean;
  /** How long each limit delayed the instance between becoming ready and `start`. */
  readonly waits: readonly LimitWait[];
}

/** What a chart needs of a task instance. Only a real one can wait with no limit full, which a `limit` of null means. */
export interface ChartedTaskInstance extends Pick<TaskInstanceRecord, 'start' | 'end' | 'holdsSlot'> {
  readonly waits: readonly LimitWait<LimitName | null>[];
}

export type DagRunKind = 'scheduled' | 'asset' | 'triggered' | 'backfill';

export interface DagRunRecord {
  readonly member: number;
  readonly kind: DagRunKind;
  /** When the run is due. */
  readonly runAt: number;
  readonly logicalDate?: number;
  /** The `run` of its task instances: its index among the DAG's runs, in the order in which they start. */
  number?: number;
  /** Absent for a run that can never start. */
  start?: number;
  /** Absent for a run that can never finish. */
  end?: number;
}

/**
 * Something that kept a link from working as written.
 * - `loop`: the run would have been started by its own chain of triggers or assets, which would never end.
 * - `timeout`: a sensor's target did not finish in time. `unknown-date`: its dates could not be worked out.
 * - `duplicate-run`: a trigger failed, as its target already had a run at that logical date.
 */
export interface LinkIncident {
  readonly kind: 'loop' | 'timeout' | 'unknown-date' | 'duplicate-run';
  readonly member: number;
  readonly node?: NodeId;
  readonly target: number;
}

/** The tasks of the period. A search reads little of most of its trials, so each list is worked out as it is read. */
export interface TaskHistory {
  readonly instanceCount: number;
  /** In the order in which they started. */
  instances(): Iterable<TaskInstanceRecord>;
  /** Every pass through the scheduler that reaches into the period. */
  slotRecords(): Iterable<TaskSlotRecord>;
  /** The waits for limits that all DAGs share, whoever held the slots. Passes that are not wanted cost next to nothing. */
  sharedWaitsOfEachPass(
    isWanted?: (record: TaskSlotRecord) => boolean,
  ): Iterable<readonly [AttributedWait, ...AttributedWait[]]>;
  /** For each wait, the other DAGs that held its limit meanwhile, the heaviest user first. */
  findHolders(waits: readonly AttributedWait[]): Map<AttributedWait, number[]>;
}

export interface SimulationHistory {
  readonly tasks: TaskHistory;
  readonly runs: readonly DagRunRecord[];
  /** Tasks that never start. Those that do not fit even alone come first; the rest wait behind them. */
  readonly stuck: readonly { readonly member: number; readonly node: NodeId; readonly limit: LimitName }[];
  readonly incidents: readonly LinkIncident[];
  /** The DAGs that end with some, but not all, of the asset updates that they need. */
  readonly partlyUpdated: readonly number[];
  /** Whether a task that fitted had to wait because it was outside the scheduler's query window. */
  readonly hasOverlooked: boolean;
  /** Present if no cap ever held a task back. For each of the fleet's caps, a size with which that is still so. */
  readonly sufficientSizes?: readonly number[];
}

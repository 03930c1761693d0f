import type { Bounds } from '../base/bounds';
import type { Gap } from '../base/fact';
import type { Span } from '../base/span';
import { poolNameOfLimit, type PeakCaveat, type Limit, type LimitName, type BlockedTaskState } from '../model/capacity';
import { isPerTaskLimitName } from '../model/scheduling-fields';

/** One DAG under one environment, reduced to what decides how many of its tasks run at once. */
export interface CapacityProblem {
  /** Where the DAG is made. */
  readonly at: Span;
  /** Every unknown at the value that allows the fewest tasks. */
  readonly least: Workload;
  /** Every unknown at the value that allows the most. The same object as `least` when all is known. */
  readonly most: Workload;
  /** Unread code may chain all the tasks, so only one at a time is certain to run. */
  readonly mayBeSerial: boolean;
  /** Task instances that take a slot, over all runs. */
  readonly instances: Bounds;
  readonly limits: readonly LimitDefinition[];
  /** Limit sizes that must not be suggested, because this Airflow release mistakes them for "not set". */
  readonly droppedSizes: ReadonlyMap<LimitName, number>;
  readonly gaps: readonly Gap[];
  /** Gaps that are worth a mention only when the peak turns out to be a range. */
  readonly gapsIfRange: readonly Gap[];
  readonly caveats: readonly ConditionalCaveat[];
}

/** A `CapacityProblem` with every unknown replaced by a concrete value. */
export interface Workload {
  /** Parents come before their children. A node has the same index in `least` and `most`. */
  readonly nodes: readonly WorkloadTask[];
  readonly caps: readonly Cap[];
  /** How many runs are due. */
  readonly runs: number;
  /** How many of them may be active together. */
  readonly activeRuns: { readonly limit: LimitName; readonly size: number };
  /** The name of the limit that `WorkloadTask.previous` encodes. */
  readonly pastLimit: LimitName;
}

/** An index into `Workload.nodes`. */
export type NodeId = number;

export interface WorkloadTask {
  readonly id: string;
  readonly takesSlot: boolean;
  /** The task's own number of copies, such as map indexes, within one copy of each of its `repeats`. */
  readonly copies: number;
  /** The mapped groups and loops that copy it with other tasks, outermost first. Edges stay within one copy. */
  readonly repeats: readonly SharedRepetition[];
  /** The task starts once all these clauses hold, unless a parent's decision skips it. */
  readonly runsWhen: readonly UpstreamStateClause[];
  /** The task is skipped as soon as all the clauses of any one list hold. */
  readonly skippedWhen: readonly (readonly UpstreamStateClause[])[];
  /** The independent run-time decisions, such as a branch, by which this task can skip tasks. */
  readonly decisions: readonly SkipDecision[];
  /** The tasks of the previous DAG run that must finish before this task starts. */
  readonly previous: readonly NodeId[];
}

export interface SharedRepetition {
  readonly id: string;
  readonly copies: number;
}

/** Failures are not modelled, so `done` means succeeded or skipped. `any` of an empty list is never true. */
export interface UpstreamStateClause {
  readonly needs: 'all' | 'any';
  readonly of: readonly NodeId[];
  readonly state: 'success' | 'skipped' | 'done';
}

export interface SkipDecision {
  /** False when every copy of the task decides alike. */
  readonly isPerCopy: boolean;
  /** For each possible outcome, the tasks that it skips: children, or the deciding task itself. */
  readonly outcomes: readonly (readonly NodeId[])[];
}

/** How much of a cap one running instance of each task uses. Tasks that use none are absent. */
export type CostByTask = ReadonlyMap<NodeId, number>;

/** A capacity that running tasks use up. One limit may have several caps: one per task, or one per queue. */
export interface Cap {
  readonly limit: LimitName;
  readonly size: number;
  readonly per: Limit['per'];
  readonly costs: CostByTask;
  readonly waitsAs: BlockedTaskState;
}

export function isPoolCap({ limit }: Cap): boolean {
  return poolNameOfLimit(limit) !== undefined;
}

export function isPerTaskCap({ limit }: Cap): boolean {
  return isPerTaskLimitName(limit);
}

export function isMaxActiveTasksCap({ limit }: Cap): boolean {
  return limit === 'max_active_tasks';
}

/** A limit as it is shown, before its demand has been worked out. */
export interface LimitDefinition extends Omit<Limit, 'demand'> {
  /** The limit's demand is the highest total that any one of these can reach. Empty for a limit on runs. */
  readonly costVectors: readonly CostByTask[];
  /** Some cost is unknown, so `costVectors` holds its minimum and the demand has no upper bound. */
  readonly hasUnknownCost?: boolean;
}

export interface ConditionalCaveat extends PeakCaveat {
  /** The caveat applies only when the limit `binds` is binding and its demand can reach `fromDemand`. */
  readonly when?: { readonly binds: LimitName; readonly fromDemand: number };
}

/** A finite substitute for an unbounded number of copies, so that sums work. Reaching it means `Infinity`. */
export const unboundedCopies = 2 ** 40;

export function instanceCountPerRun(node: WorkloadTask): number {
  return node.repeats.reduce((total, { copies }) => Math.min(unboundedCopies, total * copies), node.copies);
}

/** Equal for graphs that differ only in their task ids, as the DAGs of a factory do. */
export function graphShapeKey(nodes: readonly WorkloadTask[]): string {
  return JSON.stringify(nodes.map((node) => ({ ...node, id: undefined })));
}

import type { Bounds } from '../base/bounds';
import type { Gap } from '../base/fact';
import type { Span } from '../base/span';
import { poolOfLimit, type Caveat, type Limit, type LimitName, type WaitState } from '../model/capacity';

/** One DAG under one environment, reduced to what decides how many of its tasks run at once. */
export interface Problem {
  /** Where the DAG is made. */
  readonly at: Span;
  /** Every unknown at the value that allows the fewest tasks. */
  readonly least: Workload;
  /** Every unknown at the value that allows the most. The same object as `least` when all is known. */
  readonly most: Workload;
  /** Unread code may put the tasks in a line, so no more than one is sure to run. */
  readonly mayBeSerial: boolean;
  /** Task instances that take a slot, over all runs. */
  readonly instances: Bounds;
  readonly limits: readonly Rating[];
  /** Sizes that must not be advised, as the release would lose them. */
  readonly droppedSizes: ReadonlyMap<LimitName, number>;
  readonly gaps: readonly Gap[];
  /** Gaps that are worth a mention only when the peak turns out to be a range. */
  readonly doubts: readonly Gap[];
  readonly caveats: readonly ConditionalCaveat[];
}

/** A problem with nothing unknown. */
export interface Workload {
  /** Parents come before their children. A node has the same index in `least` and `most`. */
  readonly nodes: readonly TaskNode[];
  readonly caps: readonly Cap[];
  /** How many runs are due. */
  readonly runs: number;
  /** How many of them may be active together. */
  readonly activeRuns: { readonly limit: LimitName; readonly size: number };
  /** The limit that `TaskNode.previous` stands for. */
  readonly pastLimit: LimitName;
}

/** An index into `Workload.nodes`. */
export type NodeId = number;

export interface TaskNode {
  readonly id: string;
  readonly takesSlot: boolean;
  /** The copies that it has by itself, within one copy of each of its `repeats`. */
  readonly copies: number;
  /** What copies it together with other tasks, outermost first. A wait within a repeat is within one copy. */
  readonly repeats: readonly SharedRepeat[];
  /** It starts once all of these hold, unless a parent's decision skips it. */
  readonly runsWhen: readonly Clause[];
  /** It is skipped as soon as all the clauses of any one list hold. */
  readonly skippedWhen: readonly (readonly Clause[])[];
  /** What its code decides when it runs, each independently of the others. */
  readonly decisions: readonly Decision[];
  /** Tasks of the run before that must be done before it starts. */
  readonly previous: readonly NodeId[];
}

export interface SharedRepeat {
  readonly id: string;
  readonly copies: number;
}

/** No task fails, so one that is done has succeeded or been skipped. `any` of none never holds. */
export interface Clause {
  readonly needs: 'all' | 'any';
  readonly of: readonly NodeId[];
  readonly state: 'success' | 'skipped' | 'done';
}

export interface Decision {
  /** False when every copy of the task decides alike. */
  readonly isPerCopy: boolean;
  /** For each possible outcome, the tasks that it skips: children, or the deciding task itself. */
  readonly outcomes: readonly (readonly NodeId[])[];
}

/** What one running instance of each task takes. A task that takes nothing is absent. */
export type Costs = ReadonlyMap<NodeId, number>;

/** Room that running tasks use up. One limit may have several caps: one for each task, or for each queue. */
export interface Cap {
  readonly limit: LimitName;
  readonly size: number;
  readonly per: Limit['per'];
  readonly costs: Costs;
  readonly waitsAs: WaitState;
}

export function isPool({ limit }: Cap): boolean {
  return poolOfLimit(limit) !== undefined;
}

export function isPerTask({ limit }: Cap): boolean {
  return limit === 'max_active_tis_per_dag' || limit === 'max_active_tis_per_dagrun';
}

export function isMaxActiveTasks({ limit }: Cap): boolean {
  return limit === 'max_active_tasks';
}

/** A limit as it is shown, before its demand has been worked out. */
export interface Rating extends Omit<Limit, 'demand'> {
  /** The demand is the largest that any one of these can come to. Empty for a limit on runs. */
  readonly asks: readonly Costs[];
  /** Some cost is unknown, and `asks` has its least. */
  readonly mayAskMore?: boolean;
}

export interface ConditionalCaveat extends Caveat {
  /** It applies only when this limit binds, and one run can ask at least `fromDemand` of it. */
  readonly when?: { readonly binds: LimitName; readonly fromDemand: number };
}

/** Stands for copies that nothing bounds, so that sums stay finite. A count that reaches it means `Infinity`. */
export const countless = 2 ** 40;

/** The instances of a task in one run. */
export function instancesOf(node: TaskNode): number {
  return node.repeats.reduce((total, { copies }) => Math.min(countless, total * copies), node.copies);
}

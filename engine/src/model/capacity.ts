import type { Bounds } from '../base/bounds';
import type { Fact, Gap } from '../base/fact';
import type { Span } from '../base/span';

export type LimitName =
  | 'max_active_tasks'
  | 'max_active_runs'
  | 'max_active_tis_per_dag'
  | 'max_active_tis_per_dagrun'
  | 'depends_on_past'
  | `pool:${string}`
  | 'parallelism'
  | 'workers'
  | 'executor';

/** The state that a blocked task shows. `none`: its run is queued, or it waits for the previous run. */
export type WaitState = 'scheduled' | 'queued' | 'none';

/** How many tasks of one DAG can run at once, with `runs` runs due together and nothing else active. */
export interface Capacity {
  readonly runs: number;
  readonly peak: Bounds;
  /** Task instances that take a slot, over all `runs`. */
  readonly instances: Bounds;
  /** The peak with every limit removed. */
  readonly width: Bounds;
  /** Every limit that applies to the DAG. */
  readonly limits: readonly Limit[];
  /** Each minimal set of limits whose removal is sure to lift the peak. */
  readonly reliefs: readonly Relief[];
  /** The limits in `reliefs`. When the peak is a range, also those that hold its upper end down. */
  readonly binding: readonly LimitName[];
  /** Absent when nothing waits. */
  readonly waitsAs?: WaitState;
  /** Task instances that can run together, `peak.lo` in all. */
  readonly witness: readonly Running[];
  /** Gaps that arise beyond the DAG's own: a size that is not known, or a search that was cut short. */
  readonly gaps: readonly Gap[];
  readonly caveats: readonly Caveat[];
}

export interface Limit {
  readonly name: LimitName;
  /** In the limit's own unit, as it is enforced: schedulers and workers are multiplied in. `Infinity`: no limit. */
  readonly size: Fact<number>;
  readonly unit: 'tasks' | 'slots' | 'runs';
  /** What shares it in this release: all DAGs, all runs of this DAG, or one run. */
  readonly per: 'all' | 'dag' | 'run';
  readonly source: 'code' | 'configuration';
  /** For a limit that tasks carry, the tasks that have this size from this place. */
  readonly tasks?: readonly string[];
  /** The most that the graph can ask of it at once, in its unit and scope. */
  readonly demand: Bounds;
  readonly waitsAs: WaitState;
  /** How `size` comes about when it is not one written number, such as "2 workers × 16". */
  readonly derivation?: string;
}

export interface Relief {
  /** The smallest sizes that reach `gives`. `depends_on_past` has no size: it is turned off. */
  readonly raise: readonly { readonly limit: LimitName; readonly to?: number }[];
  /** The peak with these limits removed. */
  readonly gives: Bounds;
  /** What binds then; empty for the graph. */
  readonly thenBinds: readonly LimitName[];
}

export interface Running {
  readonly task: string;
  /** From 0, oldest first. */
  readonly run: number;
  /** Set when it stands for this many consecutive runs from `run`, each with `copies`. */
  readonly runs?: number;
  readonly copies: number;
}

/** Something that the reader must know to trust the peak: a bug of the release, or a peak that is rarely reached. */
export interface Caveat {
  readonly message: string;
  readonly at?: Span;
}

export function poolLimit(pool: string): LimitName {
  return `pool:${pool}`;
}

export function poolOfLimit(limit: LimitName): string | undefined {
  return limit.startsWith('pool:') ? limit.slice('pool:'.length) : undefined;
}

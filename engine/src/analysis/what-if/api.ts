import type { LimitName } from '../../model/capacity';
import type { DagExplanation, DagRequest, EnvironmentSummary, Location } from '../api';

export interface PlanRequest extends DagRequest {
  readonly target: number;
}

export interface Plan {
  readonly dag: string;
  readonly environment: EnvironmentSummary;
  readonly runs: number;
  readonly target: number;
  /** Null when `changes` are needed, yet something that is not known decides whether they are enough. */
  readonly reachable: boolean | null;
  readonly headline: string;
  readonly before: DagExplanation['peak'];
  readonly after: DagExplanation['peak'];
  readonly changes: readonly PlanChange[];
  /** Other DAGs that find less room on a shared limit while this one is at its peak. */
  readonly squeezed: readonly Squeeze[];
  /** An estimate of the MiB that the added tasks take on a LocalExecutor's host. */
  readonly extraMemory?: { readonly min: number; readonly max: number };
  /** `squeezed`, `extraMemory` and the guards that are loosened, in sentences. */
  readonly costs: readonly string[];
  /** What the plan rests on. */
  readonly notes: readonly string[];
}

export interface PlanChange {
  readonly limit: LimitName;
  /** Sizes of the limit, with schedulers and workers multiplied in. `to` is null for one that is removed. */
  readonly from: number;
  readonly to: number | null;
  readonly tasks?: readonly string[];
  readonly sentence: string;
  /** The values of `--set` that try it out. */
  readonly set: readonly string[];
  /** Where the present value is written. */
  readonly at?: Location;
}

export interface Squeeze {
  readonly limit: LimitName;
  readonly leftBefore: number;
  readonly leftAfter: number;
  readonly dags: readonly string[];
}

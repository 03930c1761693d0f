import type { Edit, Span } from '../base/span';

/** One place where an Airflow setting is written, and what becomes of it. */
export interface WrittenSetting {
  /** The name as it is spelt there, such as `AIRFLOW__CORE__DAG_CONCURRENCY`. */
  readonly spelling: string;
  /** `section.key` under this release's name; absent when it names no setting. */
  readonly name?: string;
  readonly nameAt: Span;
  readonly valueAt: Span;
  /** Kept only for the settings that dagcap uses, as any other may be a secret. */
  readonly value?: string;
  readonly status: SettingStatus;
  /** It is no limit and holds a default, as in a file that Airflow wrote, so nothing is lost if it is ignored. */
  readonly isBoilerplate?: boolean;
  /** Set when `spelling` is a former name. */
  readonly renamed?: { readonly isStillRead: boolean; readonly correction?: Correction };
}

export type SettingStatus =
  | { readonly kind: 'in-force' }
  /** It loses to `by`, another source or another setting. `reason` completes "…is overridden: ". */
  | { readonly kind: 'overridden'; readonly by: Span; readonly reason: string }
  /** It is valid and wins, yet nothing reads it here. `reason` completes "…has no effect: ". */
  | { readonly kind: 'inert'; readonly reason: string }
  /** Airflow would refuse the value. */
  | { readonly kind: 'invalid'; readonly reason: string; readonly correction?: Correction }
  /** A former name that this release no longer reads. */
  | { readonly kind: 'dead' }
  /**
   * No such setting. With a `correction` it is a slip for a real one; without, it may be the user's own.
   * `isDoubtful`: it is no limit, and a platform or a provider may read it where it stands.
   */
  | { readonly kind: 'unknown'; readonly correction?: Correction; readonly isDoubtful?: boolean };

export interface Correction {
  /** What should be written, in the file's own notation. */
  readonly spelling: string;
  /** Empty when there is no safe edit. */
  readonly edits: readonly Edit[];
}

/** Something wrong with a configuration file as a whole. */
export interface ConfigProblem {
  /**
   * `invalid`: Airflow or its tooling would refuse it. `unmounted`: the deployment never sees it. `unread`: dagcap
   * does not read it.
   */
  readonly kind: 'invalid' | 'unmounted' | 'unread';
  readonly message: string;
  readonly at: Span;
  readonly related?: Span;
}

/**
 * How a name is spelt: `parallelism` under `[core]`, `AIRFLOW__CORE__PARALLELISM`,
 * `core-parallelism` or `core.parallelism`.
 */
export type SettingNotation = 'section' | 'variable' | 'hyphen' | 'dot';

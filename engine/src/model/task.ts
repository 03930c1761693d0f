import type { Bounds } from '../base/bounds';
import { type Fact, valueOf } from '../base/fact';
import type { Span } from '../base/span';
import type { Argument, Arguments } from './datum';
import type { Instant } from './schedule';

export interface Task {
  /** With its groups' prefix. A part that is unknown reads `{?}`, and the DAG has a gap for it. */
  readonly id: string;
  readonly site: Site;
  /** The class's name, then its bases' names as far as they are known. A `@task` has the decorator's operator. */
  readonly operators: readonly string[];
  /** The id of the innermost group. */
  readonly group?: string;
  readonly downstream: readonly string[];
  /** What multiplies the task, outermost first. Empty for a task that stands once in a run. */
  readonly repeats: readonly Repeat[];

  readonly pool: Fact<string>;
  readonly poolSlots: Fact<number>;
  readonly maxActiveTisPerDag?: Fact<number>;
  readonly maxActiveTisPerDagrun?: Fact<number>;
  /** As the scheduler sees it, so true wherever `wait_for_downstream` turns it on. */
  readonly dependsOnPast: Fact<boolean>;
  readonly waitForDownstream: Fact<boolean>;
  /** Airflow's name for it, such as `all_success`; a teardown has `all_done_setup_success`. */
  readonly triggerRule: Fact<string>;
  readonly priorityWeight: Fact<number>;
  readonly weightRule: Fact<string>;
  readonly queue: Fact<string>;
  readonly executor?: Fact<string>;
  readonly startDate?: Fact<Instant>;
  readonly endDate?: Fact<Instant>;

  /** False for an `EmptyOperator` that the scheduler marks done by itself. */
  readonly takesSlot: boolean;
  readonly role: 'work' | 'setup' | 'teardown';
  readonly skips?: Skips;
  /** Set for a sensor, a deferrable operator and a trigger that waits for its run. */
  readonly waits?: Fact<'poke' | 'reschedule' | 'deferred'>;

  /** The operator's arguments, with every `default_args` that applies merged in below them. */
  readonly arguments: Arguments;
  /** Those that were given to the operator, to `@task(...)`, to `.override(...)` or to `.partial(...)` itself. */
  readonly ownArguments: Arguments;
  /** The task's own `default_args=`. */
  readonly defaultArgs: Arguments;
  /** Each argument of its function, the command that it returns, the connection of each hook that it is handed, and each argument that names a template file, with that file's text. */
  readonly inputs: readonly Argument[];
  /** What the `__init__` of its class names, when that is in the workspace. */
  readonly ownParameters?: ReadonlySet<string>;
  /** Operator arguments, such as `pool`, in the call of a `@task` function that has no use for them. */
  readonly misdirected?: readonly Argument[];
  /** What the task's Python function or `execute` method does, when that is in the workspace. */
  readonly body?: Body;
}

/** Where a DAG, a group or a task is made. */
export interface Site {
  /**
   * `call`: `Operator(...)`, `DAG(...)` or `TaskGroup(...)`. `partial`: `Operator.partial(...)`.
   * `decorator`: `@task`, `@dag` or `@task_group`, with or without arguments. `yaml`: a mapping.
   */
  readonly form: 'call' | 'partial' | 'decorator' | 'yaml';
  /** The whole call, or the decorator's expression: where arguments are written. */
  readonly at: Span;
  /** What is called, or the YAML key: the short stretch to underline. */
  readonly nameAt: Span;
  /** For a decorator, the call of the decorated function or of its `.expand`. */
  readonly invokedAt?: Span;
  /** The calls and imports that led here, outermost first. The first is in the file that Airflow loads. */
  readonly stack: readonly Span[];
}

/** Tasks that share a repeat's `id` are copied together, and their edges join only tasks of one copy. */
export interface Repeat {
  readonly id: string;
  /**
   * `mapping`: map indexes of one task or group, which share the per-task limits. `fan-out` and `chain`: passes of
   * a loop over an unknown list, side by side or one after another; each pass makes tasks of its own.
   */
  readonly kind: 'mapping' | 'fan-out' | 'chain';
  readonly copies: Bounds;
  /** For a mapping, the ids of the tasks whose whole return value is expanded over. */
  readonly sources?: readonly string[];
  readonly at: Span;
}

export type Skips =
  /** `choices` has the task ids of each possible return, and is absent when some return is not known. */
  | { readonly kind: 'branch'; readonly choices?: readonly (readonly string[])[] }
  /** A short circuit or `LatestOnlyOperator`: it may skip its children or, ignoring their rules, all that follows it. */
  | { readonly kind: 'downstream'; readonly ignoresTriggerRules: Fact<boolean> }
  /** `soft_fail`, `@task.skip_if` or a raised `AirflowSkipException`. */
  | { readonly kind: 'self' };

/** A summary of a function and its helpers, which are never evaluated. Each list holds only what is certain. */
export interface Body {
  /** The length of the list or dictionary that it returns. */
  readonly returnsLength?: { readonly length: number; readonly at: Span };
  /** Reads of the clock; `asDate` when the result is used as a calendar date rather than to time something. */
  readonly clockReads: readonly { readonly at: Span; readonly asDate: boolean }[];
  /** Context values that it takes, such as `logical_date` or `data_interval_end`. */
  readonly contextReads: readonly ContextRead[];
  readonly localFiles: readonly { readonly path: string; readonly mode: 'read' | 'write'; readonly at: Span }[];
  /** Connection ids that it hands to a hook. */
  readonly connections: readonly { readonly id: string; readonly at: Span }[];
}

export interface ContextRead {
  readonly name: string;
  readonly at: Span;
  /** What the function does with the value. `shifted`: it works out another date from it, or may take another. */
  readonly fate: 'used' | 'shifted' | 'logged' | 'unused';
}

export function isMapped(task: Task): boolean {
  return task.repeats.some((repeat) => repeat.kind === 'mapping');
}

/** The most slots that any of the tasks is known to take, and at least one. */
export function heaviestOf(tasks: readonly Task[]): number {
  return tasks.reduce((most, { poolSlots }) => Math.max(most, valueOf(poolSlots) ?? 1), 1);
}

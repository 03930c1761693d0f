import type { Bounds } from '../base/bounds';
import { type Fact, factValue } from '../base/fact';
import type { Span } from '../base/span';
import type { TaskLinks } from './links';
import type { WrittenArgument, WrittenArguments } from './plain-value';
import type { PlainDatetime } from './schedule';

export interface Task {
  /** Includes the task group prefix. An unknown part is written `{?}`, and the DAG has a gap for it. */
  readonly id: string;
  readonly site: DefinitionSite;
  /** The class's name, then its bases' names as far as they are known. A `@task` has the decorator's operator. */
  readonly operators: readonly string[];
  /** The id of the innermost group. */
  readonly group?: string;
  readonly downstream: readonly string[];
  /** The mappings and unknown-length loops that copy the task, outermost first. Empty for an ordinary task. */
  readonly repeats: readonly TaskRepetition[];

  readonly pool: Fact<string>;
  readonly poolSlots: Fact<number>;
  readonly maxActiveTisPerDag?: Fact<number>;
  readonly maxActiveTisPerDagrun?: Fact<number>;
  /** The effective value: `wait_for_downstream=True` also makes it true. */
  readonly dependsOnPast: Fact<boolean>;
  readonly waitForDownstream: Fact<boolean>;
  /** Airflow's name for it, such as `all_success`; a teardown has `all_done_setup_success`. */
  readonly triggerRule: Fact<string>;
  readonly priorityWeight: Fact<number>;
  readonly weightRule: Fact<string>;
  readonly queue: Fact<string>;
  readonly executor?: Fact<string>;
  readonly startDate?: Fact<PlainDatetime>;
  readonly endDate?: Fact<PlainDatetime>;

  /** False for an `EmptyOperator` that the scheduler marks done by itself. */
  readonly takesSlot: boolean;
  readonly role: 'work' | 'setup' | 'teardown';
  readonly skips?: SkipBehaviour;
  /** How the task waits. Set for sensors, deferrable operators and a `TriggerDagRunOperator` that waits. */
  readonly waits?: Fact<'poke' | 'reschedule' | 'deferred'>;
  /** Set when the task updates assets, or triggers or waits for a DAG. */
  readonly links?: TaskLinks;

  /** The operator's arguments, with every `default_args` that applies merged in below them. */
  readonly arguments: WrittenArguments;
  /** The arguments passed directly to the operator, `@task(...)`, `.override(...)` or `.partial(...)`. */
  readonly ownArguments: WrittenArguments;
  /** The task's own `default_args=`. */
  readonly defaultArgs: WrittenArguments;
  /** Run-time inputs: the callable's arguments, a returned command, hook connections and template file contents. */
  readonly inputs: readonly WrittenArgument[];
  /** The parameter names of the operator's `__init__`, when its class is defined in the workspace. */
  readonly ownParameters?: ReadonlySet<string>;
  /** The parameters that name a connection, when the operator or its base is one of Airflow's or a provider's. */
  readonly connectionParameters?: readonly string[];
  /** Operator arguments, such as `pool`, mistakenly passed in the call of a `@task` function. */
  readonly misdirected?: readonly WrittenArgument[];
  /** What the task's Python function or `execute` method does, when that is in the workspace. */
  readonly body?: TaskBodySummary;
}

/** Where a DAG, a group or a task is made. */
export interface DefinitionSite {
  /**
   * `call`: `Operator(...)`, `DAG(...)` or `TaskGroup(...)`. `partial`: `Operator.partial(...)`.
   * `decorator`: `@task`, `@dag` or `@task_group`, with or without arguments. `yaml`: a mapping,
   * or the file of a dbt node.
   */
  readonly form: 'call' | 'partial' | 'decorator' | 'yaml';
  /** The whole call, or the decorator's expression: where arguments are written. */
  readonly at: Span;
  /** The callee's name or the YAML key: the short span that a diagnostic underlines. */
  readonly nameAt: Span;
  /** For a decorator, the call of the decorated function or of its `.expand`. */
  readonly invokedAt?: Span;
  /** The calls and imports that led here, outermost first. The first is in the file that Airflow loads. */
  readonly stack: readonly Span[];
}

/** Tasks with the same repetition `id` are copied together; edges between them stay within one copy. */
export interface TaskRepetition {
  readonly id: string;
  /**
   * `mapping`: map indexes of one task or group, which share the per-task limits. `fan-out` and `chain`: passes of
   * a loop over an unknown list, side by side or one after another; each pass makes tasks of its own.
   */
  readonly kind: 'mapping' | 'fan-out' | 'chain';
  readonly copies: Bounds;
  /** For a mapping, the ids of the tasks whose whole return value is expanded over. */
  readonly sources?: readonly string[];
  /** For each of `sources`, what its function returns, where that is certain. */
  readonly returnedLengths?: readonly (ReturnedLength | undefined)[];
  readonly at: Span;
}

/** The length of the list or dictionary that a task's function returns. */
export interface ReturnedLength {
  readonly length: number;
  readonly at: Span;
}

export type SkipBehaviour =
  /**
   * `choices` has the task ids of each possible return, and is absent when some return is not known.
   * `writtenIds` takes its place when all are known, but some name no task.
   */
  | {
      readonly kind: 'branch';
      readonly choices?: readonly (readonly string[])[];
      readonly writtenIds?: readonly string[];
    }
  /** A short circuit or `LatestOnlyOperator`: it may skip its children or, ignoring their rules, all that follows it. */
  | { readonly kind: 'downstream'; readonly ignoresTriggerRules: Fact<boolean> }
  /** `soft_fail`, `@task.skip_if` or a raised `AirflowSkipException`. */
  | { readonly kind: 'self' };

/** What static inspection finds in a task's function and its helpers. The lists hold only what is certain. */
export interface TaskBodySummary {
  /** Reads of the clock; `asDate` when the result is used as a calendar date rather than to time something. */
  readonly clockReads: readonly { readonly at: Span; readonly asDate: boolean }[];
  /** The run context values that the function reads, such as `logical_date` or `data_interval_end`. */
  readonly contextReads: readonly RunContextRead[];
  readonly localFiles: readonly { readonly path: string; readonly mode: 'read' | 'write'; readonly at: Span }[];
  /** The connection ids that the function passes to hooks. */
  readonly connections: readonly { readonly id: string; readonly at: Span }[];
  /** Each `trigger_dag_id` that the function writes. `id` is absent when it is known only at run time. */
  readonly triggeredDags?: readonly { readonly id?: string; readonly at: Span }[];
}

export interface RunContextRead {
  readonly name: string;
  readonly at: Span;
  /** How the function uses the value. `shifted`: it computes another date from it, or may substitute another. */
  readonly fate: 'used' | 'shifted' | 'logged' | 'unused';
  /** The value is sure to come from the run's context in every call, and the function has nothing to fall back on. */
  readonly isRequired?: boolean;
}

export function isMappedTask(task: Task): boolean {
  return task.repeats.some((repeat) => repeat.kind === 'mapping');
}

/** The largest known `pool_slots` among the tasks, and at least 1. */
export function maxPoolSlots(tasks: readonly Task[]): number {
  return tasks.reduce((most, { poolSlots }) => Math.max(most, factValue(poolSlots) ?? 1), 1);
}

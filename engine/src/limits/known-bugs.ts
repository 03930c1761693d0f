import { assumed, placeOf, valueOf, type Fact } from '../base/fact';
import type { Span } from '../base/span';
import { code, numeral } from '../base/text';
import { uniqueBy } from '../base/collections';
import type { Version } from '../base/version';
import { fixOf, schemaDefault, type Bug } from '../facts/bugs';
import { poolLimit, type LimitName } from '../model/capacity';
import type { Dag } from '../model/dag';
import { maxActiveRunsOf } from '../model/effective';
import type { Environment } from '../model/environment';
import { isMapped, type Task } from '../model/task';
import { membersByRepeat } from './nodes';
import { runKindOf } from './runs';

/** A limit of this DAG that this release does not enforce as it is written. */
export interface KnownBug {
  readonly bug: Bug;
  readonly limit: LimitName;
  /** The task that carries the limit, for a per-task one. */
  readonly task?: string;
  /** Where the value is written; the DAG itself when nothing is. */
  readonly at: Span;
  /** False when no value that somebody wrote is at stake. */
  readonly isDeclared: boolean;
  /** What happens instead. It completes "Airflow 3.0.0 …", with no full stop. */
  readonly effect: string;
  readonly fixedIn: Version;
  /** The size that is enforced in place of the written one, where the bug comes to that. */
  readonly enforced?: Fact<number> | number;
}

type Symptom = Omit<KnownBug, 'bug' | 'at' | 'isDeclared' | 'fixedIn'> & { readonly written?: Fact<number> };

const symptoms: Record<Bug, (dag: Dag, environment: Environment) => Symptom[]> = {
  manualRunsIgnoreRunLimit(dag, environment) {
    if (runKindOf(dag, environment) !== 'manual') return [];
    const written = maxActiveRunsOf(dag, environment);
    const effect = 'does not hold triggered runs to `max_active_runs`, so they overlap';
    return [{ limit: 'max_active_runs', written, enforced: Infinity, effect }];
  },

  unlimitedPoolReadsAsFull(dag, { pools }) {
    const used = dag.tasks.filter((task) => task.takesSlot).map((task) => pools.get(valueOf(task.pool) ?? ''));
    return uniqueBy(used, (pool) => pool).flatMap((pool) => {
      if (!pool || valueOf(pool.size) !== Infinity) return [];
      const effect = `takes the unlimited pool ${code(pool.name)} to be full, so nothing in it starts`;
      return [{ limit: poolLimit(pool.name), written: pool.size, enforced: 0, effect }];
    });
  },

  poolsForgetWeights: (dag) =>
    dag.tasks.flatMap((task) => {
      const pool = valueOf(task.pool);
      if (!task.takesSlot || pool === undefined || (valueOf(task.poolSlots) ?? 1) === 1) return [];
      const effect = 'counts a running task as one slot whatever its `pool_slots`, so a pool can overfill';
      return [{ limit: poolLimit(pool), task: task.id, written: task.poolSlots, effect }];
    }),

  limitPerRunSpansRuns: (dag) =>
    dag.tasks.flatMap(({ id, maxActiveTisPerDagrun: written }) => {
      const effect = 'applies `max_active_tis_per_dagrun` to all runs together';
      return written ? [{ limit: 'max_active_tis_per_dagrun', task: id, written, effect }] : [];
    }),

  perTaskLimitsGoUnnoticed(dag) {
    const members = membersByRepeat(dag.tasks);
    // A task that only its group copies is an ordinary operator.
    const isMappedOperator = ({ repeats }: Task): boolean =>
      repeats.some(({ id, kind }) => kind === 'mapping' && members.get(id) === 1);
    if (dag.tasks.some((task) => task.maxActiveTisPerDag && !isMappedOperator(task))) return [];
    return dag.tasks
      .filter(isMapped)
      .flatMap((task) => [
        ...ignored('max_active_tis_per_dag', task, task.maxActiveTisPerDag),
        ...ignored('max_active_tis_per_dagrun', task, task.maxActiveTisPerDagrun),
      ]);
  },

  schemaDefaultIsDropped: (dag, environment) => [
    ...dropped('max_active_tasks', dag.maxActiveTasks, environment.settings.maxActiveTasksPerDag),
    ...(usesSchemaRunLimit(dag, environment)
      ? []
      : dropped('max_active_runs', dag.maxActiveRuns, environment.settings.maxActiveRunsPerDag)),
  ],

  configuredRunLimitIsIgnored(dag, environment) {
    const written = environment.settings.maxActiveRunsPerDag;
    if (dag.maxActiveRuns || (valueOf(written) ?? schemaDefault) === schemaDefault) return [];
    if (!usesSchemaRunLimit(dag, environment))
      return [
        { limit: 'max_active_runs', written, effect: 'does not hold triggered runs to `max_active_runs_per_dag`' },
      ];
    const effect = `starts up to ${schemaDefault} runs whatever \`max_active_runs_per_dag\` says`;
    return [{ limit: 'max_active_runs', written, enforced: schemaDefault, effect }];
  },

  localExecutorStartsHalf({ maxActiveTasks }, { executors, settings }) {
    if (valueOf(executors)?.[0]?.kind !== 'local') return [];
    const effect = 'may leave about half of the tasks `queued` under the LocalExecutor';
    return [{ limit: 'parallelism', written: maxActiveTasks ?? settings.parallelism, effect }];
  },
};

/** The bugs of the environment's release that touch this DAG. */
export function knownBugsOf(dag: Dag, environment: Environment): KnownBug[] {
  return (Object.keys(symptoms) as Bug[]).flatMap((bug) => {
    const fixedIn = fixOf(bug, environment.version);
    if (!fixedIn) return [];
    return symptoms[bug](dag, environment).map(({ written, ...symptom }) => ({
      ...symptom,
      bug,
      fixedIn,
      at: placeOf(written) ?? dag.site.nameAt,
      isDeclared: written?.kind === 'declared',
    }));
  });
}

function ignored(limit: LimitName, task: Task, written: Fact<number> | undefined): Symptom[] {
  const effect = `ignores ${code(limit)} on a mapped task`;
  return written ? [{ limit, task: task.id, written, enforced: Infinity, effect }] : [];
}

/** A lower configured limit still holds scheduled runs, which are not created past it. */
function usesSchemaRunLimit(dag: Dag, environment: Environment): boolean {
  const configured = valueOf(environment.settings.maxActiveRunsPerDag);
  if (!fixOf('configuredRunLimitIsIgnored', environment.version) || !configured) return false;
  return configured > schemaDefault || (configured < schemaDefault && runKindOf(dag, environment) === 'manual');
}

function dropped(limit: LimitName, written: Fact<number> | undefined, configured: Fact<number>): Symptom[] {
  const fallback = valueOf(configured);
  if (!written || valueOf(written) !== schemaDefault || fallback === undefined || fallback === schemaDefault) return [];
  const effect = `drops ${code(`${limit}=${schemaDefault}`)} and applies the configured ${numeral(fallback)}`;
  return [{ limit, written, enforced: configured, effect }];
}

/** For each limit, a size that would not help because this release drops it from a DAG. */
export function droppedSizesOf(dag: Dag, environment: Environment): ReadonlyMap<LimitName, number> {
  const size = assumed(schemaDefault);
  const symptomsThen = fixOf('schemaDefaultIsDropped', environment.version)
    ? symptoms.schemaDefaultIsDropped({ ...dag, maxActiveTasks: size, maxActiveRuns: size }, environment)
    : [];
  return new Map(symptomsThen.map(({ limit }) => [limit, schemaDefault]));
}

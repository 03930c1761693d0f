import { groupBy } from '../base/collections';
import { assumed, unknown, type Fact, type Gap } from '../base/fact';
import { spanKey } from '../base/span';
import { poolLimit, type LimitName } from '../model/capacity';
import type { Dag } from '../model/dag';
import type { Environment } from '../model/environment';
import type { KnownBug } from './known-bugs';
import { gapOf } from './reading';

/** The DAG and the environment with each limit at the size that the release really enforces. */
export function withBugs(dag: Dag, environment: Environment, bugs: readonly KnownBug[]): [Dag, Environment] {
  if (bugs.length === 0) return [dag, environment];
  const byLimit = groupBy(
    bugs.filter(({ enforced }) => enforced !== undefined),
    ({ limit, task }) => `${limit} ${task ?? ''}`,
  );
  const enforced = (limit: LimitName, task = ''): Fact<number> | undefined => {
    const bug = byLimit.get(`${limit} ${task}`)?.[0];
    if (typeof bug?.enforced !== 'number') return bug?.enforced;
    return assumed(bug.enforced, `a bug of Airflow ${environment.version}`, bug.at);
  };
  const tasks = dag.tasks.map((task) => ({
    ...task,
    maxActiveTisPerDag: enforced('max_active_tis_per_dag', task.id) ?? task.maxActiveTisPerDag,
    maxActiveTisPerDagrun: enforced('max_active_tis_per_dagrun', task.id) ?? task.maxActiveTisPerDagrun,
  }));
  const pools = [...environment.pools].map(
    ([name, pool]) => [name, { ...pool, size: enforced(poolLimit(name)) ?? pool.size }] as const,
  );
  const maxActiveTasks = enforced('max_active_tasks') ?? dag.maxActiveTasks;
  const maxActiveRuns = enforced('max_active_runs') ?? dag.maxActiveRuns;
  return [
    { ...dag, tasks, maxActiveTasks, maxActiveRuns },
    { ...environment, pools: new Map(pools) },
  ];
}

/** The DAG with every value unknown that unread code, such as a cluster policy, may have changed. */
export function withDoubts(dag: Dag): Dag {
  const open = dag.gaps.filter(({ affects, modelled }) => !modelled && (affects === 'pool' || affects === 'limit'));
  if (open.length === 0) return dag;
  const carried = new Set([dag, ...dag.tasks].flatMap(gapsOfFacts).map(({ at }) => spanKey(at)));
  const looseGap = (affects: Gap['affects']): Gap | undefined =>
    open.find((gap) => gap.affects === affects && !carried.has(spanKey(gap.at)));
  const [poolGap, limitGap] = [looseGap('pool'), looseGap('limit')];
  const limit = limitGap && unknown(limitGap);
  const tasks = dag.tasks.map((task) => ({
    ...task,
    ...(poolGap && { pool: unknown(poolGap) }),
    ...(limit && {
      maxActiveTisPerDag: task.maxActiveTisPerDag && limit,
      maxActiveTisPerDagrun: task.maxActiveTisPerDagrun && limit,
    }),
  }));
  return { ...dag, tasks, ...(limit && { maxActiveTasks: limit, maxActiveRuns: limit }) };
}

function gapsOfFacts(holder: object): Gap[] {
  return Object.values(holder).flatMap((field: unknown) => (isFact(field) ? (gapOf(field) ?? []) : []));
}

function isFact(field: unknown): field is Fact<unknown> {
  return typeof field === 'object' && field !== null && 'gap' in field;
}

import { uniqueBy } from '../../base/collections';
import { valueOf } from '../../base/fact';
import { contains, spanKey, type Span } from '../../base/span';
import { code, count } from '../../base/text';
import { poolLimit } from '../../model/capacity';
import type { Pool } from '../../model/environment';
import type { DeployedDag } from '../../rules/deployed-dag';
import { dagsOf, type AnalysedFile } from '../answers/readings';
import { amount } from '../wording/amounts';
import type { Workspace } from '../workspace/workspace';
import { table } from './markdown';
import { targetsAt } from './targets';

const maxUsers = 8;

/** The pools that the deployment of `file` declares. */
export function poolsFor({ environments }: Workspace, file: string): Pool[] {
  return [...(environments.of(environments.active(file))[0]?.pools.values() ?? [])];
}

/** The pool whose declaration is under the cursor. */
export function poolDeclaredAt(
  pools: Iterable<Pool>,
  cursor: Span,
): { readonly pool: Pool; readonly at: Span } | undefined {
  const places = [...pools].flatMap((pool) =>
    [pool.nameAt, pool.nameAt && pool.size.kind === 'declared' ? pool.size.at : undefined].flatMap((at) =>
      at ? [{ pool, at }] : [],
    ),
  );
  return places.find(({ at }) => contains(at, cursor));
}

/** The names of the pools that are used or declared under the cursor. */
function poolsAt(workspace: Workspace, cursor: Span): string[] {
  const declared = poolDeclaredAt(poolsFor(workspace, cursor.file), cursor);
  if (declared) return [declared.pool.name];
  const used = targetsAt(workspace, cursor).flatMap((target) =>
    target.kind === 'task-argument' && target.topic === 'pool' ? (valueOf(target.task.pool) ?? []) : [],
  );
  return [...new Set(used)];
}

export function declarationsOf(workspace: Workspace, cursor: Span): Span[] {
  const names = poolsAt(workspace, cursor);
  return poolsFor(workspace, cursor.file).flatMap(({ name, nameAt }) =>
    nameAt && names.includes(name) ? [nameAt] : [],
  );
}

/** Every place that puts a task in the pool under the cursor, and its declaration. */
export function referencesTo(workspace: Workspace, cursor: Span): Span[] {
  const names = poolsAt(workspace, cursor);
  if (names.length === 0) return [];
  const uses = shownDags(workspace.dagFiles.all())
    .flatMap(({ dag }) => dag.tasks)
    .flatMap(({ pool }) =>
      pool.kind === 'declared' && names.includes(pool.value) ? [pool.at, ...pool.via.slice(-1)] : [],
    );
  return uniqueBy([...declarationsOf(workspace, cursor), ...uses], spanKey);
}

/** What each DAG can ask of a pool in one run. Asking for more than it has is what a pool is for. */
export function demandTable(pool: string, dags: readonly DeployedDag[]): string {
  const users = dags.flatMap((deployed) => {
    if (!deployed.dag.tasks.some((task) => valueOf(task.pool) === pool)) return [];
    const limit = deployed.capacity(1).limits.find(({ name }) => name === poolLimit(pool));
    return limit ? [{ id: deployed.dag.id, demand: limit.demand }] : [];
  });
  const rows = users.toSorted((a, b) => b.demand.lo - a.demand.lo).map(({ id, demand }) => [code(id), amount(demand)]);
  const more = rows.length > maxUsers ? [[`and ${count(rows.length - maxUsers, 'more DAG')}`, '']] : [];
  return table([`DAGs in ${code(pool)}`, 'Demand:'], [...rows.slice(0, maxUsers), ...more]);
}

/** One reading of each DAG. */
export function shownDags(files: readonly AnalysedFile[]): DeployedDag[] {
  return files.flatMap(dagsOf).map(({ variants }) => variants[0].deployed);
}

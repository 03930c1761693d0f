import { sum } from '../../base/collections';
import { valueOf, type Fact } from '../../base/fact';
import type { Environment, Workers } from '../../model/environment';

/** A limit that every task of every DAG counts against. */
export interface ClusterLimit {
  readonly name: 'parallelism' | 'workers' | 'executor';
  readonly size: number;
  /** What the size is made of, the most telling first. */
  readonly facts: readonly Fact<unknown>[];
}

/** Those of known, finite size, the smallest first. */
export function clusterLimitsOf(environment: Environment): ClusterLimit[] {
  return [schedulerLimit(environment), executorLimit(environment)]
    .flatMap((limit) => (limit && limit.size >= 1 && Number.isFinite(limit.size) ? [limit] : []))
    .toSorted((a, b) => a.size - b.size);
}

/** Whether the project says anything about how it is deployed. If not, Airflow's defaults are only a guess. */
export function isDescribed({ executors, settings }: Environment): boolean {
  return executors !== undefined || settings.parallelism.kind === 'declared';
}

export function slotsOf({ count, concurrency }: Workers): number | undefined {
  const [workers, each] = [valueOf(count), valueOf(concurrency)];
  return workers === undefined || each === undefined ? undefined : workers * each;
}

function schedulerLimit({ settings: { parallelism }, schedulers }: Environment): ClusterLimit | undefined {
  const [each, count] = [valueOf(parallelism), valueOf(schedulers)];
  if (each === undefined || count === undefined) return undefined;
  return { name: 'parallelism', size: each * count, facts: [parallelism] };
}

function executorLimit({ executors, workers }: Environment): ClusterLimit | undefined {
  const [executor, another] = valueOf(executors) ?? [];
  // Beside another executor, neither holds every task.
  if (!executors || !executor || another) return undefined;
  if (executor.kind === 'sequential') return { name: 'executor', size: 1, facts: [executors] };
  const own = workers.filter((set) => set.executor === executor.kind);
  const slots = own.flatMap((set) => slotsOf(set) ?? []);
  if (slots.length === 0 || slots.length < own.length) return undefined;
  return { name: 'workers', size: sum(slots), facts: own.flatMap(({ concurrency, count }) => [concurrency, count]) };
}

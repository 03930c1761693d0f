import { groupBy } from '../../base/collections';
import { valueOf } from '../../base/fact';
import type { TaskOfDag } from '../../model/finding';
import type { Task } from '../../model/task';
import type { DeployedDag } from '../deployed-dag';
import { idsOf, instancesOf } from './graph';
import { workingTasks } from './pools';

/** A task among all those of an environment. */
export interface Use extends TaskOfDag {
  readonly deployed: DeployedDag;
}

/** Some tasks of one DAG. */
export interface Share {
  readonly deployed: DeployedDag;
  readonly tasks: readonly [Task, ...Task[]];
}

export function usesOf(dags: readonly DeployedDag[]): Use[] {
  return dags.flatMap((deployed) =>
    workingTasks(deployed.dag.tasks).map((task) => ({ deployed, dag: deployed.dag, task })),
  );
}

/** Leaves out tasks whose pool is not known. */
export function usesByPool<T extends Use>(uses: readonly T[]): Map<string, [T, ...T[]]> {
  const groups = groupBy(uses, ({ task }) => valueOf(task.pool));
  return new Map([...groups].flatMap(([pool, users]) => (pool === undefined ? [] : [[pool, users] as const])));
}

export function sharesOf(uses: readonly Use[]): Share[] {
  return [...groupBy(uses, ({ deployed }) => deployed)].map(([deployed, [first, ...others]]) => ({
    deployed,
    tasks: [first.task, ...others.map(({ task }) => task)],
  }));
}

/** How many of the tasks are sure to be able to run at once in one run. */
export function surePeakOf({ deployed, tasks }: Share): number {
  const { lo, hi } = instancesOf(tasks);
  // The usual case of one task needs no search.
  return hi <= 1 ? Math.min(lo, deployed.capacity(1).peak.lo) : deployed.peakOfTasks(idsOf(tasks), 1).lo;
}

/** The fewest slots that any of the tasks takes, so that sums err low. */
export function lightestOf(tasks: readonly Task[]): number {
  return tasks.reduce((fewest, { poolSlots }) => Math.min(fewest, valueOf(poolSlots) ?? 1), Infinity);
}

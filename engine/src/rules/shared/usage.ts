import { groupBy, remembering } from '../../base/collections';
import { valueOf } from '../../base/fact';
import type { TaskOfDag } from '../../model/finding';
import { defaultPool } from '../../model/environment';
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

const usesIn = remembering((deployed: DeployedDag): readonly Use[] =>
  workingTasks(deployed.dag.tasks).map((task) => ({ deployed, dag: deployed.dag, task })),
);

/** Collects what `pick` finds in the tasks of many DAGs. After an edit it looks only at the DAGs that changed. */
export function collector<T>(pick: (use: Use) => readonly T[]): (dags: readonly DeployedDag[]) => T[] {
  const pickedIn = remembering((deployed: DeployedDag) => usesIn(deployed).flatMap(pick));
  return (dags) => dags.flatMap(pickedIn);
}

/** `collector`, with what it finds in groups. Several rules ask about the same DAGs. */
export function grouper<T>(
  group: (uses: readonly Use[]) => Map<string, [T, ...T[]]>,
): (dags: readonly DeployedDag[]) => ReadonlyMap<string, readonly [T, ...T[]]> {
  const groupsIn = remembering((deployed: DeployedDag) => [...group(usesIn(deployed))]);
  return remembering((dags: readonly DeployedDag[]) => {
    const all = new Map<string, [T, ...T[]]>();
    for (const [key, members] of dags.flatMap(groupsIn)) {
      const earlier = all.get(key);
      if (earlier) for (const member of members) earlier.push(member);
      else all.set(key, [...members]);
    }
    return all;
  });
}

export const usersOfPools = grouper(usesByPool);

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

/** How many can run at once if a mapped task of unknown length gets a long list. */
export function openPeakOf(share: Share): number {
  const { deployed, tasks } = share;
  const { lo, hi } = instancesOf(tasks);
  return lo < hi && hasOnlyOpenLengths(deployed) ? deployed.peakOfTasks(idsOf(tasks), 1).hi : surePeakOf(share);
}

/** Whether all that is unknown about the DAG's peak is how many copies its mapped tasks have. */
export function hasOnlyOpenLengths(deployed: DeployedDag): boolean {
  const { dag, environment } = deployed;
  const isSized = (task: Task): boolean =>
    valueOf(task.pool) === defaultPool || valueOf(environment.pools.get(valueOf(task.pool) ?? '')?.size) !== undefined;
  return (
    dag.gaps.every(({ affects }) => affects === 'copies' || affects === 'schedule') &&
    dag.tasks.every((task) => isSized(task) && task.repeats.every(({ kind }) => kind === 'mapping'))
  );
}

/** The fewest slots that any of the tasks takes, so that sums err low. */
export function lightestOf(tasks: readonly Task[]): number {
  return tasks.reduce((fewest, { poolSlots }) => Math.min(fewest, valueOf(poolSlots) ?? 1), Infinity);
}

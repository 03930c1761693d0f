import { groupBy } from '../../base/collections';
import { placeOf, valueOf, type Fact } from '../../base/fact';
import { spanKey } from '../../base/span';
import { defaultPool } from '../../model/environment';
import type { Task } from '../../model/task';

/** Tasks that the scheduler marks done by itself never meet a pool, a queue or a limit. */
export function workingTasks(tasks: readonly Task[]): Task[] {
  return tasks.filter((task) => task.takesSlot);
}

/** The task's pool, when that is known and is not the default one. */
export function namedPoolOf(task: Task): string | undefined {
  const pool = valueOf(task.pool);
  return pool === defaultPool ? undefined : pool;
}

/** Tasks that take the same value from the same place, so that a loop gives one finding. */
export function groupByValue(
  tasks: readonly Task[],
  ...factsOf: readonly ((task: Task) => Fact<unknown> | undefined)[]
): [Task, ...Task[]][] {
  const keyOf = (fact: Fact<unknown> | undefined): string => {
    const at = placeOf(fact);
    return `${at ? spanKey(at) : ''} ${JSON.stringify(valueOf(fact))}`;
  };
  return [...groupBy(tasks, (task) => factsOf.map((factOf) => keyOf(factOf(task))).join('\n')).values()];
}

/** Whether the task is known to name no pool at all. One that names `default_pool` has made its choice. */
export function hasNoPool({ pool, arguments: { isComplete } }: Task): boolean {
  return isComplete && pool.kind === 'assumed' && pool.value === defaultPool && !pool.at;
}

import { exactly, plus, times, type Bounds } from '../../base/bounds';
import { groupBy } from '../../base/collections';
import type { Dag } from '../../model/dag';
import type { Task } from '../../model/task';

/** How many instances the tasks have in one run. */
export function instancesOf(tasks: readonly Task[]): Bounds {
  return tasks
    .map(({ repeats }) => repeats.map(({ copies }) => copies).reduce(times, exactly(1)))
    .reduce(plus, exactly(0));
}

export function idsOf(tasks: readonly Task[]): string[] {
  return tasks.map(({ id }) => id);
}

/** The ids of every task that follows one of these. */
export function descendantsOf({ tasks }: Dag, ids: readonly string[]): Set<string> {
  const children = new Map(tasks.map(({ id, downstream }) => [id, downstream]));
  return reachedFrom(ids, (id) => children.get(id) ?? []);
}

/** The ids of every task that one of these follows. */
export function ancestorsOf({ tasks }: Dag, ids: readonly string[]): Set<string> {
  const edges = tasks.flatMap(({ id, downstream }) => downstream.map((child) => ({ id, child })));
  const parents = groupBy(edges, ({ child }) => child);
  return reachedFrom(ids, (child) => parents.get(child)?.map(({ id }) => id) ?? []);
}

function reachedFrom(ids: readonly string[], neighboursOf: (id: string) => readonly string[]): Set<string> {
  const reached = new Set(ids.flatMap(neighboursOf));
  for (const id of reached) for (const neighbour of neighboursOf(id)) reached.add(neighbour);
  return reached;
}

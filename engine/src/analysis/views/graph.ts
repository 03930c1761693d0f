import { exactly, isExact, times } from '../../base/bounds';
import { memoised } from '../../base/collections';
import { valueOf } from '../../base/fact';
import { spanKey } from '../../base/span';
import { inOrder } from '../../limits';
import type { Answer } from '../answers/answer';
import { placeIn } from '../answers/places';
import { amount } from '../wording/amounts';
import type { Sources } from '../workspace/sources';
import type { GraphTask } from './api';

/** Empty when the tasks form a cycle. */
export function graphOf(sources: Sources, { shown: { dag }, capacity, peak }: Answer): GraphTask[] {
  const parents = new Map(dag.groups.map(({ id, parent }) => [id, parent]));
  const groupsOf = (id: string | undefined): string[] => (id === undefined ? [] : [...groupsOf(parents.get(id)), id]);
  const atPeak = new Map<string, number>();
  // While the peak is a range, the witness shows only its lower end.
  for (const { task, copies, runs = 1 } of isExact(peak) ? capacity.witness : [])
    atPeak.set(task, (atPeak.get(task) ?? 0) + copies * runs);
  const families = new Map<string, number>();
  return (inOrder(dag.tasks) ?? []).map(({ task, children }) => {
    const { site, repeats } = task;
    const line = [site.at, site.invokedAt ?? site.at, ...site.stack].map(spanKey).join();
    return {
      id: task.id,
      groups: groupsOf(task.group),
      pool: task.takesSlot ? (valueOf(task.pool) ?? null) : undefined,
      copies:
        repeats.length > 0 ? amount(repeats.reduce((all, { copies }) => times(all, copies), exactly(1))) : undefined,
      atPeak: atPeak.get(task.id) ?? 0,
      downstream: children,
      family: memoised(families, line, () => families.size),
      at: sources.locate(placeIn(dag.file, site) ?? site.nameAt),
    };
  });
}

import type { NodeId, TaskNode } from '../../limits';
import type { Fate } from './fates';
import { racingClause, type Waits } from './waits';

/** Whether one copy of the task can bring about a skip that another copy does not, or not yet. */
function skipsByCopy({ node, decisions, isSkipAwaited }: Waits): boolean {
  const followsWork = node.skippedWhen.some((clauses) => clauses.some(({ state }) => state !== 'skipped'));
  return decisions.some(({ isPerCopy }) => isPerCopy) || (isSkipAwaited && followsWork);
}

/** The repeats whose copies may go different ways. */
export function unevenRepeats(graph: readonly Waits[]): Set<string> {
  const sources = graph.filter(
    (waits) => waits.node.repeats.length > 0 && (skipsByCopy(waits) || racingClause(waits.node.runsWhen)),
  );
  return new Set(sources.flatMap(({ node }) => node.repeats.map(({ id }) => id)));
}

/** Whether some task can tell one copy of a parent from the others, so that the copies cannot be counted as one. */
export function tellsCopiesApart(fates: readonly Fate[], uneven: ReadonlySet<string>): boolean {
  return fates.some(({ waits, starts, skipped }) => {
    const { node, parents, isSkipAwaited } = waits;
    const countsSkips = isSkipAwaited && skipped !== false;
    const isMany = (id: NodeId): boolean => {
      const parent = fates[id]?.waits.node;
      return parent !== undefined && (parent.copies > 1 || repeatsLeft(parent, node).length > 0);
    };
    const isUneven = (id: NodeId): boolean => {
      const parent = fates[id]?.waits;
      if (!parent) return false;
      if (parent.node.copies > 1 && parent.decisions.some(({ isPerCopy }) => isPerCopy)) return true;
      return repeatsLeft(parent.node, node).some((repeat) => uneven.has(repeat));
    };
    const skipRaces = countsSkips ? node.skippedWhen.map(racingClause).filter((race) => race?.state !== 'skipped') : [];
    if ([racingClause(node.runsWhen), ...skipRaces].some((race) => race?.of.some(isMany))) return true;
    return (countsSkips || typeof starts !== 'boolean') && parents.some(isUneven);
  });
}

/** The repeats of `parent` whose copies all lead to one copy of `child`. */
function repeatsLeft(parent: TaskNode, child: TaskNode): string[] {
  return parent.repeats.filter(({ id }, depth) => child.repeats[depth]?.id !== id).map(({ id }) => id);
}

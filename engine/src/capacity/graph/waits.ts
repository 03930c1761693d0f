import type { Clause, Decision, NodeId, TaskNode } from '../../limits';

/** What the clauses of a graph say about who waits for whom, before any outcome is known. */
export interface Waits {
  readonly id: NodeId;
  readonly node: TaskNode;
  /** Every task that a clause names, and every one that may decide to skip it. */
  readonly parents: readonly NodeId[];
  readonly skippers: readonly NodeId[];
  /** Something downstream can run although this is skipped, so it matters when the skip comes. */
  readonly isSkipAwaited: boolean;
  /** Without those that can only ever take tasks away. */
  readonly decisions: readonly Decision[];
}

export function waitsOf(nodes: readonly TaskNode[]): Waits[] {
  const awaited = awaitedSkips(nodes);
  const skippers = new Map<NodeId, NodeId[]>();
  return nodes.map((node, id) => {
    const decisions = node.decisions.filter(
      ({ outcomes }) =>
        outcomes.every((skips) => skips.length > 0) || outcomes.flat().some((skip) => awaited.has(skip)),
    );
    for (const skipped of new Set(decisions.flatMap(({ outcomes }) => outcomes.flat()))) {
      if (skipped !== id) skippers.set(skipped, [...(skippers.get(skipped) ?? []), id]);
    }
    const own = skippers.get(id) ?? [];
    return { id, node, parents: parentsOf(node, own), skippers: own, isSkipAwaited: awaited.has(id), decisions };
  });
}

function parentsOf({ runsWhen, skippedWhen }: TaskNode, skippers: readonly NodeId[]): readonly NodeId[] {
  const lists = skippers.length > 0 ? [skippers] : [];
  for (const clauses of [runsWhen, ...skippedWhen])
    for (const { of } of clauses) if (!lists.includes(of)) lists.push(of);
  return lists.length === 1 && lists[0] ? lists[0] : [...new Set(lists.flat())];
}

function awaitedSkips(nodes: readonly TaskNode[]): Set<NodeId> {
  const awaited = new Set<NodeId>();
  const visit = ({ of, state }: Clause): void => {
    if (state !== 'success') for (const parent of of) awaited.add(parent);
  };
  for (let id = nodes.length - 1; id >= 0; id--) {
    nodes[id]?.runsWhen.forEach(visit);
    if (awaited.has(id)) nodes[id]?.skippedWhen.flat().forEach(visit);
  }
  return awaited;
}

/** The clause, if any, that one parent can satisfy while the task waits for none of the others. */
export function racingClause(clauses: readonly Clause[]): Clause | undefined {
  const race = clauses.find(({ needs, of }) => needs === 'any' && of.length > 0);
  if (!race) return undefined;
  const awaited = new Set(sureParents(clauses));
  return race.of.every((parent) => awaited.has(parent)) ? undefined : race;
}

export function sureParents(clauses: readonly Clause[]): NodeId[] {
  return [...new Set(clauses.flatMap(({ needs, of }) => (needs === 'all' ? of : [])))];
}

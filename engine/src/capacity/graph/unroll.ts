import type { Clause, NodeId, TaskNode } from '../../limits';

/** A node that stands for a task of the workload in one run, or for one copy of it. */
export interface Placement extends TaskNode {
  readonly task: NodeId;
  readonly run: number;
}

/** Writes out `runs` runs as one graph, in which a wait on the run before is an ordinary clause. */
export function unrollRuns(nodes: readonly TaskNode[], runs: number): Placement[] {
  const unrolled: Placement[] = [];
  for (let run = 0; run < runs; run++) {
    const offset = run * nodes.length;
    for (const [task, original] of nodes.entries()) {
      const node = run === 0 ? original : renumbered(original, (id) => [id + offset]);
      const before = run === 0 ? [] : original.previous.map((id) => id + offset - nodes.length);
      const past: Clause[] = before.length > 0 ? [{ needs: 'all', of: before, state: 'done' }] : [];
      const repeats = node.repeats.map(({ id, copies }) => ({ id: `${run} ${id}`, copies }));
      unrolled.push({ task, run, ...node, repeats, runsWhen: [...node.runsWhen, ...past] });
    }
  }
  return unrolled;
}

interface Copy {
  readonly id: NodeId;
  readonly node: Placement;
  /** Its index in each of the node's repeats. */
  readonly indexes: readonly number[];
}

/** Writes out every copy as a node of its own. */
export function unrollCopies(nodes: readonly Placement[]): Placement[] {
  let next = 0;
  const copiesByNode = nodes.map((node) => {
    const ranges = [...node.repeats.map(({ copies }) => copies), Math.max(1, node.copies)];
    return tuplesOf(ranges).map((indexes): Copy => ({ id: next++, node, indexes }));
  });
  return copiesByNode.flat().map((copy) => {
    const relatives = (id: NodeId): NodeId[] =>
      (copiesByNode[id] ?? [])
        .filter((other) => (other.node === copy.node ? other === copy : areInOneCopy(copy, other)))
        .map((other) => other.id);
    return { ...renumbered(copy.node, relatives), copies: Math.min(1, copy.node.copies), repeats: [] };
  });
}

function tuplesOf(ranges: readonly number[]): number[][] {
  return ranges.reduce<number[][]>(
    (tuples, range) => tuples.flatMap((tuple) => Array.from({ length: range }, (_, index) => [...tuple, index])),
    [[]],
  );
}

function areInOneCopy(a: Copy, b: Copy): boolean {
  return a.node.repeats.every(
    ({ id }, depth) => b.node.repeats[depth]?.id !== id || a.indexes[depth] === b.indexes[depth],
  );
}

function renumbered<T extends TaskNode>(node: T, idsOf: (id: NodeId) => NodeId[]): T {
  const clauses = (list: readonly Clause[]): Clause[] =>
    list.map((clause) => ({ ...clause, of: clause.of.flatMap(idsOf) }));
  return {
    ...node,
    runsWhen: clauses(node.runsWhen),
    skippedWhen: node.skippedWhen.map(clauses),
    decisions: node.decisions.map(({ isPerCopy, outcomes }) => ({
      isPerCopy,
      outcomes: outcomes.map((skips) => skips.flatMap(idsOf)),
    })),
  };
}

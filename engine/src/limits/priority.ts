import { memoised } from '../base/collections';
import { valueOf } from '../base/fact';
import type { Placed } from './order';

/**
 * Each task's effective priority (`priority_strategy.py`): its own weight plus, by its `weight_rule`, that of everything
 * below or above it. A mapped task counts once. A weight or rule that is not known is taken as Airflow's default.
 */
export function prioritiesOf(graph: readonly Placed[]): number[] {
  const weights = graph.map(({ task }) => valueOf(task.priorityWeight) ?? 1);
  const relatives = new Map<Direction, bigint[]>();
  return graph.map(({ task }, node) => {
    const [own = 0, rule] = [weights[node], valueOf(task.weightRule)];
    if (rule === 'absolute') return own;
    const direction = rule === 'upstream' ? 'parents' : 'children';
    const reached = memoised(relatives, direction, () => reachedFromEach(graph, direction))[node] ?? 0n;
    return own + weightOf(reached, weights);
  });
}

type Direction = 'parents' | 'children';

/** Bit `n` of a set stands for node `n`. */
function reachedFromEach(graph: readonly Placed[], direction: Direction): bigint[] {
  const reached = graph.map(() => 0n);
  const entries = [...graph.entries()];
  for (const [node, placed] of direction === 'parents' ? entries : entries.reverse()) {
    reached[node] = placed[direction].reduce((all, next) => all | (reached[next] ?? 0n) | (1n << BigInt(next)), 0n);
  }
  return reached;
}

function weightOf(set: bigint, weights: readonly number[]): number {
  const bits = set.toString(2);
  let total = 0;
  for (let at = bits.indexOf('1'); at >= 0; at = bits.indexOf('1', at + 1)) total += weights[bits.length - 1 - at] ?? 0;
  return total;
}

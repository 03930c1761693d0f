import { OutOfSteps, type Budget } from '../../base/budget';
import { memoised, sum } from '../../base/collections';
import type { NodeId } from '../../limits';
import { Conditions } from '../graph/conditions';
import { Decomposer } from '../graph/decompose';
import type { Shape } from '../graph/shape';
import { Frontiers, sourcesOf, type Frontier, type Offer } from './frontier';
import { fullSelections, kindsOf, selector, type Counts, type Kind, type Kinds } from './kinds';
import { Room, type Charges, type Load, type Packing, type Share } from './packing';

/** One run: a set of tasks, and how many of each kind the run's own bins admit. */
interface Run {
  readonly tasks: Offer<NodeId>;
  readonly admitted: Counts;
}

/** Keeps the recursion within the call stack. */
const maxNesting = 600;

/** The best load, from the frontier of what the runs can offer together. Throws `OutOfSteps`. */
export function packExactly(packing: Packing, chargesOf: Charges, budget: Budget): Load {
  const kinds = kindsOf(packing.bins, chargesOf);
  const kindsIn = (isPerRun: boolean): Kind[] =>
    kinds.all.map(({ index, charges }) => ({ index, charges: charges.filter(({ bin }) => bin.isPerRun === isPerRun) }));
  const mostOf = (list: readonly Kind[]): Counts =>
    list.map(({ charges }) => Math.min(packing.ceiling, new Room().for(charges)));
  const [own, shared] = [kindsIn(true), kindsIn(false)];

  const allRuns = new Frontiers<Run>(mostOf(shared), budget);
  const oneRun = frontierOf(packing, kinds, new Frontiers(mostOf(kinds.all), budget), budget).flatMap((tasks) =>
    fullSelections(own, tasks.counts, budget).map((admitted) => allRuns.offer(admitted, { tasks, admitted })),
  );
  const select = selector(shared, budget);
  const best = allRuns
    .times(allRuns.one(oneRun), packing.runs)
    .map((offer) => ({ offer, taken: select(offer.counts) }))
    .reduce((a, b) => (sum(b.taken) > sum(a.taken) ? b : a));
  return loadOf(packing, kinds, best.offer, best.taken);
}

function frontierOf(packing: Packing, kinds: Kinds, frontiers: Frontiers<NodeId>, budget: Budget): Frontier<NodeId> {
  const decomposer = new Decomposer(new Conditions(budget), budget);
  const known = new Map<Shape, Frontier<NodeId>>();
  const visit = (shape: Shape, nesting: number): Frontier<NodeId> => {
    if (nesting > maxNesting) throw new OutOfSteps();
    const inner = (part: Shape): Frontier<NodeId> => memoised(known, part, () => visit(part, nesting + 1));
    switch (shape.kind) {
      case 'task': {
        const counts = kinds.all.map((kind) => (kind === kinds.of(shape.node) ? packing.copiesOf(shape.node) : 0));
        return [frontiers.offer(counts, shape.node)];
      }
      case 'all':
        return frontiers.all(shape.parts.map(inner));
      case 'one':
        return frontiers.one(shape.parts.flatMap(inner));
      case 'times':
        return frontiers.times(inner(shape.part), shape.copies);
      case 'tangle':
        return inner(decomposer.untangle(shape));
    }
  };
  return visit(packing.shape, 0);
}

/** Shares out the counts that were taken among the runs and tasks that offered them. */
function loadOf({ ceiling, copiesOf }: Packing, kinds: Kinds, offer: Offer<Run>, taken: Counts): Load {
  const wanted = [...taken];
  const shares: Share[] = [];
  let count = 0;
  let run = 0;
  for (const [{ tasks, admitted }, runs] of sourcesOf(offer)) {
    const left = [...admitted];
    for (const [node, times] of sourcesOf(tasks)) {
      const { index } = kinds.of(node);
      const copies = Math.min(copiesOf(node) * times, left[index] ?? 0);
      const total = Math.min(copies * runs, wanted[index] ?? 0, ceiling - count);
      if (total === 0) continue;
      const fullRuns = Math.floor(total / copies);
      if (fullRuns > 0) shares.push({ node, run, runs: fullRuns, copies });
      if (total % copies > 0) shares.push({ node, run: run + fullRuns, runs: 1, copies: total % copies });
      left[index] = (left[index] ?? 0) - copies;
      wanted[index] = (wanted[index] ?? 0) - total;
      count += total;
    }
    run += runs;
  }
  return { count, shares };
}

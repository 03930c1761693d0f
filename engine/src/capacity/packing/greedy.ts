import type { Budget } from '../../base/budget';
import type { NodeId } from '../../limits';
import { Heaviest } from '../graph/heaviest';
import { heaviestCost, Room, type Bin, type Charges, type Load, type Packing, type Share } from './packing';

/** Keeps a task in play even when a countless rival asks for its bin. */
const leastChance = 1e-6;

/**
 * A lower bound: fills one run after another, and repeats a run for as long as it fits.
 * `worthOf` steers the choice of tasks; by default each is worth its chance of finding room.
 */
export function packGreedily(
  packing: Packing,
  chargesOf: Charges,
  budget: Budget,
  worthOf?: (node: NodeId) => number,
): Load & { readonly full: ReadonlySet<Bin> } {
  const { shape, runs, bins, ceiling, copiesOf, repeatsOf } = packing;
  const room = new Room();
  const chanceOf = (node: NodeId): number =>
    chargesOf(node).reduce((least, { bin }) => Math.min(least, room.in(bin) / bin.demand), 1);
  const weightOf = (node: NodeId): number =>
    room.for(chargesOf(node)) > 0 ? copiesOf(node) * Math.max(leastChance, (worthOf ?? chanceOf)(node)) : 0;

  const shares: Share[] = [];
  const full = new Set<Bin>();
  let count = 0;
  for (let run = 0; run < runs && count < ceiling;) {
    budget.tick(bins.length);
    const before = new Map(bins.map((bin) => [bin, room.in(bin)]));
    const offered = new Heaviest(shape, weightOf, budget).nodes();
    offered.sort((a, b) => heaviestCost(chargesOf(a)) - heaviestCost(chargesOf(b)));
    const taken = new Map<NodeId, number>();
    let gain = 0;
    for (const node of offered) {
      const copies = Math.min(copiesOf(node) * repeatsOf(node), room.for(chargesOf(node)), ceiling - count - gain);
      if (copies <= 0) continue;
      room.take(chargesOf(node), copies);
      taken.set(node, copies);
      gain += copies;
    }
    if (gain === 0) break;

    const uses = [...before]
      .map(([bin, had]) => ({ bin, had, used: had - room.in(bin) }))
      .filter(({ used }) => used > 0);
    const times = uses.reduce(
      (most, { bin, had, used }) => (bin.isPerRun ? most : Math.min(most, Math.floor(had / used))),
      Math.min(runs - run, Math.floor((ceiling - count) / gain)),
    );
    for (const { bin, used } of uses) {
      if (!bin.isPerRun) room.use(bin, used * (times - 1));
      if (room.in(bin) === 0) full.add(bin);
      if (bin.isPerRun) room.use(bin, -used);
    }
    for (const [node, copies] of taken) shares.push({ node, run, runs: times, copies });
    count += gain * times;
    run += times;
  }
  return { count, shares, full };
}

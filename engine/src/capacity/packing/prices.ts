import type { Budget } from '../../base/budget';
import { sum } from '../../base/collections';
import type { NodeId } from '../../limits';
import { Heaviest } from '../graph/heaviest';
import type { Bin, Charges, Packing } from './packing';

/** What a unit of each bin costs; a bin that is absent is free. */
export type Prices = ReadonlyMap<Bin, number>;

/** Allows for the rounding of fractional prices. */
const tolerance = 1e-4;

/**
 * An upper bound by Lagrangian relaxation. For any prices, the count is at most the price of all the room,
 * plus the heaviest set when each instance is worth one less what it pays.
 */
export class PricedBound {
  private readonly value: number;
  private readonly heaviest: Heaviest;

  constructor(
    private readonly packing: Packing,
    private readonly chargesOf: Charges,
    private readonly prices: Prices,
    budget: Budget,
  ) {
    this.heaviest = new Heaviest(packing.shape, (node) => packing.copiesOf(node) * this.worthOf(node), budget);
    const room = sum([...prices].map(([bin, price]) => price * this.totalSize(bin)));
    this.value = room + packing.runs * this.heaviest.weight;
  }

  get count(): number {
    return Math.floor(this.value + tolerance);
  }

  worthOf(node: NodeId): number {
    const paid = this.chargesOf(node).reduce((total, { bin, cost }) => total + cost * (this.prices.get(bin) ?? 0), 0);
    return Math.max(0, 1 - paid);
  }

  /** A subgradient step that aims at `target`: dearer where the heaviest set overfills, cheaper where it leaves room. */
  nextPrices(target: number): Prices {
    const { bins, runs, copiesOf, repeatsOf } = this.packing;
    const excess = new Map(bins.map((bin) => [bin, -this.totalSize(bin)]));
    for (const node of this.heaviest.nodes()) {
      const instances = runs * copiesOf(node) * repeatsOf(node);
      for (const { bin, cost } of this.chargesOf(node)) excess.set(bin, (excess.get(bin) ?? 0) + cost * instances);
    }
    const moving = [...excess].filter(([bin, amount]) => amount > 0 || (this.prices.get(bin) ?? 0) > 0);
    const step = (this.value - target) / Math.max(1, sum(moving.map(([, amount]) => amount ** 2)));
    const moved = ([bin, amount]: [Bin, number]): number => (this.prices.get(bin) ?? 0) + step * amount;
    return new Map(moving.map((entry) => [entry[0], Math.min(1, Math.max(0, moved(entry)))]));
  }

  private totalSize(bin: Bin): number {
    return bin.isPerRun ? bin.size * this.packing.runs : bin.size;
  }
}

/** Prices at which the tasks of these bins are worth nothing, so the bound is what they hold plus what is left. */
export function fullPrices(bins: Iterable<Bin>): Prices {
  const prices = new Map<Bin, number>();
  const paidFor = new Set<NodeId>();
  const tightness = ({ size, demand, isPerRun }: Bin): number => size / demand + Number(isPerRun);
  for (const bin of [...bins].sort((a, b) => tightness(a) - tightness(b))) {
    const members = [...bin.costs];
    if (members.some(([node]) => paidFor.has(node))) continue;
    prices.set(bin, 1 / members.reduce((least, [, cost]) => Math.min(least, cost), Infinity));
    for (const [node] of members) paidFor.add(node);
  }
  return prices;
}

import type { Costs, NodeId } from '../../limits';
import type { Shape } from '../graph/shape';

/** The question of how many instances fit: a set of `shape` in each run, all within `bins`. */
export interface Packing {
  readonly shape: Shape;
  readonly runs: number;
  /** The copies of a node that count, within one copy of its repeats. */
  readonly copiesOf: (node: NodeId) => number;
  /** The copies that its repeats make of each of those. */
  readonly repeatsOf: (node: NodeId) => number;
  readonly bins: readonly Bin[];
  /** No more than this many instances run, whichever they are. */
  readonly ceiling: number;
}

/** A cap that some set of tasks can overfill. */
export interface Bin {
  readonly size: number;
  /** Each run has one of its own. */
  readonly isPerRun: boolean;
  readonly costs: Costs;
  /** At least the most that one run can ask of it. */
  readonly demand: number;
}

/** `copies` instances of a node in each of `runs` consecutive runs. */
export interface Share {
  readonly node: NodeId;
  readonly run: number;
  readonly runs: number;
  readonly copies: number;
}

/** Instances that can run together. */
export interface Load {
  readonly count: number;
  readonly shares: readonly Share[];
}

export interface Charge {
  readonly bin: Bin;
  readonly cost: number;
}

export type Charges = (node: NodeId) => readonly Charge[];

export function chargesOf(bins: readonly Bin[]): Charges {
  const byNode = new Map<NodeId, Charge[]>();
  for (const bin of bins) {
    for (const [node, cost] of bin.costs) {
      const charges = byNode.get(node);
      if (charges) charges.push({ bin, cost });
      else byNode.set(node, [{ bin, cost }]);
    }
  }
  return (node) => byNode.get(node) ?? [];
}

/** The room that is left in each bin. */
export class Room {
  private readonly used = new Map<Bin, number>();

  in(bin: Bin): number {
    return bin.size - (this.used.get(bin) ?? 0);
  }

  /** How many more instances with these charges fit. */
  for(charges: readonly Charge[]): number {
    let fitting = Infinity;
    for (const { bin, cost } of charges) fitting = Math.min(fitting, Math.floor(this.in(bin) / cost));
    return fitting;
  }

  take(charges: readonly Charge[], instances: number): void {
    for (const { bin, cost } of charges) this.use(bin, cost * instances);
  }

  use(bin: Bin, amount: number): void {
    this.used.set(bin, (this.used.get(bin) ?? 0) + amount);
  }
}

/** Cheap instances first make the most of a bin that charges by weight. */
export function heaviestCost(charges: readonly Charge[]): number {
  return charges.reduce((most, { cost }) => Math.max(most, cost), 1);
}

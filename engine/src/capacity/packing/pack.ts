import { OutOfSteps } from '../../base/budget';
import type { Effort } from '../effort';
import { packExactly } from './exact';
import { packGreedily } from './greedy';
import { chargesOf, type Load, type Packing } from './packing';
import { fullPrices, PricedBound } from './prices';

/** The best load that was found, and a count that no load exceeds. */
export interface Packed {
  readonly load: Load;
  readonly hi: number;
}

const maxPriceRounds = 24;

/** Tries the cheap bounds, then the exact search, then better bounds, and stops as soon as the two ends meet. */
export function pack(packing: Packing, effort: Effort): Packed {
  const charges = chargesOf(packing.bins);
  const greedy = packGreedily(packing, charges, effort.budget);
  let load: Load = greedy;
  let hi = packing.ceiling;
  let best: PricedBound | undefined;
  for (const bins of [greedy.full, packing.bins, []]) {
    if (load.count >= hi) return { load, hi };
    const bound = new PricedBound(packing, charges, fullPrices(bins), effort.budget);
    if (!best || bound.count < best.count) best = bound;
    hi = Math.min(hi, bound.count);
  }
  if (load.count >= hi || effort.isSpent) return { load, hi };

  try {
    load = effort.search((budget) => packExactly({ ...packing, ceiling: hi }, charges, budget));
    return { load, hi: load.count };
  } catch (error) {
    if (!(error instanceof OutOfSteps)) throw error;
  }

  for (let round = 0; best && round < maxPriceRounds && load.count < hi; round++) {
    const bound: PricedBound = best;
    const steered = packGreedily({ ...packing, ceiling: hi }, charges, effort.budget, (node) => bound.worthOf(node));
    if (steered.count > load.count) load = steered;
    best = new PricedBound(packing, charges, bound.nextPrices(load.count), effort.budget);
    hi = Math.min(hi, best.count);
  }
  return { load, hi };
}

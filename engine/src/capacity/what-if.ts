import type { Bounds } from '../base/bounds';
import { countless, type Problem } from '../limits';
import type { LimitName, Relief } from '../model/capacity';
import type { Effort } from './effort';
import { leastEnough } from './least-enough';
import { minimalSets, type MinimalSets } from './minimal-sets';
import { Solver, type Raised } from './solver';

/** Asks both ends of a problem what removing limits would give. */
export class WhatIf {
  readonly least: Solver;
  readonly most: Solver;

  constructor(
    private readonly problem: Problem,
    private readonly effort: Effort,
    isCounted?: (task: number) => boolean,
  ) {
    const { least, most, mayBeSerial } = problem;
    this.most = new Solver(most, effort, Infinity, isCounted);
    const isCertain = least === most && !mayBeSerial;
    this.least = isCertain ? this.most : new Solver(least, effort, mayBeSerial ? 1 : Infinity, isCounted);
  }

  peakWithout(limits: readonly LimitName[]): Bounds {
    const raised = removed(limits);
    return { lo: this.least.peak(raised).lo, hi: orInfinity(this.most.peak(raised).hi) };
  }

  /** The minimal sets of limits that hold the upper end of the peak down, once `gone` are removed. */
  holding(gone: readonly LimitName[] = []): MinimalSets<LimitName> {
    const before = this.most.peak(removed(gone));
    if (before.hi >= countless) return { sets: [], isComplete: true };
    // Where the search was cut short, only the upper ends can be compared.
    const end = before.lo === before.hi ? 'lo' : 'hi';
    const limits = [...this.most.strainedLimits().keys()].filter((limit) => !gone.includes(limit));
    const lifts = (set: readonly LimitName[]): boolean => this.most.peak(removed([...gone, ...set]))[end] > before.hi;
    return minimalSets(limits, lifts, () => this.effort.isSpent);
  }

  /** The minimal sets of limits whose removal lifts the peak whatever the unknowns are. */
  reliefs(): Relief[] {
    const { hi } = this.peakWithout([]);
    const known = new Set(this.problem.limits.flatMap(({ name, size }) => (size.kind === 'unknown' ? [] : [name])));
    const ample = this.least.strainedLimits();
    const limits = [...ample.keys()].filter((limit) => known.has(limit));
    const lifts = (set: readonly LimitName[]): boolean => this.least.peak(removed(set)).lo > hi;
    return minimalSets(limits, lifts, () => this.effort.isSpent).sets.map((set) => ({
      gives: this.peakWithout(set),
      raise: this.smallestSizes(set, ample),
      thenBinds: [...new Set(this.holding(set).sets.flat())],
    }));
  }

  private smallestSizes(limits: readonly LimitName[], ample: Raised): Relief['raise'] {
    const sizes = new Map(removed(limits));
    const target = this.least.peak(sizes).lo;
    return limits.map((limit) => {
      const most = ample.get(limit) ?? Infinity;
      if (most === Infinity) return { limit };
      let enough = leastEnough(
        { tooFew: 0, enough: most, likely: target },
        (size) => this.least.peak(sizes.set(limit, size)).lo >= target,
        () => this.effort.isSpent,
      );
      if (enough === this.problem.droppedSizes.get(limit)) enough++;
      sizes.set(limit, enough);
      return { limit, to: enough };
    });
  }
}

function removed(limits: readonly LimitName[]): Raised {
  return new Map(limits.map((limit) => [limit, Infinity]));
}

export function orInfinity(count: number): number {
  return count >= countless ? Infinity : count;
}

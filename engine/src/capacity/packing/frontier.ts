import type { Budget } from '../../base/budget';
import { memoised, sum } from '../../base/collections';
import type { Counts } from './kinds';

/** What a set of tasks offers of each kind, and how the set was put together. */
export interface Offer<T> {
  readonly counts: Counts;
  /** Later offers are made of earlier ones. */
  readonly serial: number;
  readonly madeOf: readonly (readonly [offer: Offer<T>, times: number])[];
  readonly source?: T;
}

/** The offers that no other matches in every kind. Never empty. */
export type Frontier<T> = readonly Offer<T>[];

/** Combines frontiers. Counts are cut off at what could ever fit, which is what keeps frontiers small. */
export class Frontiers<T> {
  private serial = 0;

  constructor(
    private readonly most: Counts,
    private readonly budget: Budget,
  ) {}

  offer(counts: Counts, source: T): Offer<T> {
    this.budget.tick(counts.length);
    const clipped = this.most.map((most, kind) => Math.min(most, counts[kind] ?? 0));
    return { counts: clipped, serial: this.serial++, madeOf: [], source };
  }

  one(offers: readonly Offer<T>[]): Frontier<T> {
    if (offers.length === 0) return [this.merged([])];
    const distinct = new Map(offers.map((offer) => [offer.counts.join(), { offer, total: sum(offer.counts) }]));
    const kept: Offer<T>[] = [];
    for (const { offer } of [...distinct.values()].sort((a, b) => b.total - a.total)) {
      this.budget.tick(1 + (kept.length >> 2));
      const isMatched = kept.some(({ counts }) => offer.counts.every((count, kind) => count <= (counts[kind] ?? 0)));
      if (!isMatched) kept.push(offer);
    }
    return kept;
  }

  all(frontiers: readonly Frontier<T>[]): Frontier<T> {
    const fixed = frontiers.filter(({ length }) => length === 1).flat();
    let result: Frontier<T> = [this.merged(fixed.map((offer) => [offer, 1]))];
    // Lanes that a loop made offer the same, so many of them together usually have enough of everything.
    const alike = new Map<string, Frontier<T>[]>();
    for (const frontier of frontiers) {
      if (frontier.length > 1) memoised(alike, frontier.map(({ counts }) => counts).join(';'), () => []).push(frontier);
    }
    for (const lanes of alike.values()) {
      const plenty = this.plentyAmong(lanes);
      for (const frontier of plenty ? [[plenty]] : lanes) result = this.add(result, frontier);
    }
    return result;
  }

  times(frontier: Frontier<T>, copies: number): Frontier<T> {
    if (frontier.length === 1) return frontier.map((offer) => this.merged([[offer, copies]]));
    const quotas = this.quotasOf(frontier);
    if (sum(quotas.values()) <= copies) return [this.merged([...quotas])];
    if (copies === 1) return frontier;
    const half = this.times(frontier, Math.floor(copies / 2));
    const doubled = this.add(half, half);
    return copies % 2 === 1 ? this.add(doubled, frontier) : doubled;
  }

  /** How often to take each offer so as to have all that can fit of every kind. */
  private quotasOf(frontier: Frontier<T>): Map<Offer<T>, number> {
    const quotas = new Map<Offer<T>, number>();
    for (const [kind, most] of this.most.entries()) {
      const countIn = ({ counts }: Offer<T>): number => counts[kind] ?? 0;
      const richest = frontier.reduce((best, offer) => (countIn(offer) > countIn(best) ? offer : best));
      if (countIn(richest) === 0) continue;
      quotas.set(richest, Math.max(quotas.get(richest) ?? 0, Math.ceil(most / countIn(richest))));
    }
    return quotas;
  }

  private plentyAmong(lanes: readonly Frontier<T>[]): Offer<T> | undefined {
    const [first = []] = lanes;
    const quotas = this.quotasOf(first);
    if (sum(quotas.values()) > lanes.length) return undefined;
    const positions = [...quotas].flatMap(([offer, quota]) => new Array<number>(quota).fill(first.indexOf(offer)));
    const offers = positions.flatMap((position, lane) => lanes[lane]?.[position] ?? []);
    return this.merged(offers.map((offer) => [offer, 1]));
  }

  private add(a: Frontier<T>, b: Frontier<T>): Frontier<T> {
    const pair = (first: Offer<T>, second: Offer<T>): Offer<T> =>
      this.merged([first, second].map((offer) => [offer, 1]));
    return this.one(a.flatMap((first) => b.map((second) => pair(first, second))));
  }

  private merged(madeOf: Offer<T>['madeOf']): Offer<T> {
    this.budget.tick(madeOf.length * this.most.length);
    const totalOf = (kind: number): number =>
      madeOf.reduce((total, [{ counts }, times]) => total + (counts[kind] ?? 0) * times, 0);
    return { counts: this.most.map((most, kind) => Math.min(most, totalOf(kind))), serial: this.serial++, madeOf };
  }
}

/** The sources that went into an offer, and how many times each. */
export function sourcesOf<T>(offer: Offer<T>): [source: T, times: number][] {
  const reached = new Set([offer]);
  for (const { madeOf } of reached) for (const [part] of madeOf) reached.add(part);
  const uses = new Map([[offer, 1]]);
  const sources: [T, number][] = [];
  for (const whole of [...reached].sort((a, b) => b.serial - a.serial)) {
    const times = uses.get(whole) ?? 0;
    if (whole.source !== undefined) sources.push([whole.source, times]);
    for (const [part, each] of whole.madeOf) uses.set(part, (uses.get(part) ?? 0) + times * each);
  }
  return sources.reverse();
}

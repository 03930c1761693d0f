import type { LimitName } from '../model/capacity';
import type { Stint } from './simulator';

export interface Interval {
  readonly start: number;
  readonly end: number;
  /** How much it counts for; 1 when absent. */
  readonly weight?: number;
}

export interface Level {
  readonly from: number;
  readonly level: number;
}

/** How many of the intervals are open, from each moment at which that changes. It ends at 0. */
export function levelsOf(intervals: Iterable<Interval>): Level[] {
  const changes = new Map<number, number>();
  for (const { start, end, weight = 1 } of intervals) {
    changes.set(start, (changes.get(start) ?? 0) + weight);
    changes.set(end, (changes.get(end) ?? 0) - weight);
  }
  let level = 0;
  return [...changes]
    .filter(([, change]) => change !== 0)
    .sort(([a], [b]) => a - b)
    .map(([from, change]) => ({ from, level: (level += change) }));
}

/** The first moment at which the most are open. */
export function highestOf(levels: readonly Level[]): Level | undefined {
  return levels.reduce<Level | undefined>((best, next) => (next.level > (best?.level ?? 0) ? next : best), undefined);
}

export function runningLevelsOf(stints: readonly Stint[]): Level[] {
  return levelsOf(stints.filter(({ holdsSlot }) => holdsSlot));
}

export function peakOf(stints: readonly Stint[]): number {
  return highestOf(runningLevelsOf(stints))?.level ?? 0;
}

/** A task's waits, laid end to end before its start. Where two limits took turns, each has its total in one piece. */
export function waitIntervals({ start, waits }: Pick<Stint, 'start' | 'waits'>): (Interval & { limit: LimitName })[] {
  let from = waits.reduce((time, { length }) => time - length, start);
  return waits.map(({ limit, length }) => ({ limit, start: from, end: (from += length) }));
}

import { countValuesAtMost } from '../base/ascending';
import type { ConcurrencyCounter, ConcurrencyLevels } from './concurrency';

export interface TimeInterval {
  readonly start: number;
  readonly end: number;
}

/** Intervals in order, none of which overlaps another. */
interface DisjointIntervals {
  readonly starts: readonly number[];
  readonly ends: readonly number[];
}

/** How many slots of one limit were in use over time. Each question takes one binary search. */
export class SlotUsageTimeline {
  private readonly inUse: ConcurrencyLevels;
  private readonly intervalsAbove = new Map<number, DisjointIntervals>();
  private slotTimeBeforeStep: number[] | undefined;
  private takings: ConcurrencyLevels | undefined;

  constructor(private readonly holds: ConcurrencyCounter) {
    this.inUse = holds.toLevels();
  }

  /** The first interval that ends after `time` in which more than `level` slots were in use. */
  nextIntervalAbove(level: number, time: number): TimeInterval | undefined {
    let intervals = this.intervalsAbove.get(level);
    if (!intervals) this.intervalsAbove.set(level, (intervals = this.findIntervalsAbove(level)));
    const index = countValuesAtMost(intervals.ends, time);
    if (index === intervals.ends.length) return undefined;
    return { start: intervals.starts[index] as number, end: intervals.ends[index] as number };
  }

  /** The slots in use, integrated over the interval. */
  slotTimeWithin({ start, end }: TimeInterval): number {
    return this.slotTimeUntil(end) - this.slotTimeUntil(start);
  }

  /** The slots that would be in use if every hold that overlaps the interval were held at once. */
  slotsTakenWithin({ start, end }: TimeInterval): number {
    const takings = (this.takings ??= this.holds.toLevelsIfNoneEnded());
    const upToEnd = countValuesAtMost(takings.times, end);
    const takenBeforeEnd = levelAfter(
      takings,
      upToEnd > 0 && takings.times[upToEnd - 1] === end ? upToEnd - 1 : upToEnd,
    );
    return levelAt(this.inUse, start) + takenBeforeEnd - levelAt(takings, start);
  }

  private findIntervalsAbove(level: number): DisjointIntervals {
    const { times, levels } = this.inUse;
    const starts = level < 0 ? [-Infinity] : [];
    const ends: number[] = [];
    times.forEach((time, step) => {
      const isAbove = (levels[step] as number) > level;
      if (isAbove && starts.length === ends.length) starts.push(time);
      else if (!isAbove && starts.length > ends.length) ends.push(time);
    });
    if (starts.length > ends.length) ends.push(Infinity);
    return { starts, ends };
  }

  private slotTimeUntil(time: number): number {
    const { times, levels } = this.inUse;
    const step = countValuesAtMost(times, time) - 1;
    if (step < 0) return 0;
    const before = (this.slotTimeBeforeStep ??= this.sumSlotTimeBeforeEachStep())[step] as number;
    return before + (levels[step] as number) * (time - (times[step] as number));
  }

  private sumSlotTimeBeforeEachStep(): number[] {
    const { times, levels } = this.inUse;
    let total = 0;
    return times.map((time, step) =>
      step === 0 ? 0 : (total += (levels[step - 1] as number) * (time - (times[step - 1] as number))),
    );
  }
}

function levelAt(steps: ConcurrencyLevels, time: number): number {
  return levelAfter(steps, countValuesAtMost(steps.times, time));
}

function levelAfter({ levels }: ConcurrencyLevels, steps: number): number {
  return steps === 0 ? 0 : (levels[steps - 1] as number);
}

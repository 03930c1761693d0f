import type { ChartedTaskInstance } from './history';

export interface WeightedInterval {
  readonly start: number;
  readonly end: number;
  /** How much the interval adds to the concurrency. Defaults to 1. */
  readonly weight?: number;
}

export interface ConcurrencyStep {
  readonly from: number;
  readonly level: number;
}

/** `ConcurrencyStep`s without an object for each. */
export interface ConcurrencyLevels {
  readonly times: readonly number[];
  readonly levels: readonly number[];
}

/** Collects intervals, and gives the total weight of the open ones as a step function of time. */
export class ConcurrencyCounter {
  private readonly starts = new WeightedTimes();
  private readonly ends = new WeightedTimes();

  add(start: number, end: number, weight = 1): void {
    this.starts.add(start, weight);
    this.ends.add(end, weight);
  }

  /** The last step is 0. */
  toSteps(): ConcurrencyStep[] {
    const { times, levels } = this.toLevels();
    return times.map((from, step) => ({ from, level: levels[step] as number }));
  }

  toLevels(): ConcurrencyLevels {
    return sumChanges(this.starts, this.ends);
  }

  toLevelsIfNoneEnded(): ConcurrencyLevels {
    return sumChanges(this.starts, new WeightedTimes());
  }
}

/** Times sort far faster alone than in pairs with their weights, and nearly every weight is 1. */
class WeightedTimes {
  private readonly times: number[] = [];
  private latest = -Infinity;
  private isAscending = true;
  private weightsBeyondOne: Map<number, number> | undefined;

  add(time: number, weight: number): void {
    this.times.push(time);
    if (time < this.latest) this.isAscending = false;
    else this.latest = time;
    if (weight !== 1) (this.weightsBeyondOne ??= new Map()).set(time, this.weightBeyondOneAt(time) + weight - 1);
  }

  weightBeyondOneAt(time: number): number {
    return this.weightsBeyondOne?.get(time) ?? 0;
  }

  sorted(): Float64Array {
    const times = new Float64Array(this.times);
    return this.isAscending ? times : times.sort();
  }
}

function sumChanges(rises: WeightedTimes, falls: WeightedTimes): ConcurrencyLevels {
  const [starts, ends] = [rises.sorted(), falls.sorted()];
  const [times, levels]: [number[], number[]] = [[], []];
  for (let started = 0, ended = 0, level = 0; started < starts.length || ended < ends.length;) {
    const time = Math.min(starts[started] ?? Infinity, ends[ended] ?? Infinity);
    // Such a time equals no other, so the loop would never get past it.
    if (Number.isNaN(time)) throw new Error('An interval has a time that is not a number.');
    let change = rises.weightBeyondOneAt(time) - falls.weightBeyondOneAt(time);
    for (; starts[started] === time; started++) change++;
    for (; ends[ended] === time; ended++) change--;
    if (change === 0) continue;
    times.push(time);
    levels.push((level += change));
  }
  return { times, levels };
}

/** The total weight of the open intervals as a step function of time. The last step is 0. */
export function concurrencyOverTime(intervals: Iterable<WeightedInterval>): ConcurrencyStep[] {
  const counter = new ConcurrencyCounter();
  for (const { start, end, weight } of intervals) counter.add(start, end, weight);
  return counter.toSteps();
}

/** The earliest step that has the highest concurrency. */
export function highestConcurrencyStep(levels: readonly ConcurrencyStep[]): ConcurrencyStep | undefined {
  return levels.reduce<ConcurrencyStep | undefined>(
    (best, next) => (next.level > (best?.level ?? 0) ? next : best),
    undefined,
  );
}

export function runningTasksOverTime(stints: readonly ChartedTaskInstance[]): ConcurrencyStep[] {
  return concurrencyOverTime(stints.filter(({ holdsSlot }) => holdsSlot));
}

export function peakRunningTasks(stints: readonly ChartedTaskInstance[]): number {
  return highestConcurrencyStep(runningTasksOverTime(stints))?.level ?? 0;
}

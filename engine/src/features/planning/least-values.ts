// Searches for small whole numbers that meet a goal. More slots can make a task later, so bisection is only the start.
import { sum } from '../../base/collections';
import { findSmallestSufficientSize } from '../../capacity';

export interface ValueRange {
  readonly least: number;
  /** Enough, with every other value at its `most` too. */
  readonly most: number;
}

export interface ValueSearch {
  /** Asked about the same values more than once, so it should remember its answers. */
  readonly isEnough: (values: readonly number[]) => boolean;
  readonly canAfford: (trials: number) => boolean;
  /** Ends the bisection too, at values that are enough. */
  readonly shouldStop?: () => boolean;
}

export interface LeastValues {
  readonly values: readonly number[];
  /** Every smaller value of each was tried, the others staying as they are. */
  readonly isExhaustive: boolean;
}

/** The first value is made as small as it can be, then the second, and so on. */
export function findLeastValues(ranges: readonly ValueRange[], search: ValueSearch): LeastValues {
  const bisect = (values: readonly number[], index: number): number => {
    const [least = 0, enough = 0] = [ranges[index]?.least, values[index]];
    if (search.shouldStop?.()) return enough;
    const isEnough = (value: number): boolean => search.isEnough(values.with(index, value));
    // After the first round a value seldom falls further, which one trial shows.
    const likely = enough === ranges[index]?.most ? 0 : enough;
    return isEnough(least)
      ? least
      : findSmallestSufficientSize({ tooFew: least, enough, likely }, isEnough, search.shouldStop);
  };
  const bisected = lowerUntilStable(lowerEachFromMost(ranges, search, bisect), bisect);
  if (search.shouldStop?.()) return { values: bisected, isExhaustive: false };
  const earlier = ranges.reduce(
    (before, { least, most }, index) => before * (most - least + 1) + (bisected[index] ?? least) - least,
    0,
  );
  if (!search.canAfford(earlier)) return tryEverySmallerValue(bisected, ranges, search);
  for (const values of combinationsInOrder(ranges)) if (search.isEnough(values)) return { values, isExhaustive: true };
  return { values: bisected, isExhaustive: true };
}

/**
 * Of many limits most need no change, so the more in a row are enough at their least, the more are tried at
 * once. A batch that fails is halved.
 */
function lowerEachFromMost(
  ranges: readonly ValueRange[],
  { isEnough, shouldStop }: ValueSearch,
  lowest: (values: readonly number[], index: number) => number,
): readonly number[] {
  let values = ranges.map(({ most }) => most);
  const open = [...ranges.entries()].filter(([, { least, most }]) => least < most);
  for (let done = 0, inARow = 0; done < open.length;) {
    const batch = open.slice(done, done + (inARow >> 1));
    if (batch.length < 2 || shouldStop?.()) {
      const [index, { least }] = open[done++] as [number, ValueRange];
      values = values.with(index, lowest(values, index));
      inARow = values[index] === least ? inARow + 1 : 0;
      continue;
    }
    const lowered = batch.reduce((some, [index, { least }]) => some.with(index, least), values);
    if (isEnough(lowered)) [values, done, inARow] = [lowered, done + batch.length, inARow + batch.length];
    else inARow = batch.length;
  }
  return values;
}

/** Lowers one value at a time, for as long as any lower one is enough. */
export function tryEverySmallerValue(
  start: readonly number[],
  ranges: readonly Pick<ValueRange, 'least'>[],
  { isEnough, canAfford }: ValueSearch,
): LeastValues {
  if (!canAfford(sum(start) - sum(ranges.map(({ least }) => least)))) return { values: start, isExhaustive: false };
  const values = lowerUntilStable(start, (current, index) => {
    let value = ranges[index]?.least ?? 0;
    while (value < (current[index] ?? 0) && !isEnough(current.with(index, value))) value++;
    return value;
  });
  return { values, isExhaustive: true };
}

function lowerUntilStable(
  start: readonly number[],
  lowest: (values: readonly number[], index: number) => number,
): readonly number[] {
  const values = start.reduce<readonly number[]>(
    (current, _, index) => current.with(index, lowest(current, index)),
    start,
  );
  return sum(values) < sum(start) ? lowerUntilStable(values, lowest) : values;
}

function* combinationsInOrder([first, ...rest]: readonly ValueRange[]): Generator<number[]> {
  if (!first) yield [];
  else
    for (let value = first.least; value <= first.most; value++)
      for (const others of combinationsInOrder(rest)) yield [value, ...others];
}

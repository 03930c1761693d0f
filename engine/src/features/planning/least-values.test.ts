import { expect, test } from 'vitest';
import { findLeastValues } from './least-values';

test('a search that is stopped keeps values that are enough, and says that smaller ones may be', () => {
  let trials = 0;
  const search = { isEnough: ([a, b]) => (trials++, a >= 10 && b >= 10), canAfford: () => false };
  const range = { least: 1, most: 1000 };
  expect(findLeastValues([range, range], { ...search, shouldStop: () => trials >= 3 })).toEqual({
    values: [250, 1000],
    isExhaustive: false,
  });
  expect(findLeastValues([range, range], search).values).toEqual([10, 10]);
});

test('finds the few values of many that must rise in fewer trials than there are values', () => {
  const needed = Array.from({ length: 200 }, (_, index) => (index === 70 || index === 71 ? 6 : 1));
  const tried = new Set();
  const isEnough = (values) => (tried.add(values.join()), values.every((value, index) => value >= needed[index]));
  const ranges = needed.map(() => ({ least: 1, most: 9 }));
  expect(findLeastValues(ranges, { isEnough, canAfford: () => false }).values).toEqual(needed);
  expect(tried.size).toBeLessThan(70);
});

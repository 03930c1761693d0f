import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sum } from '../base/collections';
import { concurrencyOverTime } from '.';

test('has a step wherever the weight of the open intervals changes, and nowhere else', () => {
  const interval = fc
    .tuple(fc.nat(12), fc.constantFrom(0, 1, 2, 5, Infinity), fc.nat(3))
    .map(([start, length, weight]) => ({ start, end: start + length, weight }));
  const property = fc.property(fc.array(interval), (intervals) => {
    const expected = [...Array.from({ length: 18 }, (_, time) => time), Infinity]
      .map((from) => ({
        from,
        level: sum(intervals.map(({ start, end, weight }) => (start <= from && from < end ? weight : 0))),
      }))
      .filter(({ level }, index, all) => level !== (all[index - 1]?.level ?? 0));
    expect(concurrencyOverTime(intervals)).toEqual(expected);
  });
  fc.assert(property, { seed: 1 });
});

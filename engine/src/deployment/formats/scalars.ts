/** Text as Airflow turns it into numbers and flags. */
import { sum } from '../../base/collections';
import { assumed, type Fact, type Gap, mapFact, placeOf, unknown, valueOf } from '../../base/fact';
import { startOfFile } from '../../base/span';
import { code } from '../../base/text';

/** Python's `int`. */
export function toInteger(text: string): number | undefined {
  return /^[+-]?\d+(_\d+)*$/.test(text.trim()) ? Number(text.trim().replaceAll('_', '')) + 0 : undefined;
}

/** `AirflowConfigParser.getboolean`, the only getter that drops a comment. */
export function toBoolean(text: string): boolean | undefined {
  const word = text.split('#', 1)[0]?.trim().toLowerCase() ?? '';
  return ['t', 'true', '1'].includes(word) ? true : ['f', 'false', '0'].includes(word) ? false : undefined;
}

/** The first number of `max,min`. */
export function toAutoscaleMaximum(text: string): number | undefined {
  const numbers = text.split(',').map(toInteger);
  return numbers.length <= 2 && !numbers.includes(undefined) ? numbers[0] : undefined;
}

/** Converts a fact. A value that does not convert leaves it unknown, and its own finding says why. */
export function converted<T>(
  fact: Fact<string>,
  convert: (text: string) => T | undefined,
  label: string,
  affects: Gap['affects'] = 'size',
): Fact<T> {
  if (fact.kind === 'unknown') return unknown({ ...fact.gap, affects });
  const value = convert(fact.value);
  if (value !== undefined) return { ...fact, value };
  const reason = `The value of ${code(label)} is not one that Airflow accepts.`;
  return unknown({ affects, reason, at: placeOf(fact) ?? startOfFile('') });
}

/** -1 means no limit, and any other negative size leaves no room (`Pool.slots_stats`). */
export function toSize(slots: number): number {
  return slots === -1 ? Infinity : Math.max(0, slots);
}

export function poolSize(slots: Fact<string>): Fact<number> {
  return mapFact(converted(slots, toInteger, 'slots'), toSize);
}

export const deferredNotIncluded = assumed(false);

/** Several counts as one, which stands where the first is written. */
export function total(counts: readonly Fact<string>[]): Fact<string> | undefined {
  const first = counts.find(({ kind }) => kind === 'unknown') ?? counts[0];
  if (!first || first.kind === 'unknown' || counts.length === 1) return first;
  return { ...first, value: String(sum(counts.map((count) => toInteger(valueOf(count) ?? '') ?? NaN))) };
}

import { assumed, declared, type Fact, type Unknown, unknown } from '../../base/fact';
import type { Span } from '../../base/span';

/** Text whose quotes and escapes are already removed, and where it is written. */
export interface Written {
  readonly text: string;
  readonly at: Span;
}

/** Where a part of the text is written; all of it when escapes keep us from telling. */
export function partAt({ text, at }: Written, start: number, end: number): Span {
  return at.end - at.start === text.length ? { file: at.file, start: at.start + start, end: at.start + end } : at;
}

export function unknownValue(reason: string, at: Span): Unknown {
  return unknown({ affects: 'size', reason, at });
}

export function templatedValue(at: Span): Unknown {
  return unknownValue('The value is filled in by a template.', at);
}

/** The fact as it arrives at `place`. */
export function passedThrough<T>(fact: Fact<T>, place: Span, shadows: readonly Span[] = []): Fact<T> {
  return fact.kind === 'declared'
    ? declared(fact.value, fact.at, [...fact.via, place], [...fact.shadows, ...shadows])
    : fact;
}

/** The first fact, noting that it beats the others. */
export function strongest<T>(facts: readonly Fact<T>[]): Fact<T> | undefined {
  const [first, ...rest] = facts;
  if (first?.kind !== 'declared') return first;
  const beaten = rest.flatMap((fact) => (fact.kind === 'declared' ? [fact.at, ...fact.shadows] : []));
  const isElsewhere = (span: Span): boolean => span.file !== first.at.file || span.start !== first.at.start;
  return { ...first, shadows: [...first.shadows, ...beaten.filter(isElsewhere)] };
}

/** No setting is this long; the bound keeps values that double one another from growing without end. */
const maxJoinedLength = 65_536;

/** Parts joined into one text, which is only as certain as the least certain part. */
export function joined(parts: readonly Fact<string>[], at: Span): Fact<string> {
  let text = '';
  for (const part of parts) {
    if (part.kind === 'unknown') return part;
    text += part.value;
    if (text.length > maxJoinedLength) return unknownValue('The value is too long to read.', at);
  }
  const guess = parts.find((part) => part.kind === 'assumed');
  return guess ? assumed(text, guess.because, at) : declared(text, at);
}

/** A size that a managed platform chooses, which is left out of the answer rather than making it a range. */
export function platformsChoice(reason: string, at: Span): Unknown {
  return unknown({ affects: 'size', reason, at, isLeftOut: true });
}

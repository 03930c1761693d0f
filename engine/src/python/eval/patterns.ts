import type { MatchCase, NodeOf, Pattern } from '../syntax';
import { unwrap } from './classes';
import { compareValues, truthOf } from './comparison';
import { Dict, List, Sequence } from './containers';
import { evaluate } from './expressions';
import type { Frame } from './frame';
import { giveUp, known, type Traced, Unknown, type Value } from './values';

/** Whether the case applies, binding its names if it may. */
export function matches(frame: Frame, { pattern, guard }: MatchCase, subject: Traced): Value {
  try {
    return fits(frame, pattern, subject) && (guard ? evaluate(frame, guard).value : true);
  } catch (thrown) {
    const doubt = frame.py.unknownBehind(thrown);
    for (const name of capturesOf(pattern)) frame.set(name, { value: frame.py.derive(doubt) });
    const isPlainTest = !guard && (pattern.kind === 'MatchValue' || pattern.kind === 'MatchSingleton');
    return isPlainTest ? doubt : frame.py.derive(doubt);
  }
}

function fits(frame: Frame, pattern: Pattern, subject: Traced): boolean {
  switch (pattern.kind) {
    case 'MatchValue':
      return holds(frame, '==', subject.value, evaluate(frame, pattern.value).value);
    case 'MatchSingleton':
      return holds(frame, 'is', subject.value, pattern.value);
    case 'MatchOr':
      return pattern.patterns.some((option) => fits(frame, option, subject));
    case 'MatchAs':
    case 'MatchStar':
      if (pattern.kind === 'MatchAs' && pattern.pattern && !fits(frame, pattern.pattern, subject)) return false;
      if (pattern.name !== undefined) frame.set(pattern.name, subject);
      return true;
    case 'MatchSequence':
      return fitsSequence(frame, pattern.patterns, known(unwrap(subject.value)));
    case 'MatchMapping':
      return fitsMapping(frame, pattern, known(unwrap(subject.value)));
    case 'MatchClass':
      return fitsClass(frame, pattern, subject);
  }
}

function holds({ py }: Frame, operator: '==' | 'is', left: Value, right: Value): boolean {
  const truth = truthOf(py, compareValues(py, operator, left, right));
  return truth instanceof Unknown ? giveUp(truth) : truth;
}

function fitsSequence(frame: Frame, patterns: readonly Pattern[], subject: Value): boolean {
  if (!(subject instanceof Sequence)) return false;
  const items = frame.py.items(subject);
  const star = patterns.findIndex(({ kind }) => kind === 'MatchStar');
  if (star < 0 ? items.length !== patterns.length : items.length < patterns.length - 1) return false;
  if (star >= 0) items.splice(star, 0, { value: new List(items.splice(star, items.length - patterns.length + 1)) });
  return patterns.every((pattern, i) => fits(frame, pattern, items[i] ?? { value: null }));
}

function fitsMapping(frame: Frame, { entries, rest }: NodeOf<'MatchMapping'>, subject: Value): boolean {
  if (!(subject instanceof Dict)) return false;
  const others = new Dict();
  others.restore(subject.save());
  for (const { key, pattern } of entries) {
    const entry = subject.lookUp(evaluate(frame, key).value);
    if (!entry || !fits(frame, pattern, entry)) return false;
    others.delete(entry.key);
  }
  if (rest !== undefined) frame.set(rest, { value: others });
  return true;
}

function fitsClass(frame: Frame, { cls, patterns, keywords }: NodeOf<'MatchClass'>, subject: Traced): boolean {
  const { py } = frame;
  const type = evaluate(frame, cls).value;
  if (!py.isInstance(subject.value, type)) return false;
  const fitsAttribute = (name: Value, pattern: Pattern): boolean => {
    const attribute = typeof name === 'string' ? py.findAttribute(subject.value, name) : subject;
    return attribute !== undefined && fits(frame, pattern, attribute);
  };
  const declared = py.typeOf(subject.value).lookUp('__match_args__');
  const names = declared ? py.values(declared.value) : [];
  return (
    patterns.every((pattern, i) => fitsAttribute(names[i] ?? null, pattern)) &&
    keywords.every(({ name, pattern }) => fitsAttribute(name, pattern))
  );
}

function capturesOf(pattern: Pattern): string[] {
  switch (pattern.kind) {
    case 'MatchAs':
      return [pattern.name ?? [], pattern.pattern ? capturesOf(pattern.pattern) : []].flat();
    case 'MatchStar':
      return [pattern.name ?? []].flat();
    case 'MatchOr':
    case 'MatchSequence':
      return pattern.patterns.flatMap(capturesOf);
    case 'MatchMapping':
      return [pattern.rest ?? [], pattern.entries.flatMap((entry) => capturesOf(entry.pattern))].flat();
    case 'MatchClass':
      return [...pattern.patterns, ...pattern.keywords.map((keyword) => keyword.pattern)].flatMap(capturesOf);
    default:
      return [];
  }
}

import { declared, type Fact } from '../../base/fact';
import { code } from '../../base/text';
import { joined, partAt, passedThrough, unknownValue, type Written } from './text';

/** `undefined` for a variable that no file sets. */
export type Lookup = (name: string) => Fact<string> | undefined;

const maxNesting = 16;

/**
 * Substitutes `$A`, `${A}`, `${A:-default}`, `${A:+other}` and `${A:?message}` as Compose, Docker and shells do.
 * A variable that no file sets may come from the user's shell, so without a default it is unknown.
 * A command is never run: its result is unknown.
 */
export function expand(written: Written, lookup: Lookup, nesting = 0): Fact<string> {
  const { text, at } = written;
  if (!text.includes('$')) return declared(text, at);
  const parts: Fact<string>[] = [];
  const reference = /\$(?:\$|\(|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(:?[-+?=])?)/g;
  let copied = 0;
  for (let match = reference.exec(text); match; match = reference.exec(text)) {
    const [opening, bare, braced, operator] = match;
    if (match.index > copied) parts.push(declared(text.slice(copied, match.index), at));
    const inside = reference.lastIndex;
    const closing = braced === undefined ? inside : closingBrace(text, inside);
    const name = bare ?? braced;
    if (opening === '$$') parts.push(declared('$', at));
    else if (name === undefined || closing < 0 || (!operator && closing > inside) || nesting > maxNesting) {
      return unknownValue('The value is worked out when the deployment starts.', at);
    } else {
      const argument = { text: text.slice(inside, closing), at: partAt(written, inside, closing) };
      const fact = substitute(name, operator, argument, lookup, nesting);
      parts.push(fact ?? unknownValue(`The value comes from ${code(name)}, which no file sets.`, at));
    }
    copied = reference.lastIndex = braced === undefined ? inside : closing + 1;
  }
  if (copied < text.length) parts.push(declared(text.slice(copied), at));
  const [only] = parts;
  return only && parts.length === 1 ? passedThrough(only, at) : joined(parts, at);
}

function substitute(
  name: string,
  operator: string | undefined,
  argument: Written,
  lookup: Lookup,
  nesting: number,
): Fact<string> | undefined {
  const value = lookup(name);
  if (operator === undefined || operator.endsWith('?') || value?.kind === 'unknown') return value;
  const isSet = value !== undefined && !(operator.startsWith(':') && value.value === '');
  if (operator.endsWith('+')) return isSet ? expand(argument, lookup, nesting + 1) : declared('', argument.at);
  if (!isSet) return expand(argument, lookup, nesting + 1);
  return value.kind === 'declared' ? { ...value, shadows: [...value.shadows, argument.at] } : value;
}

function closingBrace(text: string, from: number): number {
  let depth = 1;
  for (let index = from; index < text.length; index++) {
    if (text[index] === '{') depth++;
    else if (text[index] === '}' && --depth === 0) return index;
  }
  return -1;
}

import { declared, type Fact } from '../../base/fact';
import type { ConfigProblem } from '../../model/written-setting';
import type { Variable } from '../deployment';
import type { Source } from '../workspace';
import { expand, type Lookup } from './expand';
import { unknownValue } from './text';

export interface EnvFile {
  /** The last line first, as it wins. */
  readonly variables: readonly Variable[];
  readonly problems: readonly ConfigProblem[];
}

const escapes = new Map([
  ['n', '\n'],
  ['r', '\r'],
  ['t', '\t'],
  ['$', '$$'],
  ['"', '"'],
  ['\\', '\\'],
]);

/** Reads an env file by Compose's rules. `outer` gives the variables that beat the file's own in a `${}`. */
export function readEnvFile({ file, text }: Source, outer: Lookup = () => undefined): EnvFile {
  const variables: Variable[] = [];
  const problems: ConfigProblem[] = [];
  const earlier = new Map<string, Fact<string>>();
  const lookup: Lookup = (name) => outer(name) ?? earlier.get(name);
  const assignment = /^([^\S\r\n]*(?:export[ \t]+)?)([\w.-]+)[ \t]*[=:][ \t]*([^\r\n]*)/gm;
  for (let match = assignment.exec(text); match; match = assignment.exec(text)) {
    const [, lead = '', name = '', rest = ''] = match;
    const nameAt = { file, start: match.index + lead.length, end: match.index + lead.length + name.length };
    const quote = /^["']/.exec(rest)?.[0];
    const start = assignment.lastIndex - rest.length + (quote ? 1 : 0);
    const end = quote ? closingQuote(text, start, quote) : start + withoutComment(rest, text[start - 1]).length;
    const valueAt = { file, start, end: end ?? assignment.lastIndex };
    const raw = text.slice(start, valueAt.end);
    let value: Fact<string>;
    if (end === undefined) {
      problems.push({ kind: 'invalid', message: 'The quote that opens this value is never closed.', at: nameAt });
      value = unknownValue('The quote that opens the value is never closed.', valueAt);
    } else if (quote === "'") value = declared(raw, valueAt);
    else value = expand({ text: quote ? unescaped(raw) : raw, at: valueAt }, lookup);
    assignment.lastIndex = Math.max(assignment.lastIndex, valueAt.end);
    earlier.set(name, value);
    variables.push({ name, nameAt, value, valueAt });
  }
  return { variables: variables.reverse(), problems };
}

/** A `#` starts a comment only after white space. */
function withoutComment(rest: string, before: string | undefined): string {
  const comment = `${before ?? ''}${rest}`.search(/[ \t]#/);
  return (comment < 0 ? rest : rest.slice(0, comment)).trimEnd();
}

function closingQuote(text: string, from: number, quote: string): number | undefined {
  for (let index = from; index < text.length; index++) {
    if (text[index] === quote) return index;
    if (text[index] === '\\') index++;
  }
  return undefined;
}

function unescaped(text: string): string {
  return text.replace(/\\(.)/g, (whole, character: string) => escapes.get(character) ?? whole);
}

export function lookupIn(variables: readonly Variable[]): Lookup {
  const values = new Map(variables.toReversed().map(({ name, value }) => [name, value]));
  return (name) => values.get(name);
}

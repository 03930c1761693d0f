import { declared, type Fact, valueOf } from '../../base/fact';
import type { Span } from '../../base/span';
import { expand, type Lookup } from './expand';
import { partAt, type Written } from './text';

export interface Word extends Written {
  readonly value: Fact<string>;
}

export type Command = readonly Word[];

const token =
  /\\\r?\n|#[^\n]*|(?<separator>[\n;&|()])|(?<word>(?:\$\([^()\n]*\)|\$\{[^{}\n]*\}|"(?:\\[^]|[^"\\])*"|'[^']*'|\\[^\r\n]|[^\s;&|()\\])+)/g;

/** Splits a script into simple commands, with those of `bash -c "…"` in place. Nothing is run. */
export function commandsOf(script: Written, lookup: Lookup): Command[] {
  const commands: Word[][] = [[]];
  for (const { groups, index } of script.text.matchAll(token)) {
    if (groups?.separator) commands.push([]);
    else if (groups?.word) commands.at(-1)?.push(wordOf(script, groups.word, index, lookup));
  }
  return commands.filter((words) => words.length > 0).flatMap((words) => withInnerScripts(words, lookup));
}

export function withInnerScripts(words: Command, lookup: Lookup): Command[] {
  const flag = words.findIndex(({ text }, i) => /^-\w*c$/.test(text) && /sh$/.test(words[i - 1]?.text ?? ''));
  const script = flag < 0 ? undefined : words[flag + 1];
  return script ? commandsOf(script, lookup) : [words];
}

function wordOf(script: Written, raw: string, index: number, lookup: Lookup): Word {
  const quote = /^(?:"[^"]*"|'[^']*')$/.test(raw) ? raw.charAt(0) : '';
  const text = quote ? raw.slice(1, -1) : raw.replace(/\\(.)|["']/g, '$1');
  const at = partAt(script, index + quote.length, index + raw.length - quote.length);
  return { text, at, value: quote === "'" ? declared(text, at) : expand({ text, at }, lookup) };
}

/** The word after substitution, or as it is written when that is unknown. */
export function spoken(word: Word | undefined): string {
  return word ? (valueOf(word.value) ?? word.text) : '';
}

/** The value of `-c 4`, `-c4`, `--concurrency 4` or `--concurrency=4`. The last one wins. */
export function flagValue(words: Command, short: string, long: string, lookup: Lookup): Fact<string> | undefined {
  const index = words.findLastIndex(({ text }) => text.startsWith(short) || text.split('=')[0] === long);
  const word = words[index];
  if (!word) return undefined;
  if (word.text === short || word.text === long) return words[index + 1]?.value;
  const start = word.text.startsWith(long) ? long.length + 1 : word.text.startsWith(`${short}=`) ? 3 : 2;
  const at: Span = partAt(word, start, word.text.length);
  return expand({ text: word.text.slice(start), at }, lookup);
}

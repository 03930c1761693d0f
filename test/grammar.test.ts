import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import oniguruma from 'vscode-oniguruma';
import textmate from 'vscode-textmate';

const read = (path) => readFileSync(new URL(`../${path}`, import.meta.url));
const [{ scopeName, path }] = JSON.parse(read('package.json').toString()).contributes.grammars;

await oniguruma.loadWASM(read('node_modules/vscode-oniguruma/release/onig.wasm'));
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => textmate.parseRawGrammar(read(path).toString(), path),
}).loadGrammar(scopeName);

/** Each piece of text that has a scope, as `text -> innermost scope`. */
function tokens(text) {
  let state = textmate.INITIAL;
  return text.split('\n').flatMap((line) => {
    const result = grammar.tokenizeLine(line, state);
    state = result.ruleStack;
    return result.tokens
      .map(({ startIndex, endIndex, scopes }) => [line.slice(startIndex, endIndex).trim(), scopes.at(-1)])
      .filter(([piece, scope]) => piece && !/^(source|punctuation|keyword)/.test(scope))
      .map(([piece, scope]) => `${piece} -> ${scope.replace('.airflow-cfg', '')}`);
  });
}

test('tells sections, keys, numbers, booleans and text apart', () => {
  expect(tokens('[core]\nparallelism = 32\nload_examples=False\nexecutor: LocalExecutor')).toEqual([
    'core -> entity.name.type.section',
    'parallelism -> variable.other.key',
    '32 -> constant.numeric',
    'load_examples -> variable.other.key',
    'False -> constant.language.boolean',
    'executor -> variable.other.key',
    'LocalExecutor -> string.unquoted',
  ]);
});

test('a comment takes a whole line; after a value it is part of the value, as Airflow reads it', () => {
  expect(tokens('# a = 1\nparallelism = 32 # slots\n; b')).toEqual([
    'a = 1 -> comment.line',
    'parallelism -> variable.other.key',
    '32 # slots -> string.unquoted',
    'b -> comment.line',
  ]);
});

test('a further indented line continues the value, even when it looks like a setting', () => {
  expect(tokens('a = 1\n\n  b = 2\nc = 3')).toEqual([
    'a -> variable.other.key',
    '1 -> constant.numeric',
    'b = 2 -> string.unquoted',
    'c -> variable.other.key',
    '3 -> constant.numeric',
  ]);
});

test('keys at the same indentation are separate, and a section ends an empty value', () => {
  expect(tokens('  a =\n  worker_autoscale = 16,12\n[celery]')).toEqual([
    'a -> variable.other.key',
    'worker_autoscale -> variable.other.key',
    '16,12 -> constant.numeric',
    'celery -> entity.name.type.section',
  ]);
});

test('the first separator ends the key, and variables and escapes stand out in a value', () => {
  expect(tokens('url = db://$HOST/x?a=%%')).toEqual([
    'url -> variable.other.key',
    'db:// -> string.unquoted',
    '$HOST -> variable.other.interpolation',
    '/x?a= -> string.unquoted',
    '%% -> constant.character.escape',
  ]);
});

import { expect, test } from 'vitest';
import { parsePython } from '../../engine/src/python/syntax';
import { grammars } from '../../engine/src/testing/grammars';
import { Choices, expand } from './choices';
import { compareTrees } from './compare-trees';
import { standardLibrarySources } from './cpython';
import { recentSnippets, validSnippets } from './snippets';
import { syntaxGrammar } from './syntax-grammar';

test.each([
  ['LF', '\n'],
  ['CRLF', '\r\n'],
  ['CR', '\r'],
])("each construct gives CPython's tree, with %s line endings", (_, ending) => {
  const { valid, differences } = compareTrees(validSnippets.map((snippet) => snippet.replaceAll('\n', ending)));
  expect(differences).toEqual([]);
  expect(valid).toBe(validSnippets.length);
});

test("recent syntax is accepted, and gives CPython's tree where this CPython knows it", () => {
  expect(recentSnippets.flatMap((snippet) => parsePython(grammars.python, '/a.py', snippet).errors)).toEqual([]);
  expect(compareTrees(recentSnippets).differences).toEqual([]);
});

test("generated programs give CPython's tree", () => {
  const choices = new Choices();
  const programs = Array.from({ length: 2500 }, (_, index) =>
    expand(syntaxGrammar, choices, '<statement>', 4 + (index % 7)),
  );
  const { valid, differences } = compareTrees(programs);
  expect(differences.slice(0, 10)).toEqual([]);
  expect(valid).toBeGreaterThan(programs.length * 0.75);
});

test('programs with a character missing are refused when CPython refuses them, nearly always', () => {
  const choices = new Choices();
  const programs = Array.from({ length: 2500 }, () => {
    const program = expand(syntaxGrammar, choices, '<statement>', 6);
    const at = choices.below(program.length);
    return program.slice(0, at) + program.slice(at + 1);
  });
  const { valid, differences, wronglyAccepted } = compareTrees(programs);
  expect(differences.slice(0, 10)).toEqual([]);
  expect(wronglyAccepted.length, wronglyAccepted.join('\n')).toBeLessThan((programs.length - valid) * 0.02);
});

test("the standard library gives CPython's trees", () => {
  const sources = standardLibrarySources();
  const { valid, differences } = compareTrees(sources);
  expect(differences).toEqual([]);
  expect(valid).toBeGreaterThan(100);
});

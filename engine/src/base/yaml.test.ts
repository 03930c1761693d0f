import { expect, test } from 'vitest';
import { parseYamlDocuments } from './yaml';

test.each([
  [`'{\n    "x": "it''s"\n  }'`, expect.stringMatching(/^\{ +"x": "it's" +\}$/)],
  ['"one\r\ntwo"', expect.stringMatching(/^one +two$/)],
  ['[\n"x]", # not ]\n  it\'s, {y: 1}\n]', ['x]', "it's", { y: 1 }]],
])('reads %j, whose later lines are not indented', (value, expected) => {
  const text = `a:\n  b: ${value}\n  c: ${value}\n  d: 4\n`;
  const [document] = parseYamlDocuments(text, {});
  expect([document.errors, document.toJS()]).toEqual([[], { a: { b: expected, c: expected, d: 4 } }]);
  expect(document.getIn(['a', 'd'], true).range[0]).toBe(text.lastIndexOf('4'));
});

test.each(['a:\n  b: "open\n  c: "x"\n', 'a: [1,\nb: 2\n', "a: 'x'\nb: c: d\n"])('refuses %j', (text) => {
  expect(parseYamlDocuments(text, {})[0].errors).not.toEqual([]);
});

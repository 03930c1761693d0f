import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ruleCatalogue } from '.';
import { reportsOf } from './testing/check';

const folder = new URL('../../../docs/rules/', import.meta.url);
const read = (page: string) => readFileSync(new URL(page, folder), 'utf8');

function sectionsOf(id: string) {
  const [, ...parts] = read(`${id}.md`).split(/^## (.+)\n/m);
  return new Map(parts.flatMap((heading, index) => (index % 2 ? [] : [[heading, parts[index + 1]] as const])));
}

/** A later section's file replaces an earlier one of the same name. */
function checkExample(...sections: (string | undefined)[]) {
  const text = sections.join('');
  const files = new Map([...text.matchAll(/^`(.+)`:\n\n```\w+\n([^]*?)^```/gm)].map(([, path, body]) => [path, body]));
  const fixture = [...files].map(([path, body]) => `#- ${path}\n${body}`).join('');
  return reportsOf(fixture, { airflowVersion: /^On Airflow (.+)\.$/m.exec(text)?.[1] });
}

test('there is a page for each rule and no other', () => {
  expect(readdirSync(folder).sort()).toEqual(['README.md', ...ruleCatalogue.map(({ id }) => `${id}.md`)].sort());
});

test('the index gives the severity and summary of each rule', () => {
  const rows = [...read('README.md').matchAll(/^\| \[(.+)\]\(\1\.md\) +\| (\w+) +\| (.+?) +\|$/gm)];
  expect(rows.map(([, id, severity, summary]) => ({ id, severity, summary }))).toEqual(ruleCatalogue);
});

describe.each(ruleCatalogue)('the page of $id', ({ id }) => {
  test('has the usual sections', () => {
    expect([...sectionsOf(id).keys()]).toEqual(['Why', 'Bad', 'Good', 'Fix']);
  });

  test('has a bad example that fires the rule', () => {
    expect(checkExample(sectionsOf(id).get('Bad')).map(({ rule }) => rule)).toContain(id);
  });

  test('has a good example that fires neither the rule nor any warning', () => {
    const reports = checkExample(sectionsOf(id).get('Bad'), sectionsOf(id).get('Good'));
    expect(reports.filter(({ rule, severity }) => rule === id || ['warning', 'error'].includes(severity))).toEqual([]);
  });
});

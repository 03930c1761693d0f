import { expect, test } from 'vitest';
import { applyTextEdits } from '../analysis/actions';
import { ruleCatalogue } from '.';
import { exampleOf, sectionsOf } from './testing/pages';
import { fixtureProject } from './testing/check';

const withFix = ruleCatalogue.filter(({ id }) => /^\s*(The|One) fix /.test(sectionsOf(id).get('Fix') ?? ''));

test.each(withFix)('each fix for the bad example of $id settles it and keeps the graph', ({ id }) => {
  const open = () => fixtureProject(...exampleOf(sectionsOf(id).get('Bad')));
  const graphOf = (project: ReturnType<typeof open>) =>
    project.explain({ runs: 1 }).dags.map((dag) => [dag.id, dag.tasks.map((task) => [task.id, task.downstream])]);
  const before = open();
  const [report] = before.check().filter(({ rule }) => rule === id);
  const fixes = before
    .actions(report.at)
    .filter(({ finding, edits }) => finding?.rule === id && !edits.some(({ text }) => text.includes('dagcap:')));
  expect(fixes).not.toEqual([]);

  for (const { edits, title } of fixes) {
    const after = open();
    for (const file of new Set(edits.map(({ at }) => at.file))) {
      const own = edits.filter(({ at }) => at.file === file);
      after.edit(file.replace('/project/', ''), applyTextEdits(after.texts.get(file) ?? '', own));
    }
    expect(
      after.check().filter(({ rule }) => rule === id),
      title,
    ).toEqual([]);
    expect(graphOf(after), title).toEqual(graphOf(before));
  }
});

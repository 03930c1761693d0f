import { expect, onTestFinished, test, vi } from 'vitest';
import { bindingLimit } from '../../rules/binding-limit';
import { root } from '../../testing/memory-files';
import { projectOf } from '../../testing/project';

const wide = (id: string) => `from airflow import DAG
from airflow.models import BaseOperator
with DAG("${id}", schedule=None):
    for i in range(100):
        BaseOperator(task_id=f"t{i}")
`;

test("a rule that throws costs only its file's findings, and its message is not shown", () => {
  const original = bindingLimit.checkDag;
  const spy = vi.spyOn(bindingLimit, 'checkDag').mockImplementation((deployed, input) => {
    if (deployed.dag.id === 'a') throw new TypeError('secret\n    at secret (x)');
    return original(deployed, input);
  });
  onTestFinished(() => spy.mockRestore());
  const reports = projectOf(`#- dags/a.py\n${wide('a')}#- dags/b.py\n${wide('b')}`).check();
  expect(reports).toMatchObject([
    { rule: 'unread-file', message: expect.stringContaining('TypeError'), at: { file: `${root}/dags/a.py` } },
    { rule: 'binding-limit', dags: ['b'] },
  ]);
  expect(reports[0].message).not.toContain('secret');
});

test('an import of the SDK tells the major version, and the same words in a docstring do not', () => {
  const versionsWith = (text: string) => projectOf(`#- dags/a.py\n${wide('a')}#- notes.py\n${text}`).environments();
  expect(versionsWith('"""\nfrom airflow.sdk import DAG\n"""\n')).toEqual(versionsWith('\n'));
  expect(versionsWith('from airflow.sdk import DAG\n')).not.toEqual(versionsWith('\n'));
});

test.each([
  ['scripts/pools.py', 3],
  ['tests/pools.py', 16],
])('with a `test_` function, the pool that %s creates gives a peak of %i', (file, peak) => {
  const creator =
    'from airflow.models import Pool\nPool.create_or_update_pool("db", 3, "", False)\ndef test_db(): pass\n';
  const dag = wide('a').replace('{i}"', '$&, pool="db"');
  const [lens] = projectOf(`#- dags/a.py\n${dag}#- ${file}\n${creator}`).lenses(`${root}/dags/a.py`);
  expect(lens.title).toContain(`${peak} of 100`);
});

import fs from 'node:fs';
import { expect, test } from 'vitest';
import { faultyDag, folderWith, project, wideDag } from '../testing/folder';
import { dagcap, git } from '../testing/run';

/** Airflow 2 still reads `concurrency`, so renaming it is safe. */
const dagWith = (argument) => wideDag('old', { dagArguments: `, ${argument}=2` });
const [unfixed, fixed] = [dagWith('concurrency'), dagWith('max_active_tasks')];
const asOnWindows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

test("--fix keeps a file's line ends, byte-order mark and mode, and writes through a link", () => {
  const { root, at, read } = folderWith({ ...project, 'kept/old.txt': asOnWindows(unfixed) });
  fs.chmodSync(at('kept/old.txt'), 0o750);
  fs.symlinkSync('../kept/old.txt', at('dags/old.py'));
  expect(dagcap(root, ['check', '--fix'])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('Fixed 1 file'),
  });
  expect(read('kept/old.txt')).toBe(asOnWindows(fixed));
  expect(fs.statSync(at('kept/old.txt')).mode & 0o777).toBe(0o750);
  expect(fs.lstatSync(at('dags/old.py')).isSymbolicLink()).toBe(true);
  expect(fs.readdirSync(at('kept'))).toEqual(['old.txt']);
});

test('--diff writes nothing, and git can apply it', () => {
  const { root, read, write } = folderWith({ ...project, 'dags/old.py': asOnWindows(unfixed) });
  const { status, stdout } = dagcap(root, ['check', '--diff']);
  expect([status, read('dags/old.py')]).toEqual([1, asOnWindows(unfixed)]);
  write('fix.patch', stdout);
  git(root, 'apply', 'fix.patch');
  expect(read('dags/old.py')).toBe(asOnWindows(fixed));
  expect(dagcap(root, ['check', '--diff'])).toMatchObject({ status: 0, stdout: '' });
});

test('a fix that changes scheduling waits for --unsafe-fixes', () => {
  const { root, read } = folderWith({ ...project, 'dags/faulty.py': faultyDag('faulty') });
  expect(dagcap(root, ['check', '--fix', 'dags/faulty.py']).status).toBe(1);
  expect(read('dags/faulty.py')).toBe(faultyDag('faulty'));
  expect(dagcap(root, ['check', '--fix', '--unsafe-fixes', 'dags/faulty.py']).status).toBe(0);
  expect(read('dags/faulty.py')).toContain('max_active_runs=1');
});

test('a file in another encoding is left as it is, with the reason', () => {
  const bytes = Buffer.from(`# coding: latin-1\n# café\n${unfixed}`, 'latin1');
  const { root, at } = folderWith({ ...project, 'dags/old.py': bytes });
  expect(dagcap(root, ['check', '--fix']).stderr).toContain('dags/old.py was not fixed: it is not UTF-8');
  expect(fs.readFileSync(at('dags/old.py'))).toEqual(bytes);
});

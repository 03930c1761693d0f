import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { built } from '../testing/built';
import { folderWith, project, wideDag } from '../testing/folder';
import { cli, dagcap, dagcapJson } from '../testing/run';

test.each([
  [['explain', 'nowhere'], /no file or folder at `nowhere`/],
  [['explain', '--runz', '2'], /unknown option '--runz'/],
  [['explain', '--runs', '0'], /whole number/],
  [['explain', '--now', 'yesterday'], /ISO time/],
  [['explain', '--dag', 'narrow'], /no DAG `narrow`/],
  [['explain', '--environment', 'moon'], /moon/],
  [['explain', '--airflow-version', 'latest-ish'], /latest-ish/],
  [['explain', '--set', 'nonsense'], /nonsense/],
  [['check', '--format', 'xml'], /Allowed choices/],
  [['check', '--unsafe-fixes'], /needs '--fix' or '--diff'/],
  [['diff'], /something to compare with/],
  [['diff', 'main'], /not a git repository/],
  [['rule', '../cli'], /No rule is named/],
  [['explian'], /Did you mean explain/],
])('dagcap %j gets one message and exit 2', (args, message) => {
  const { status, stdout, stderr } = dagcap(folderWith(project).root, args, { LC_ALL: 'C' });
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^dagcap: (?!internal).*\n(\(Did you mean.*\n)?$/);
  expect([status, stdout]).toEqual([2, '']);
});

test('help and the version are no failure', () => {
  expect(dagcap('.', ['--help'])).toMatchObject({ status: 0, stdout: expect.stringContaining('explain') });
  expect(dagcap('.', ['--version'])).toMatchObject({ status: 0, stdout: expect.stringMatching(/^\d+\.\d+\.\d+/) });
});

test('output is coloured only on request when it goes to a pipe', () => {
  const { root } = folderWith(project);
  expect(dagcap(root, ['explain'], { CI: 'true' }).stdout).not.toContain('\x1b[');
  expect(dagcap(root, ['explain'], { FORCE_COLOR: '1' }).stdout).toContain('\x1b[');
});

const long = { ...project, 'dags/wide.py': wideDag('wide', { tasks: 4000 }) };

test('output far longer than a pipe holds arrives whole', () => {
  expect(dagcapJson(folderWith(long).root, ['explain']).dags[0].tasks).toHaveLength(4000);
});

test('a reader that leaves early is no error', async () => {
  const child = spawn(process.execPath, [cli, 'explain', '--format', 'json'], { cwd: folderWith(long).root });
  child.stdout.once('data', () => child.stdout.destroy());
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  expect([status, stderr]).toEqual([0, '']);
});

test('every rule is listed, and has a page that is installed', () => {
  const { rules } = dagcapJson('.', ['rule']);
  expect(rules.map(({ id }) => id)).toContain('unknown-pool');
  expect(dagcap('.', ['rule', 'unknown-pool']).stdout).toMatch(/^# .*unknown-pool/);
  expect(rules.filter(({ id }) => !existsSync(join(built, `rules/${id}.md`)))).toEqual([]);
});

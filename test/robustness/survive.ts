// Runs the command line on one bad input, under caps on memory and processor time.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect } from 'vitest';
import { built } from '../../server/src/testing/built';
import { folderWith } from '../../server/src/testing/folder';
import { cleanEnv } from '../../server/src/testing/run';
import { filesOf, goodFile, layOut } from './lay-out';

const maxHeapMegabytes = 1024;
/** Processor time, so that a busy machine fails nothing. */
const maxSeconds = 30;

/** Root may read any file. */
const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

function capped(program: string, cwd: string, command: string) {
  const node = [process.execPath, `--max-old-space-size=${maxHeapMegabytes}`];
  const { status, signal, stdout, stderr } = spawnSync(
    'sh',
    ['-c', `ulimit -t ${maxSeconds} && exec "$@"`, 'sh', ...node, program, command, '--format', 'json'],
    { cwd, env: cleanEnv, encoding: 'utf8', maxBuffer: 2 ** 27, timeout: 10 * maxSeconds * 1000, ...user },
  );
  expect({ signal, stderr: stderr.slice(0, 500) }).toEqual({ signal: null, stderr: '' });
  expect(status).toBeLessThan(2);
  expect(/dagcap failed while.{0,200}/.exec(stdout)?.[0]).toBeUndefined();
  return JSON.parse(stdout);
}

/** The good DAG beside the bad input keeps its finding and its answer, and a bad DAG file is not lost in silence. */
export function survive(name: string) {
  const installed = folderWith({});
  fs.cpSync(built, installed.root, { recursive: true, filter: (file) => !/(\.map|rules)$/.test(file) });
  fs.chmodSync(installed.root, 0o755);
  const { root } = layOut(name);

  const { findings } = capped(installed.at('cli.js'), root, 'check');
  expect(findings).toContainEqual(expect.objectContaining({ file: goodFile, rule: 'misplaced-argument' }));
  const { dags } = capped(installed.at('cli.js'), root, 'explain');
  expect(dags.map(({ id }) => id)).toContain('good');
  if ('dags/bad.py' in filesOf(name))
    expect([...findings, ...dags].filter(({ file }) => file !== goodFile && file !== 'dags/wide.py')).not.toEqual([]);
  return findings.map(({ message }) => message).join('\n');
}

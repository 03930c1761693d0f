import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../../server/src/testing/editor';
import { folderWith, project, wideDag } from '../../server/src/testing/folder';
import { cleanEnv, cli } from '../../server/src/testing/run';

test.runIf(process.platform === 'linux')(
  'a long check counts its files on a terminal, and Ctrl-C ends it',
  async () => {
    const slow = Array.from({ length: 1000 }, (_, i) => [`dags/d${i}.py`, `${wideDag(`d${i}`)}while True: pass\n`]);
    const { root } = folderWith({ ...project, ...Object.fromEntries(slow) });
    const terminal = spawn('script', ['--quiet', '--return', '--command', 'exec "$NODE" "$CLI" check', '/dev/null'], {
      cwd: root,
      env: { ...cleanEnv, SHELL: '/bin/sh', NODE: process.execPath, CLI: cli },
    });
    onTestFinished(() => void terminal.kill());
    let screen = '';
    terminal.stdout.on('data', (chunk) => (screen += chunk));
    await eventually(() => expect(screen).toMatch(/Reading DAG files: \d+ of 1001/));
    terminal.stdin.write('\x03');
    expect(await once(terminal, 'close')).toEqual([130, null]);
    expect(screen).not.toContain('Checked');
  },
);

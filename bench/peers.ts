// The other tools, installed from PyPI on first use.
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { airflowEnv } from '../test/airflow/support/airflow';
import { programOf } from '../test/airflow/support/install';
import type { Command } from './commands';

const release = '3.1.8';

export async function airflowExamples() {
  const script = 'import sysconfig; print(sysconfig.get_path("purelib"))';
  const packages = execFileSync(await programOf(release, 'python'), ['-c', script], { encoding: 'utf8' }).trim();
  return path.join(packages, 'airflow/example_dags');
}

/** It runs the DAG files, so it gets no network and a home of its own. */
export async function dagBag(folder: string, home: string): Promise<Command> {
  const script =
    'import sys; sys.path.append(sys.argv[1]); from airflow.models.dagbag import DagBag; print(len(DagBag(sys.argv[1]).dags), "DAGs")';
  return {
    argv: ['unshare', '--map-root-user', '--net', await programOf(release, 'python'), '-B', '-c', script, folder],
    env: await airflowEnv(release, { home }),
    prints: /^[1-9]\d* DAGs$/m,
  };
}

export async function linters(folder: string): Promise<Record<string, Command>> {
  const command = async (program: string, args: string, prints: RegExp): Promise<Command> => ({
    argv: [await programOf('peers', program), ...args.split(' '), folder],
    prints,
  });
  return {
    daglint: await command('daglint', 'check --format json', /"summary"/),
    dagruff: await command('dagruff', '--no-cache --format json', /^\[?\]$/m),
    Ruff: await command('ruff', 'check --isolated --no-cache --preview --select AIR', /^(Found|All checks passed)/m),
  };
}

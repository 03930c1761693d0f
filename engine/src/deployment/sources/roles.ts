import type { Fact } from '../../base/fact';
import type { WorkerSet } from '../deployment';
import { lookupIn } from '../formats/env-file';
import { expand, type Lookup } from '../formats/expand';
import { type Command, flagValue, spoken } from '../formats/shell';

export type Role = 'scheduler' | 'standalone' | 'parser' | 'celery' | 'edge' | 'other';

const subcommands: readonly (readonly [RegExp, Role])[] = [
  [/^scheduler( |$)/, 'scheduler'],
  [/^standalone( |$)/, 'standalone'],
  [/^dag-processor( |$)/, 'parser'],
  [/^(celery )?worker( |$)/, 'celery'],
  [/^edge worker( |$)/, 'edge'],
  [/^(webserver|api-server|triggerer|(celery )?flower|kerberos|version|db)( |$)/, 'other'],
];

/** The Airflow component that a command starts. Airflow's image takes the subcommand without `airflow`. */
export function roleOf(words: Command): Role | undefined {
  const said = words.map(spoken).join(' ').split(' ');
  if (said[0] === 'echo' || said[0] === 'printf') return undefined;
  const starts = said.flatMap((word, index) => (/(^|\/)(airflow|entrypoint)$|\.sh$/.test(word) ? [index + 1] : []));
  const lines = [0, ...starts].map((start) => said.slice(start, start + 2).join(' '));
  return lines.flatMap((line) => subcommands.filter(([pattern]) => pattern.test(line)))[0]?.[1];
}

/** A guess for a container whose command is a script. */
export function roleByName(name: string): Role {
  if (/init|setup|migrat|exporter|monitor|cleanup/i.test(name)) return 'other';
  if (/scheduler/i.test(name)) return 'scheduler';
  if (/dag.?processor/i.test(name)) return 'parser';
  return /worker/i.test(name) ? 'celery' : 'other';
}

/** The flags of `airflow celery worker` and `airflow edge worker`. `lookup` is that of the file they are in. */
export function workerFlags(
  words: Command,
  process: WorkerSet['process'],
  lookup: Lookup,
): Pick<WorkerSet, 'concurrency' | 'autoscale' | 'queues'> {
  const flag = (short: string, long: string): Fact<string> | undefined => {
    const value = flagValue(words, short, long, lookup);
    // What is left of `$$NAME` is for the container's own shell.
    const isForShell = value?.kind === 'declared' && value.value.includes('$');
    return isForShell ? expand({ text: value.value, at: value.at }, lookupIn(process.variables)) : value;
  };
  return {
    concurrency: flag('-c', '--concurrency'),
    autoscale: flag('-a', '--autoscale'),
    queues: flag('-q', '--queues'),
  };
}

import { valueOf } from '../base/fact';
import { shellWord } from '../base/text';
import { holds } from '../facts/behaviour';
import type { Environment } from '../model/environment';

/** The command that creates a pool, or resizes it, in a running Airflow. */
export function poolCommand({ version, pools }: Environment, name: string, slots: number): string {
  const quoted = shellWord(name);
  if (!holds('cliHasSubcommands', version)) return `airflow pool -s ${quoted} ${slots} ''`;
  // `pools set` turns this off unless it is given again.
  const deferred = valueOf(pools.get(name)?.includeDeferred) ? ' --include-deferred' : '';
  return `airflow pools set${deferred}${name.startsWith('-') ? ' --' : ''} ${quoted} ${slots} ''`;
}

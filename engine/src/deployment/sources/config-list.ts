import { declared } from '../../base/fact';
import type { Description, Option } from '../deployment';
import { parseIni } from '../formats/ini';
import { shortPath, type Source, type Workspace } from '../workspace';

/** Saved output of `airflow config list`: values that are already resolved, among log lines and colour codes. */
export function readConfigList(workspace: Workspace, { file, text }: Source): Description[] {
  // eslint-disable-next-line no-control-regex -- a colour code starts with the escape character
  const colours = /\u001b\[[\d;]*m/g;
  const ini = parseIni({ file, text: text.replace(colours, '') });
  const isColoured = text.includes('\u001b');
  const options = ini.options.map(({ section, key, keyAt, value, valueAt }): Option => {
    const [nameAt, at] = isColoured ? [lineOf(text, key, file), lineOf(text, key, file)] : [keyAt, valueAt];
    return {
      name: key,
      nameAt,
      valueAt: at,
      value: declared(value, at),
      notation: 'section',
      setting: `${section}.${key}`,
    };
  });
  if (!options.some(({ setting }) => setting === 'core.parallelism')) return [];
  const scheduler = { variables: [], file: options };
  return [{ kind: 'server', name: shortPath(workspace, file), sources: [file], pins: [], scheduler }];
}

function lineOf(text: string, key: string, file: string): Option['nameAt'] {
  const start = Math.max(0, text.indexOf(`m${key}\u001b`) + 1);
  return { file, start, end: start + key.length };
}

import { declared } from '../../base/fact';
import type { Description, Option } from '../deployment';
import { type Ini, parseIni } from '../formats/ini';
import { shortPath, type Source, type Workspace } from '../workspace';

/** Saved output of `airflow config list`: values that are already resolved, among log lines and colour codes. */
export function readConfigList(workspace: Workspace, { file, text }: Source): Description[] {
  const ini = parseList({ file, text });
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

/** Every setting of the output by `section.key`, secrets included. */
export function settingsInConfigList(source: Source): Map<string, string> {
  return new Map(parseList(source).options.map(({ section, key, value }) => [`${section}.${key}`, value]));
}

function parseList({ file, text }: Source): Ini {
  // eslint-disable-next-line no-control-regex -- a colour code starts with the escape character
  return parseIni({ file, text: text.replace(/\u001b\[[\d;]*m/g, '') });
}

function lineOf(text: string, key: string, file: string): Option['nameAt'] {
  const start = Math.max(0, text.indexOf(`m${key}\u001b`) + 1);
  return { file, start, end: start + key.length };
}

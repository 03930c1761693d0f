import { declared } from '../../base/fact';
import { startOfFile } from '../../base/span';
import type { Description, Option } from '../deployment';
import { type Ini, parseIni } from '../formats/ini';
import { shortPath, type Source, type ProjectFiles } from '../workspace';
import { unreadable } from './unreadable';

// eslint-disable-next-line no-control-regex -- a colour code starts with the escape character
const colours = /\u001b\[[\d;]*m/g;

/** Saved output of `airflow config list`: values that are already resolved, among log lines and colour codes. */
export function readConfigList(workspace: ProjectFiles, { file, text }: Source): Description[] {
  if (lacksValues(text)) {
    const error = { message: `This list has no values. ${howToShowValues}`, at: startOfFile(file) };
    return [unreadable(workspace, 'leftover', file, error)];
  }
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

export const howToShowValues = 'From Airflow 3.2, run `airflow config list --show-values --hide-sensitive`.';

export function lacksValues(text: string): boolean {
  return /# parallelism =\s*$/m.test(text.replace(colours, ''));
}

/** Every setting of the output by `section.key`, secrets included. */
export function settingsInConfigList(source: Source): Map<string, string> {
  return new Map(parseList(source).options.map(({ section, key, value }) => [`${section}.${key}`, value]));
}

function parseList({ file, text }: Source): Ini {
  return parseIni({ file, text: text.replace(colours, '') });
}

function lineOf(text: string, key: string, file: string): Option['nameAt'] {
  const start = Math.max(0, text.indexOf(`m${key}\u001b`) + 1);
  return { file, start, end: start + key.length };
}

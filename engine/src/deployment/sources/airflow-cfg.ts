import { declared, type Fact, type Gap } from '../../base/fact';
import type { FileContent } from '../../base/files';
import { startOfFile } from '../../base/span';
import { hasEverExisted } from '../../facts/settings';
import { code } from '../../base/text';
import { usedNames, usedSettings } from '../../facts/settings-used';
import type { ConfigProblem } from '../../model/written-setting';
import type { Option } from '../deployment';
import { defaultSection, type Ini, type IniOption, parseIni } from '../formats/ini';
import { toBoolean } from '../formats/scalars';
import { templatedValue, unknownValue } from '../formats/text';
import type { ProjectFiles, Source } from '../workspace';
import { declined, isWide, wideFileMessage } from './unreadable';

export interface ConfigFile {
  readonly path: string;
  readonly options: readonly Option[];
  readonly problems: readonly ConfigProblem[];
  /** Set when Airflow would refuse the whole file, or dagcap does not read it. */
  readonly unread?: Gap;
}

/** Python stops at the first error; a few more save a round trip, and a file that is no INI has one on each line. */
const maxErrorsShown = 3;

/** `MAX_INTERPOLATION_DEPTH` of Python's configparser. */
const maxInterpolations = 10;

export function readConfigFile({ files }: ProjectFiles, path: string): ConfigFile {
  const content = files.read(path);
  if (content.kind === 'unreadable') {
    const { problem, gap } = declined(path, content.reason);
    return { path, options: [], problems: [problem], unread: gap };
  }
  return readConfigText({ file: path, text: content.kind === 'text' ? content.text : '' }, causeOfRefusal(content));
}

/** `cause` is why Airflow would refuse it, whatever it says. */
export function readConfigText(source: Source, cause?: string): ConfigFile {
  const path = source.file;
  const ini = parseIni(source);
  const errors =
    cause === undefined ? ini.errors.slice(0, maxErrorsShown) : [{ message: cause, at: startOfFile(path) }];
  const [first] = errors;
  return {
    path,
    options: optionsOfIni(ini),
    problems: errors.map((error) => ({ ...error, kind: 'invalid', message: `Airflow cannot start. ${error.message}` })),
    unread: first && { affects: 'size', reason: 'Airflow would refuse this configuration file.', at: first.at },
  };
}

function causeOfRefusal(content: FileContent): string | undefined {
  if (content.kind !== 'text') return undefined;
  if (isWide(content.text)) return wideFileMessage;
  return content.hadByteOrderMark ? 'The file starts with a byte-order mark; save it as UTF-8 without one.' : undefined;
}

function optionsOfIni({ sections, options }: Ini): Option[] {
  const values = new Map(options.map((option) => [`${option.section}\n${option.key}`, option.value]));
  const toOption = (option: IniOption, section: string): Option => {
    const lookup = (key: string): string | undefined =>
      values.get(`${section}\n${key}`) ?? values.get(`${defaultSection}\n${key}`);
    const setting = `${section}.${option.key}`;
    const flaw = hasStrayPercent(setting, option.value)
      ? 'a `%` must be doubled, even in a comment after it'
      : undefined;
    return {
      name: option.key,
      nameAt: option.keyAt,
      valueAt: option.valueAt,
      value: flaw ? unknownValue('Airflow would refuse the value.', option.valueAt) : interpolated(option, lookup),
      notation: 'section',
      setting,
      lost: option.swallowedBy && `its indentation makes it part of the value of ${code(option.swallowedBy)}`,
      flaw,
    };
  };
  const own = options.filter(({ section }) => section !== defaultSection);
  // `[DEFAULT]` fills the sections that the file has, and no others.
  const inherited = options
    .filter(({ section }) => section === defaultSection)
    .flatMap((option) =>
      sections.filter(({ name }) => hasEverExisted(`${name}.${option.key}`)).map(({ name }) => toOption(option, name)),
    );
  return [...own.map((option) => toOption(option, option.section)), ...inherited];
}

/** Only a boolean can hide one from the check of its type, as it ends at a `#` while interpolation reads on. */
function hasStrayPercent(setting: string, value: string): boolean {
  const isBoolean = usedNames.some((name) => name === setting && usedSettings[name].type === 'boolean');
  return isBoolean && toBoolean(value) !== undefined && value.replace(/%%|%\([^()]+\)s/g, '').includes('%');
}

/** Python's `BasicInterpolation`. A reference that it would refuse stays as it is, and fails as a value. */
function interpolated({ value, valueAt }: IniOption, lookup: (key: string) => string | undefined): Fact<string> {
  let text = value;
  for (let depth = 0; depth < maxInterpolations && text.includes('%('); depth++) {
    if (text.length > 1024) return unknownValue('The value is too long to read.', valueAt);
    text = text.replace(/%%|%\(([^)]+)\)s/g, (whole, key?: string) => (key && lookup(key)?.slice(0, 1025)) ?? whole);
  }
  // A template's placeholder, filled in before Airflow sees the file.
  if (/\{\{.*\}\}|<%/.test(text)) return templatedValue(valueAt);
  return declared(text.replaceAll('%%', '%'), valueAt);
}

/** How gusty reads one file: YAML, or YAML at the head of a script or a notebook (`gusty.parsing`). */
import { basename, extname } from 'node:path/posix';
import { code } from '../../base/text';
import {
  Dict,
  type Keyed,
  List,
  parseYamlText,
  type Python,
  readFile,
  readYamlFile,
  type Traced,
  Unknown,
  type Value,
  type YamlDialect,
} from '../../python';
import { importString } from '../library/support';
import { functionIn } from '../library/tasks';
import { type Mapping, mappingOf, mergedDeeply, orUnknown, textOf } from './declared';

export interface Parsing {
  /** The functions that YAML tags call, by their names without `!`. */
  readonly constructors: ReadonlyMap<string, Value>;
  /** The user's own parsers, by file extension. */
  readonly hooks: Mapping;
  readonly rendersOnCreate: boolean;
}

const extensions = ['.yml', '.yaml', '.Rmd', '.py', '.ipynb', '.sql'];

export function isSpecFile(name: string, { hooks }: Parsing): boolean {
  const isParsed = extensions.includes(extname(name)) || hooks.has(extname(name));
  return isParsed && name !== 'METADATA.yml' && !/^[_.]/.test(name);
}

const builtIn = new Map([
  ['days_ago', 'gusty.utils.days_ago'],
  ['timedelta', 'datetime.timedelta'],
  ['datetime', 'datetime.datetime'],
]);

/** A tag calls its function with a list's items, a mapping's entries, or what a scalar holds when read as YAML. */
function dialectOf(py: Python, { constructors }: Parsing, isRendered: boolean): YamlDialect {
  const construct = (name: string, callee: Value | undefined, written: Traced): Value => {
    const { value } = typeof written.value === 'string' ? parseYamlText(py, written.value) : written;
    const target = callee ?? importString(py, builtIn.get(name) ?? '');
    if (value instanceof Dict) return py.call(target, [], mappingOf(py, { value })).value;
    return py.call(target, value instanceof List ? value.items : value === null ? [] : [value]).value;
  };
  return {
    scalar: (text) => (isRendered && /\{[{%]/.test(text) ? py.unknown('a template', { knownType: 'str' }) : text),
    tag(tag, written) {
      const name = tag.slice(1);
      const callee = constructors.get(name);
      if (callee === undefined && !builtIn.has(name)) return undefined;
      return orUnknown(py, () => construct(name, callee, written));
    },
  };
}

export function readMetadata(py: Python, file: string, parsing: Parsing): Mapping {
  return mappingOf(py, readYamlFile(py, file, dialectOf(py, parsing, true)));
}

/** The tasks that a file declares, by id. */
export function readSpecs(py: Python, file: string, parsing: Parsing): Map<string, Mapping> {
  const keys = new Map(readKeys(py, file, parsing)).set('file_path', { value: file });
  const variants = new Map([...mappingOf(py, keys.get('python_callable_partials')).keys()].map((id) => [id, keys]));
  for (const [id, held] of mappingOf(py, keys.get('multi_task_spec')))
    variants.set(id, mergedDeeply(py, keys, mappingOf(py, held)));
  return variants.size > 0 ? variants : new Map([[basename(file, extname(file)).toLowerCase().trim(), keys]]);
}

function readKeys(py: Python, file: string, parsing: Parsing): Mapping {
  const extension = extname(file);
  const hook = parsing.hooks.get(extension)?.value;
  if (hook !== undefined) {
    const wanted = functionIn(py, hook)?.node.parameters.map(({ name }) => name) ?? [];
    const extras = ['loader', 'runner', 'render_on_create'].filter((name) => wanted.includes(name));
    const keywords = extras.map((name) => [name, py.unknown(`gusty's ${code(name)}`)] as const);
    return mappingOf(py, py.call(hook, [file], keywords));
  }
  const dialect = dialectOf(py, parsing, parsing.rendersOnCreate);
  const read = (select?: (text: string) => string): Mapping => mappingOf(py, readYamlFile(py, file, dialect, select));
  if (extension === '.py') return pythonKeys(py, file, read(commentedHead));
  if (extension === '.ipynb') return mappingOf(py, parseYamlText(py, notebookHead(py, file), dialect));
  if (extension !== '.sql') return read(extension === '.Rmd' ? frontMatter : undefined);
  return new Map([
    ...read(frontMatter),
    ['sql', { value: py.unknown('the body of an SQL file', { knownType: 'str' }) }],
  ]);
}

/** Spaces take the place of what is not YAML, so that offsets still point into the file. */
const blank = (text: string): string => text.replace(/[^\r\n]/g, ' ');

function frontMatter(text: string): string {
  const [, opening = '', head = ''] =
    /^(-{3,})([^]*?\n)-{3,}\s*?\n/.exec(`${text}\n`) ?? /^(\/\*)([^]*?)\*\//.exec(text) ?? [];
  return blank(opening) + head;
}

function commentedHead(text: string): string {
  const [, opening = '', head = ''] = /^((?:#!.*\r?\n)?\s*# ---[ \t]*\r?\n)((?:#.*\r?\n)*?)# ---/.exec(text) ?? [];
  return blank(opening) + head.replace(/^#/gm, ' ');
}

function notebookHead(py: Python, file: string): string {
  const notebook = py.call(importString(py, 'json.loads'), [readFile(py, file).text]).value;
  const sources = py.values(py.getItem(notebook, 'cells').value).map((cell) => {
    const source = py.getItem(cell, 'source').value;
    return (source instanceof List ? py.values(source) : [source]).map((line) => textOf(py, line)).join('');
  });
  return sources.find((source) => /^```ya?ml/.test(source))?.replace(/```(ya?ml)?/g, '') ?? '';
}

function pythonKeys(py: Python, file: string, head: Mapping): Mapping {
  const name = head.get('python_callable');
  const found = name && py.runFile(file, file.replace(/\W/g, ''))?.attributes.get(textOf(py, name.value))?.value;
  const callable: Keyed = {
    ...name,
    value:
      found === undefined || found instanceof Unknown ? py.unknown(`a function of ${code(basename(file))}`) : found,
  };
  return new Map([
    ['operator', { value: 'airflow.operators.python.PythonOperator' }],
    ...head,
    ['python_callable', callable],
  ]);
}

import { memoised } from '../../../base/collections';
import {
  type Call,
  dict,
  fn,
  memberOf,
  errorClass,
  known,
  list,
  methodOf,
  type Methods,
  type NativeModule,
  PyClass,
  PyObject,
  type Python,
  raiseError,
  type Result,
  Sequence,
  type Traced,
  Unknowable,
  type Unknown,
  type Value,
  giveUp,
} from '../../eval';
import { allowOnly, nativeClass, notModelled } from '../support';
import { pathOf, readFile } from '../system/workspace';
import { Document } from './document';

const NoOptionError = new PyClass('NoOptionError', { bases: [errorClass('Exception')] });
const NoSectionError = new PyClass('NoSectionError', { bases: [errorClass('Exception')] });

/** A parser with the default options that only reads. Whatever else is done to it makes its content unknown. */
class ConfigParser extends PyObject {
  readonly typeName = 'ConfigParser';
  private readonly sections = new Map([['DEFAULT', new Map<string, Traced>()]]);
  private doubt?: Unknown;

  /** A file that is missing here may be there where Airflow runs. */
  read(py: Python, paths: readonly Value[]): Result {
    try {
      for (const { text, file } of paths.map((path) => readFile(py, pathOf(py, path))))
        this.parse(new Document(py, text, file));
      return list(paths);
    } catch (thrown) {
      if (thrown instanceof Unknowable) this.doubt = thrown.unknown;
      throw thrown;
    }
  }

  get sectionNames(): string[] {
    return this.doubt ? giveUp(this.doubt) : [...this.sections.keys()];
  }

  /** A section's options and then the defaults that it does not set; `undefined` when there is no such section. */
  options(py: Python, section: Value): Map<string, Traced> | undefined {
    if (this.doubt) giveUp(this.doubt);
    const own = this.sections.get(known(py.str(section)));
    py.budget.tick(own?.size);
    return own && new Map([...own, ...(this.sections.get('DEFAULT') ?? []), ...own]);
  }

  override getItem(py: Python, section: Value): Result {
    return new Section(this.options(py, section) ?? py.raise('KeyError', 'no such section'));
  }

  override setItem(py: Python): void {
    this.doubt = py.unknown('a configuration that the code changes');
  }

  override iterate(): Iterable<Result> {
    return this.sectionNames;
  }

  override getAttribute(py: Python, name: string): Result | undefined {
    const found = methodOf(parserMethods, this, name) ?? getterFor(name, (call) => this.lookUp(py, call));
    if (!found) this.setItem(py);
    return found;
  }

  override setAttribute(py: Python): void {
    this.setItem(py);
  }

  private lookUp(py: Python, call: Call): Traced {
    const options = this.options(py, call.value(0, 'section'));
    const found = options?.get(call.string(1, 'option').toLowerCase()) ?? call.find(-1, 'fallback');
    return found ?? raiseError(py, options ? NoOptionError : NoSectionError, 'no such option');
  }

  private parse(document: Document): void {
    const { py, subject } = document;
    let section: Map<string, Traced> | undefined;
    // An entry is a line with the indented lines that follow it.
    for (const { 0: entry, index } of document.text.matchAll(/^.+(?:[\r\n]+[ \t].*)*/gm)) {
      const [first = '', ...more] = entry
        .trimEnd()
        .split(/\r\n?|\n/)
        .filter((line) => !/^\s*[#;]/.test(line));
      if (first.trim() === '' && more.every((line) => line.trim() === '')) continue;
      const name = more.length === 0 ? /^\[(.+)\]\s*$/.exec(first)?.[1] : undefined;
      if (name !== undefined) {
        section = memoised(this.sections, name, () => new Map<string, Traced>());
        continue;
      }
      const split = first.search(/[=:]/);
      if (!section || split < 1 || /^[\s[]/.test(first)) notModelled(py, `the layout of ${subject}`);
      const text = [first.slice(split + 1), ...more].map((line) => line.trim()).join('\n');
      const value = text.includes('%') ? py.unknown(`an interpolated value in ${subject}`, { knownType: 'str' }) : text;
      section.set(first.slice(0, split).trim().toLowerCase(), document.place(value, index, index + first.length));
    }
  }
}

class Section extends PyObject {
  readonly typeName = 'SectionProxy';

  constructor(private readonly options: ReadonlyMap<string, Traced>) {
    super();
  }

  override getItem(py: Python, key: Value): Result {
    return this.options.get(known(py.str(key)).toLowerCase()) ?? py.raise('KeyError', 'no such option');
  }

  override contains(py: Python, key: Value): boolean {
    return this.options.has(known(py.str(key)).toLowerCase());
  }

  override iterate(): Iterable<Result> {
    return this.options.keys();
  }

  override getAttribute(py: Python, name: string): Result | undefined {
    if (['keys', 'values', 'items'].includes(name)) return py.getAttribute(dict(this.options), name);
    return getterFor(
      name,
      (call) => this.options.get(call.string(0, 'option').toLowerCase()) ?? call.find(1, 'fallback') ?? { value: null },
    );
  }
}

const parserMethods: Methods<ConfigParser> = {
  read: (parser, call, py) =>
    parser.read(
      py,
      call.value(0, 'filenames') instanceof Sequence
        ? py.values(call.value(0, 'filenames'))
        : [call.value(0, 'filenames')],
    ),
  sections: (parser) => list(parser.sectionNames.slice(1)),
  has_section: (parser, call) => parser.sectionNames.includes(call.string(0, 'section'), 1),
  has_option: (parser, call, py) =>
    parser.options(py, call.value(0, 'section'))?.has(call.string(1, 'option').toLowerCase()) ?? false,
};

const conversions: Readonly<Record<string, (py: Python, text: string) => Value>> = {
  get: (_py, text) => text,
  getint: (py, text) => py.call(py.builtin('int'), [text]).value,
  getfloat: (py, text) => py.call(py.builtin('float'), [text]).value,
  getboolean(py, text) {
    if (/^(?:1|yes|true|on)$/i.test(text)) return true;
    return /^(?:0|no|false|off)$/i.test(text) ? false : py.raise('ValueError', 'not a boolean');
  },
};

/** `get`, `getint` and the like. A fallback is not converted. */
function getterFor(name: string, lookUp: (call: Call) => Traced): Value | undefined {
  const convert = memberOf(conversions, name);
  return (
    convert &&
    fn(name, (call, py) => {
      const held = lookUp(call);
      const isFallback = [...call.positional, ...call.keywords.values()].includes(held);
      if (isFallback || held.value === null) return held;
      return { value: convert(py, known(py.str(held.value))), origin: held.origin };
    })
  );
}

export const configparser: NativeModule = () => ({
  NoOptionError,
  NoSectionError,
  ConfigParser: nativeClass('ConfigParser', (call, py) => {
    allowOnly(py, call, 0);
    return new ConfigParser();
  }),
});

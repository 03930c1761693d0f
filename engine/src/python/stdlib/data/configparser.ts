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
  tuple,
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

/** A parser that only reads. Whatever else is done to it makes its content unknown. */
class ConfigParser extends PyObject {
  readonly typeName = 'ConfigParser';
  private readonly sections = new Map([['DEFAULT', new Map<string, Traced>()]]);
  private doubt?: Unknown;
  /** `optionxform = str`. */
  private keepsCase = false;

  constructor(private readonly interpolates: boolean) {
    super();
  }

  readonly nameOf = (option: string): string => (this.keepsCase ? option : option.toLowerCase());

  /** A file that is missing here may be there where Airflow runs. */
  read(documents: () => readonly Document[]): null {
    try {
      for (const document of documents()) this.parse(document);
      return null;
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
    return new Section(this.options(py, section) ?? py.raise('KeyError', 'no such section'), this.nameOf);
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

  override setAttribute(py: Python, name: string, { value }: Traced): void {
    if (name === 'optionxform' && value === py.builtin('str')) this.keepsCase = true;
    else this.setItem(py);
  }

  private lookUp(py: Python, call: Call): Traced {
    const options = this.options(py, call.value(0, 'section'));
    const found = options?.get(this.nameOf(call.string(1, 'option'))) ?? call.find(-1, 'fallback');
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
      const value =
        this.interpolates && text.includes('%')
          ? py.unknown(`an interpolated value in ${subject}`, { knownType: 'str' })
          : text;
      section.set(this.nameOf(first.slice(0, split).trim()), document.place(value, index, index + first.length));
    }
  }
}

class Section extends PyObject {
  readonly typeName = 'SectionProxy';

  constructor(
    private readonly options: ReadonlyMap<string, Traced>,
    private readonly nameOf: (option: string) => string,
  ) {
    super();
  }

  override getItem(py: Python, key: Value): Result {
    return this.options.get(this.nameOf(known(py.str(key)))) ?? py.raise('KeyError', 'no such option');
  }

  override contains(py: Python, key: Value): boolean {
    return this.options.has(this.nameOf(known(py.str(key))));
  }

  override iterate(): Iterable<Result> {
    return this.options.keys();
  }

  override getAttribute(py: Python, name: string): Result | undefined {
    if (['keys', 'values', 'items'].includes(name)) return py.getAttribute(dict(this.options), name);
    return getterFor(
      name,
      (call) => this.options.get(this.nameOf(call.string(0, 'option'))) ?? call.find(1, 'fallback') ?? { value: null },
    );
  }
}

function optionsIn(parser: ConfigParser, section: Value, py: Python): Map<string, Traced> {
  return parser.options(py, section) ?? raiseError(py, NoSectionError, 'no such section');
}

const parserMethods: Methods<ConfigParser> = {
  read(parser, call, py) {
    const given = call.value(0, 'filenames');
    const paths = given instanceof Sequence ? given : list([given]);
    const open = (path: Value): Document => {
      const { text, file } = readFile(py, pathOf(py, path));
      return new Document(py, text, file);
    };
    parser.read(() => py.values(paths).map(open));
    return list(py.items(paths));
  },
  read_file: (parser, call, py) => parser.read(() => [Document.of(py, call.traced(0, 'f'))]),
  read_string: (parser, call, py) => parser.read(() => [Document.of(py, call.traced(0, 'string'))]),
  options: (parser, call, py) => list(optionsIn(parser, call.value(0, 'section'), py).keys()),
  items(parser, call, py) {
    allowOnly(py, call, 1, ['section']);
    const section = call.optional(0, 'section');
    if (section === undefined) return list(parser.sectionNames.map((name) => tuple([name, parser.getItem(py, name)])));
    // Unlike everywhere else, the defaults come first.
    const options = new Map([...optionsIn(parser, 'DEFAULT', py), ...optionsIn(parser, section, py)]);
    return list([...options].map((option) => tuple(option)));
  },
  sections: (parser) => list(parser.sectionNames.slice(1)),
  has_section: (parser, call) => parser.sectionNames.includes(call.string(0, 'section'), 1),
  has_option: (parser, call, py) =>
    parser.options(py, call.value(0, 'section'))?.has(parser.nameOf(call.string(1, 'option'))) ?? false,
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
    const isRaw = call.keywords.get('interpolation')?.value === null;
    allowOnly(py, call, 0, isRaw ? ['interpolation'] : []);
    return new ConfigParser(!isRaw);
  }),
  RawConfigParser: nativeClass('RawConfigParser', (call, py) => {
    allowOnly(py, call, 0);
    return new ConfigParser(false);
  }),
});

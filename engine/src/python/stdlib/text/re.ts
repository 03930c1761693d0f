import { memoised } from '../../../base/collections';
import {
  type Call,
  dict,
  fn,
  known,
  list,
  methodOf,
  type Methods,
  type NativeModule,
  PyIterator,
  PyObject,
  type Python,
  type Result,
  type Text,
  tuple,
  unwrap,
  type Value,
} from '../../eval';
import { allowOnly, chargeForText, notModelled } from '../support';
import { type Anchor, compileRegex, type Groups, type Regex, regexFlags } from './regex';

/** Steps of a regular expression engine that cost as much as one of the interpreter. */
const engineStepsPerTick = 50;

class Pattern extends PyObject {
  readonly typeName = 'Pattern';
  readonly regex: Regex;

  constructor(
    py: Python,
    readonly source: string,
    flags: number,
  ) {
    super();
    py.budget.tick(source.length);
    this.regex = compileRegex(source, flags) ?? notModelled(py, 'this regular expression');
  }

  override getAttribute(_py: Python, name: string): Result | undefined {
    return name === 'pattern' ? this.source : methodOf(patternMethods, this, name);
  }

  find(py: Python, text: string, anchor: Anchor): Match | null {
    this.charge(py, text);
    const groups = this.regex.find(text, anchor);
    return groups ? new Match(this, text, groups) : null;
  }

  /** At most `limit` matches, or all of them when it is 0. */
  findAll(py: Python, text: string, limit = 0): Match[] {
    const matches: Match[] = [];
    for (let from = 0; from <= text.length && (limit === 0 || matches.length < limit);) {
      this.charge(py, text);
      const groups = this.regex.find(text, 'anywhere', from);
      if (!groups) break;
      const match = new Match(this, text, groups);
      matches.push(match);
      const isEmpty = match.end === match.start;
      if (isEmpty && match.end < text.length && this.mayMatchLonger)
        notModelled(py, 'a regular expression that matches nothing first');
      from = isEmpty ? match.end + 1 : match.end;
    }
    return matches;
  }

  /** After an empty match Python tries for a longer one at the same place, which only a choice or a lazy repeat can give. */
  private get mayMatchLonger(): boolean {
    const consuming = this.source.replace(/\(\?<?[=!][^()]*\)/g, '');
    return /[^|]/.test(consuming) && /\||[*+?}]\?/.test(consuming);
  }

  private charge(py: Python, text: string): void {
    const cost = this.regex.costOf(text) ?? notModelled(py, 'this regular expression on this text');
    py.budget.tick(Math.ceil(cost / engineStepsPerTick));
  }
}

class Match extends PyObject {
  readonly typeName = 'Match';
  readonly start: number;
  readonly end: number;

  constructor(
    readonly pattern: Pattern,
    private readonly text: string,
    private readonly ranges: Groups,
  ) {
    super();
    [this.start, this.end] = ranges[0] ?? [0, 0];
  }

  /** Those in parentheses. */
  get groups(): (string | null)[] {
    return this.ranges.slice(1).map((range) => (range ? this.text.slice(...range) : null));
  }

  rangeOf(py: Python, group: Value): Groups[number] {
    const key = known(group);
    const index = typeof key === 'string' ? this.pattern.regex.groupNames.get(key) : key;
    const exists = typeof index === 'number' && index >= 0 && index < this.ranges.length;
    return exists ? this.ranges[index] : py.raise('IndexError', 'no such group');
  }

  override getItem(py: Python, group: Value): string | null {
    const range = this.rangeOf(py, group);
    return range ? this.text.slice(...range) : null;
  }

  override getAttribute(_py: Python, name: string): Result | undefined {
    return methodOf(matchMethods, this, name);
  }
}

const matchMethods: Methods<Match> = {
  group: (match, call, py) =>
    call.values.length > 1
      ? tuple(call.values.map((group) => match.getItem(py, group)))
      : match.getItem(py, call.optional(0) ?? 0),
  groups: (match, call) => tuple(match.groups.map((group) => group ?? call.find(0, 'default') ?? null)),
  groupdict: (match, call, py) =>
    dict(
      [...match.pattern.regex.groupNames.keys()].map((name) => [
        name,
        match.getItem(py, name) ?? call.find(0, 'default') ?? null,
      ]),
    ),
  start: (match, call, py) => match.rangeOf(py, call.optional(0) ?? 0)?.[0] ?? -1,
  end: (match, call, py) => match.rangeOf(py, call.optional(0) ?? 0)?.[1] ?? -1,
  span: (match, call, py) => tuple(match.rangeOf(py, call.optional(0) ?? 0) ?? [-1, -1]),
};

function subject(py: Python, call: Call): string {
  allowOnly(py, call, 1, ['string']);
  return call.string(0, 'string');
}

const patternMethods: Methods<Pattern> = {
  search: (pattern, call, py) => pattern.find(py, subject(py, call), 'anywhere'),
  match: (pattern, call, py) => pattern.find(py, subject(py, call), 'start'),
  fullmatch: (pattern, call, py) => pattern.find(py, subject(py, call), 'whole'),
  finditer: (pattern, call, py) => new PyIterator(pattern.findAll(py, subject(py, call))),
  findall: (pattern, call, py) =>
    list(
      pattern.findAll(py, subject(py, call)).map((match) => {
        const groups = match.groups.map((group) => group ?? '');
        return groups.length > 1 ? tuple(groups) : (groups[0] ?? match.getItem(py, 0));
      }),
    ),
  split(pattern, call, py) {
    const text = call.string(0, 'string');
    return list(around(text, pattern.findAll(py, text, call.int(1, 'maxsplit', 0)), (match) => match.groups));
  },
  sub(pattern, call, py) {
    const text = call.string(1, 'string');
    const replacement = known(unwrap(call.value(0, 'repl')));
    const replace = (match: Match): Text[] => [
      typeof replacement === 'string'
        ? expand(py, replacement, match)
        : py.str(py.call(replacement, [match]).value ?? ''),
    ];
    return py.concat(around(text, pattern.findAll(py, text, call.int(2, 'count', 0)), replace));
  },
};

/** The text between the matches, with what `between` gives in the place of each. */
function around<Part>(
  text: string,
  matches: readonly Match[],
  between: (match: Match) => readonly Part[],
): (Part | string)[] {
  const before = matches.flatMap((match, index) => [
    text.slice(matches[index - 1]?.end ?? 0, match.start),
    ...between(match),
  ]);
  return [...before, text.slice(matches.at(-1)?.end ?? 0)];
}

const templateEscapes = new Map(Object.entries({ '\\': '\\', n: '\n', t: '\t', r: '\r' }));

function expand(py: Python, template: string, match: Match): string {
  chargeForText(py, template.length);
  return template.replace(
    /\\(?:g<(\w+)>|([1-9])(?!\d)|([^]?))/g,
    (escape, name?: string, digit?: string, other?: string) => {
      const group = name ?? digit;
      if (group === undefined)
        return (
          templateEscapes.get(other ?? '') ?? (/^\\\W$/.test(escape) ? escape : notModelled(py, 'this replacement'))
        );
      const text = match.getItem(py, /^\d+$/.test(group) ? Number(group) : group) ?? '';
      chargeForText(py, text.length);
      return text;
    },
  );
}

/** Where `flags` stands among the arguments of each function that is also a method of a pattern. */
const flagsPositions = { search: 2, match: 2, fullmatch: 2, finditer: 2, findall: 2, split: 3, sub: 4 };

export const re: NativeModule = (py) => {
  const compiled = new Map<string, Pattern>();
  const compile = (call: Call, flagsPosition: number): Pattern => {
    const given = call.value(0, 'pattern');
    if (given instanceof Pattern) return given;
    if (typeof known(unwrap(given)) !== 'string') notModelled(py, 'this regular expression');
    const [source, flags] = [call.string(0, 'pattern'), call.int(flagsPosition, 'flags', 0)];
    return memoised(compiled, `${flags} ${source}`, () => new Pattern(py, source, flags));
  };
  const asFunction = (name: string, flagsPosition: number): Value =>
    fn(name, (call) => {
      const keywords = new Map([...call.keywords].filter(([keyword]) => keyword !== 'pattern' && keyword !== 'flags'));
      return py.invoke(
        py.getAttribute(compile(call, flagsPosition), name).value,
        call.with(call.positional.slice(1, flagsPosition), keywords),
      );
    });
  const { ignoreCase, multiline, dotAll, unicode, verbose, ascii } = regexFlags;
  return {
    ...Object.fromEntries(Object.entries(flagsPositions).map(([name, position]) => [name, asFunction(name, position)])),
    ...{ I: ignoreCase, M: multiline, S: dotAll, U: unicode, X: verbose, A: ascii },
    ...{
      IGNORECASE: ignoreCase,
      MULTILINE: multiline,
      DOTALL: dotAll,
      UNICODE: unicode,
      VERBOSE: verbose,
      ASCII: ascii,
    },
    compile: fn('compile', (call) => compile(call, 1)),
    escape: fn('escape', (call) => {
      chargeForText(py, call.string(0, 'pattern').length);
      return call.string(0, 'pattern').replace(/[()[\]{}?*+\-|^$\\.&~# \t\n\r\v\f]/g, '\\$&');
    }),
  };
};

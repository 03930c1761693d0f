import type { Call } from '../call';
import { unwrap } from '../classes';
import { list, type List, tuple, Tuple, Dict } from '../containers';
import { pad } from '../format-spec';
import { formatBraces } from '../format-templates';
import { charactersOf } from '../items';
import type { Methods } from '../native';
import type { Python } from '../python';
import { textFrom } from '../text';
import { Bytes, known, type Result, type Text, type Value } from '../values';

type Method = (self: string, call: Call, py: Python) => Result;

const matching =
  (pattern: RegExp): Method =>
  (self) =>
    pattern.test(self);

/** Where the optional `start` and `end` arguments at `position` cut the string. */
function window(self: string, call: Call, position: number): { text: string; offset: number } {
  const start = call.int(position, undefined, 0);
  const offset = start < 0 ? Math.max(0, self.length + start) : start;
  return { text: self.slice(offset, call.int(position + 1, undefined, self.length)), offset };
}

const finding =
  (search: 'indexOf' | 'lastIndexOf', mustFind: boolean): Method =>
  (self, call, py) => {
    const { text, offset } = window(self, call, 1);
    const index = offset > self.length ? -1 : text[search](call.string(0));
    if (index >= 0) return index + offset;
    return mustFind ? py.raise('ValueError', 'substring not found') : -1;
  };

const affixed =
  (test: 'startsWith' | 'endsWith'): Method =>
  (self, call, py) => {
    const affix = unwrap(call.value(0));
    const { text } = window(self, call, 1);
    return (affix instanceof Tuple ? py.values(affix) : [affix]).some((option) =>
      text[test](known(textFrom(py, option))),
    );
  };

const stripping =
  (fromStart: boolean, fromEnd: boolean): Method =>
  (self, call) => {
    const unwanted = call.optional(0) === undefined ? undefined : new Set(call.string(0));
    const isKept = (character: string): boolean => (unwanted ? !unwanted.has(character) : character.trim() !== '');
    const characters = Array.from(self);
    const first = characters.findIndex(isKept);
    if (first < 0) return '';
    return characters.slice(fromStart ? first : 0, fromEnd ? characters.findLastIndex(isKept) + 1 : undefined).join('');
  };

const reverse = (text: string): string => Array.from(text).reverse().join('');

function split(self: string, separator: string | undefined, limit: number): string[] {
  const parts: string[] = [];
  if (separator !== undefined) {
    const all = self.split(separator);
    return limit < 0 || limit >= all.length - 1 ? all : [...all.slice(0, limit), all.slice(limit).join(separator)];
  }
  for (const { 0: word, index } of self.matchAll(/\S+/g)) {
    if (parts.length === limit) return [...parts, self.slice(index)];
    parts.push(word);
  }
  return parts;
}

const splitting =
  (fromEnd: boolean): Method =>
  (self, call, py) => {
    const separator = call.optional(0, 'sep') === undefined ? undefined : call.string(0, 'sep');
    const limit = call.int(1, 'maxsplit', -1);
    if (separator === '') py.raise('ValueError', 'empty separator');
    return charged(
      py,
      fromEnd
        ? split(reverse(self), separator && reverse(separator), limit)
            .map(reverse)
            .reverse()
        : split(self, separator, limit),
    );
  };

function charged(py: Python, parts: readonly string[]): List {
  py.budget.tick(parts.length);
  return list(parts);
}

const partitioning =
  (fromEnd: boolean): Method =>
  (self, call, py) => {
    const separator = call.string(0);
    if (separator === '') py.raise('ValueError', 'empty separator');
    const index = fromEnd ? self.lastIndexOf(separator) : self.indexOf(separator);
    if (index < 0) return tuple(fromEnd ? ['', '', self] : [self, '', '']);
    return tuple([self.slice(0, index), separator, self.slice(index + separator.length)]);
  };

const padding =
  (align: '<' | '>'): Method =>
  (self, call, py) =>
    pad(py, self, call.int(0), call.string(1, undefined, ' '), align);

const capitalize = (text: string): string =>
  text.replace(/^(.)(.*)$/su, (_, first: string, others: string) => first.toUpperCase() + others.toLowerCase());
const title = (text: string): string => text.replace(/\p{Cased}+/gu, capitalize);

function joinWith(py: Python, separator: Text, items: readonly Text[]): Text {
  return py.concat(items.flatMap((item, i) => (i === 0 ? [item] : [separator, item])));
}

function replace(self: string, call: Call, py: Python): Text {
  const [old, count] = [call.string(0), call.int(2, 'count', -1)];
  const pieces = old === '' ? ['', ...Array.from(self), ''] : self.split(old);
  const cut = count < 0 ? pieces.length : count + 1;
  const tail = pieces
    .slice(cut)
    .map((piece) => old + piece)
    .join('');
  py.budget.tick(pieces.length >> 2);
  return py.concat([joinWith(py, textFrom(py, call.value(1)), pieces.slice(0, cut)), tail]);
}

function translate(self: string, call: Call, py: Python): Text {
  const table = call.value(0);
  const translated = (character: string): Text => {
    const entry = py.attempt('LookupError', () => py.getItem(table, character.codePointAt(0) ?? 0));
    const value = entry ? (entry.value ?? '') : character;
    return typeof value === 'number' ? String.fromCodePoint(value) : textFrom(py, value);
  };
  return py.concat(Array.from(self, translated));
}

export function translationTable(call: Call, py: Python): Dict {
  const table = new Dict();
  const pointOf = (key: Value): Value => (typeof key === 'string' ? (key.codePointAt(0) ?? 0) : key);
  const source = call.value(0);
  const targets = source instanceof Dict ? undefined : py.values(call.value(1));
  py.values(source).forEach((key, i) =>
    table.set(pointOf(key), targets ? pointOf(targets[i] ?? null) : py.getItem(source, key)),
  );
  for (const dropped of call.string(2, undefined, '')) table.set(pointOf(dropped), null);
  return table;
}

export const stringMethods: Methods<string> = {
  lower: (self) => self.toLowerCase(),
  casefold: (self) => self.toUpperCase().toLowerCase(),
  upper: (self) => self.toUpperCase(),
  capitalize,
  title,
  swapcase: (self) =>
    self.replace(/\p{Cased}/gu, (letter) =>
      letter === letter.toLowerCase() ? letter.toUpperCase() : letter.toLowerCase(),
    ),
  strip: stripping(true, true),
  lstrip: stripping(true, false),
  rstrip: stripping(false, true),
  removeprefix: (self, call) => (self.startsWith(call.string(0)) ? self.slice(call.string(0).length) : self),
  removesuffix: (self, call) =>
    self.endsWith(call.string(0)) ? self.slice(0, self.length - call.string(0).length) : self,
  split: splitting(false),
  rsplit: splitting(true),
  splitlines: (self, call, py) => {
    const lines = self.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];
    return charged(py, call.flag(0, 'keepends') ? lines : lines.map((line) => line.replace(/\r?\n$|\r$/, '')));
  },
  partition: partitioning(false),
  rpartition: partitioning(true),
  join: (self, call, py) =>
    joinWith(
      py,
      self,
      py.values(call.value(0)).map((item) => textFrom(py, item)),
    ),
  replace,
  translate,
  startswith: affixed('startsWith'),
  endswith: affixed('endsWith'),
  find: finding('indexOf', false),
  rfind: finding('lastIndexOf', false),
  index: finding('indexOf', true),
  rindex: finding('lastIndexOf', true),
  count: (self, call) => {
    const [{ text }, part] = [window(self, call, 1), call.string(0)];
    return part === '' ? text.length + 1 : text.split(part).length - 1;
  },
  format: (self, call, py) =>
    formatBraces(py, self, (name) => {
      const found = typeof name === 'number' ? call.find(name) : call.find(-1, name);
      return found ? found.value : py.raise(typeof name === 'number' ? 'IndexError' : 'KeyError', String(name));
    }),
  format_map: (self, call, py) => formatBraces(py, self, (name) => py.getItem(call.value(0), name).value),
  ljust: padding('<'),
  rjust: padding('>'),
  center: (self, call, py) => {
    const [width, fill] = [call.int(0), call.string(1, undefined, ' ')];
    const room = Math.max(0, width - charactersOf(py, self).length);
    const before = Math.floor(room / 2) + (room & width & 1);
    return pad(py, pad(py, self, width - room + before, fill, '>'), width, fill, '<');
  },
  zfill: (self, call, py) => {
    const sign = /^[+-]/.test(self) ? self.charAt(0) : '';
    return sign + pad(py, self.slice(sign.length), call.int(0) - sign.length, '0', '>');
  },
  expandtabs: (self, _call, py) => (self.includes('\t') ? py.unknown('`expandtabs`', { knownType: 'str' }) : self),
  encode: (self, call, py) => {
    const encoding = call.string(0, 'encoding', 'utf-8');
    const text =
      /^ascii$/i.test(encoding) && call.string(1, 'errors', '') === 'ignore' ? self.replace(/\P{ASCII}/gu, '') : self;
    const isUtf8 = /^utf[-_]?8$/i.test(encoding) || (/^(ascii|latin|iso)/i.test(encoding) && !/\P{ASCII}/u.test(text));
    return isUtf8 ? new Bytes(new TextEncoder().encode(text)) : py.unknown('text in an encoding other than UTF-8');
  },
  isdigit: matching(/^\p{Nd}+$/u),
  isdecimal: matching(/^\p{Nd}+$/u),
  isnumeric: matching(/^\p{N}+$/u),
  isalpha: matching(/^\p{L}+$/u),
  isalnum: matching(/^[\p{L}\p{N}]+$/u),
  isspace: matching(/^\s+$/),
  isascii: matching(/^\p{ASCII}*$/u),
  isprintable: matching(/^(?: |[^\p{C}\p{Z}])*$/u),
  isidentifier: matching(/^[\p{XID_Start}_]\p{XID_Continue}*$/u),
  islower: (self) => /\p{Cased}/u.test(self) && self === self.toLowerCase(),
  isupper: (self) => /\p{Cased}/u.test(self) && self === self.toUpperCase(),
  istitle: (self) => /\p{Cased}/u.test(self) && self === title(self),
};

import { code } from '../../base/text';
import { specialMethod } from './attributes';
import { Instance, PyClass, unwrap } from './classes';
import { Dict, List, PySet, Sequence } from './containers';
import type { Interpreter } from './interpreter';
import type { Python } from './python';
import { Float, PyObject, type Text, Unknown, type Value } from './values';

export function isText(value: Value): value is Text {
  return typeof value === 'string' || (value instanceof Unknown && value.details.knownType === 'str');
}

export function concat(py: Python, texts: readonly Text[]): Text {
  const parts: Text[] = [];
  for (const text of texts) {
    for (const part of typeof text === 'string' ? [text] : (text.details.parts ?? [text])) {
      py.budget.tick(typeof part === 'string' ? part.length >> 4 : 1);
      const last = parts.at(-1);
      if (typeof part === 'string' && typeof last === 'string') parts[parts.length - 1] = last + part;
      else if (part !== '') parts.push(part);
    }
  }
  const source = parts.find((part) => part instanceof Unknown);
  if (!source) return parts[0] ?? '';
  if (parts.length === 1)
    return source.details.knownType === 'str'
      ? source
      : py.derive(source, 'str', { knownType: 'str', inputs: [source] });
  const spelled = parts.map((part) =>
    typeof part === 'string' ? JSON.stringify(part) : part === source ? '?' : part.key,
  );
  return py.derive(source, `in ${spelled.join()}`, { knownType: 'str', parts });
}

/** A conversion in a format string: `!s`, `!r` or `!a`. */
export function convert(py: Python, value: Value, conversion: string | undefined): Value {
  if (conversion === undefined) return value;
  const text = conversion === 's' ? py.str(value) : py.repr(value);
  return conversion === 'a' && typeof text === 'string' ? text.replace(/[^\0-~]/gu, escapeOf) : text;
}

export function textFrom(py: Python, result: Value): Text {
  const text = unwrap(result);
  if (text instanceof Unknown) return concat(py, [text]);
  return typeof text === 'string' ? text : py.raise('TypeError', 'expected a string');
}

export function str(py: Interpreter, value: Value): Text {
  if (typeof value === 'string') return value;
  if (value instanceof Unknown) return concat(py, [value]);
  const method = specialMethod(py, value, '__str__');
  if (method !== undefined) return textFrom(py, py.call(method).value);
  const inner = unwrap(value);
  return typeof inner === 'string'
    ? inner
    : ((inner instanceof PyObject ? inner.str?.(py) : undefined) ?? repr(py, value));
}

export function repr(py: Interpreter, value: Value, enclosing: readonly Value[] = []): Text {
  py.budget.tick(1 + (enclosing.length >> 3));
  if (value === null) return 'None';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'number') return String(value);
  if (typeof value === 'string') return concat(py, [quote(value)]);
  if (value instanceof Float) return floatText(value.number);
  if (value instanceof Unknown) return py.derive(value, 'repr', { knownType: 'str' });
  if (value instanceof PyClass && value.isNative) return `<class '${value.name}'>`;
  const method = specialMethod(py, value, '__repr__');
  if (method !== undefined) return textFrom(py, py.call(method).value);
  if (value instanceof Instance && value.inner !== undefined) return repr(py, value.inner, enclosing);
  return (
    value.repr?.(py) ??
    reprOfContainer(py, value, enclosing) ??
    py.unknown(`the text of a ${code(value.typeName)}`, { knownType: 'str' })
  );
}

function reprOfContainer(py: Interpreter, value: PyObject, enclosing: readonly Value[]): Text | undefined {
  if (!(value instanceof Sequence || value instanceof Dict || value instanceof PySet)) return undefined;
  if (value.rest) return py.derive(value.rest, undefined, { knownType: 'str' });
  const [open = '', close = ''] = value instanceof List ? '[]' : value instanceof Sequence ? '()' : '{}';
  if (enclosing.includes(value)) return `${open}...${close}`;
  const within = [...enclosing, value];
  const show = (item: Value): Text => repr(py, item, within);
  const items =
    value instanceof Dict
      ? [...value.entries.values()].map((entry) => [show(entry.key), ': ', show(entry.value)])
      : py.values(value).map((item) => [show(item)]);
  if (value instanceof PySet && items.length === 0) return `${value.typeName}()`;
  const body = [
    open,
    ...items.flatMap((parts, i) => (i === 0 ? parts : [', ', ...parts])),
    open === '(' && items.length === 1 ? ',)' : close,
  ];
  return concat(py, value.typeName === 'frozenset' ? ['frozenset(', ...body, ')'] : body);
}

function quote(text: string): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(/[\\\p{C}\p{Z}]/gu, (character) =>
    character === ' ' ? character : escapeOf(character),
  );
  return mark + escaped.replaceAll(mark, `\\${mark}`) + mark;
}

const shortEscapes = new Map([
  ['\\', '\\\\'],
  ['\n', '\\n'],
  ['\r', '\\r'],
  ['\t', '\\t'],
]);

function escapeOf(character: string): string {
  const point = character.codePointAt(0) ?? 0;
  const [prefix, digits] = point < 0x100 ? ['x', 2] : point < 0x10000 ? ['u', 4] : ['U', 8];
  return shortEscapes.get(character) ?? `\\${prefix}${point.toString(16).padStart(digits, '0')}`;
}

/** Python's `repr` of a float: the shortest digits, with an exponent outside 1e-4 to 1e16. */
export function floatText(number: number): string {
  if (!Number.isFinite(number)) return Number.isNaN(number) ? 'nan' : number > 0 ? 'inf' : '-inf';
  const size = Math.abs(number);
  if (size !== 0 && (size < 1e-4 || size >= 1e16)) return withTwoDigitExponent(number.toExponential());
  return Object.is(number, -0) ? '-0.0' : Number.isInteger(number) ? `${number}.0` : String(number);
}

export function withTwoDigitExponent(text: string): string {
  return text.replace(/e([+-])(\d)$/, 'e$10$2');
}

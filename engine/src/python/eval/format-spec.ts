/** Python's format specification mini-language. */
import { specialMethod } from './attributes';
import { Instance, unwrap } from './classes';
import type { Interpreter } from './interpreter';
import { charactersOf } from './items';
import type { Python } from './python';
import { floatText, textFrom, withTwoDigitExponent } from './text';
import { Float, numberOf, PyObject, type Text, Unknown, type Value } from './values';

const specPattern =
  /^(?:(?<fill>.)?(?<align>[<>=^]))?(?<sign>[-+ ])?(?<alternate>#)?(?<zero>0)?(?<width>\d+)?(?<grouping>[,_])?(?:\.(?<precision>\d+))?(?<type>[a-zA-Z%])?$/su;

type Spec = Partial<
  Record<'fill' | 'align' | 'sign' | 'alternate' | 'zero' | 'width' | 'grouping' | 'precision' | 'type', string>
>;

export function formatValue(py: Interpreter, value: Value, text: string): Text {
  const method = specialMethod(py, value, '__format__');
  if (method !== undefined) return textFrom(py, py.call(method, [text]).value);
  if (text === '') return py.str(value);
  const inner =
    value instanceof Instance && value.type.lookUp('__str__') && typeof value.inner !== 'number'
      ? py.str(value)
      : unwrap(value);
  if (inner instanceof Unknown) return py.derive(inner, `:${text}`, { knownType: 'str' });
  const native = inner instanceof PyObject ? inner.format?.(py, text) : undefined;
  if (native !== undefined) return native;

  const spec: Spec | undefined = specPattern.exec(text)?.groups;
  const number = numberOf(inner);
  let result: string | undefined;
  if (spec && typeof inner === 'string') result = formatString(py, inner, spec);
  else if (spec && number !== undefined) result = formatNumber(py, number, inner instanceof Float, spec);
  return result ?? py.unknown('a format that dagcap does not evaluate', { knownType: 'str' });
}

function formatString(py: Python, text: string, spec: Spec): string {
  if (spec.type !== undefined && spec.type !== 's') py.raise('ValueError', 'unknown format code for str');
  const shown = spec.precision === undefined ? text : Array.from(text).slice(0, Number(spec.precision)).join('');
  return pad(py, shown, Number(spec.width ?? 0), spec.fill ?? (spec.zero ? '0' : ' '), spec.align ?? '<');
}

export function pad(py: Python, text: string, width: number, fill: string, align: string): string {
  const room = Math.max(0, width - charactersOf(py, text).length);
  py.budget.tick(room / 16);
  const before = align === '<' ? 0 : align === '^' ? Math.floor(room / 2) : room;
  return fill.repeat(before) + text + fill.repeat(room - before);
}

const radixes = new Map([
  ['b', 2],
  ['o', 8],
  ['x', 16],
  ['X', 16],
]);

function formatNumber(py: Python, number: number, isFloat: boolean, spec: Spec): string | undefined {
  const type = spec.type ?? (isFloat ? '' : 'd');
  if (type === 's' || (isFloat && (type === 'd' || radixes.has(type))))
    py.raise('ValueError', 'unknown format code for a number');
  let digits = digitsOf(Math.abs(number), type, spec.precision === undefined ? undefined : Number(spec.precision));
  const { grouping } = spec;
  if (digits === undefined || (grouping && (spec.zero ?? radixes.has(type)))) return undefined;
  if (grouping) digits = digits.replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, grouping));
  const sign = number < 0 || Object.is(number, -0) ? '-' : spec.sign === '-' ? '' : (spec.sign ?? '');
  const prefix = sign + (spec.alternate && radixes.has(type) ? `0${type}` : '');
  const [width, fill] = [Number(spec.width ?? 0), spec.fill ?? (spec.zero ? '0' : ' ')];
  const align = spec.align ?? (spec.zero ? '=' : '>');
  return align === '='
    ? prefix + pad(py, digits, width - prefix.length, fill, '>')
    : pad(py, prefix + digits, width, fill, align);
}

function digitsOf(size: number, type: string, precision: number | undefined): string | undefined {
  if (!(size < 1e21) || (precision ?? 0) > 60) return undefined;
  if (type !== type.toLowerCase()) return digitsOf(size, type.toLowerCase(), precision)?.toUpperCase();
  switch (type) {
    case 'd':
    case 'b':
    case 'o':
    case 'x':
      return size.toString(radixes.get(type) ?? 10);
    case 'f':
      return fixed(size, precision ?? 6);
    case '%':
      return `${fixed(size * 100, precision ?? 6)}%`;
    case 'e':
      return withTwoDigitExponent(size.toExponential(precision ?? 6));
    case 'g':
      return general(size, Math.max(1, precision ?? 6));
    default:
      return type === '' && precision === undefined ? floatText(size) : undefined;
  }
}

/** `toFixed` rounds an exact half up, where Python rounds it to even. */
export function fixed(size: number, places: number): string {
  const [, kept] = /^(\d+\.\d*?)50{30}$/.exec(size.toFixed(places + 31)) ?? [];
  const down = kept?.replace(/\.$/, '');
  return down !== undefined && Number(down.at(-1)) % 2 === 0 ? down : size.toFixed(places);
}

function general(size: number, significant: number): string {
  const scientific = size.toExponential(significant - 1);
  const exponent = Number(scientific.split('e')[1]);
  const text =
    exponent < -4 || exponent >= significant
      ? withTwoDigitExponent(scientific)
      : fixed(size, significant - 1 - exponent);
  return text.replace(/(\.\d*?)0*(?=e|$)/, '$1').replace(/\.(?=e|$)/, '');
}

import type { Call } from '../call';
import { unwrap } from '../classes';
import { fixed } from '../format-spec';
import { integer } from '../operators';
import type { Python } from '../python';
import { Float, giveUp, numberOf, PyObject, Unknown, type Value } from '../values';

/** The argument of `int` or `float`, after its class's own conversion. */
function operandOf(call: Call, py: Python, method: string): Value {
  const value = call.find(0)?.value ?? 0;
  const convert = py.typeOf(value).lookUp(method);
  return unwrap(convert ? py.call(convert.value, [value]).value : value);
}

function rejectOperand(py: Python, value: Value, name: string): never {
  if (value instanceof PyObject) giveUp(py.unknown(`the result of \`${name}\``));
  return py.raise(typeof value === 'string' ? 'ValueError' : 'TypeError', `invalid literal for ${name}()`);
}

export function toInt(call: Call, py: Python): Value {
  if (call.find(0)?.value === null) rejectOperand(py, null, 'int');
  const value = operandOf(call, py, '__int__');
  if (value instanceof Unknown) return py.derive(value, 'int', { knownType: 'int' });
  const number = numberOf(value);
  if (number !== undefined) return integer(py, Math.trunc(number));
  if (typeof value !== 'string') return rejectOperand(py, value, 'int');
  const radix = call.int(1, 'base', 10);
  const prefix =
    new Map([
      [2, '0b'],
      [8, '0o'],
      [16, '0x'],
    ]).get(radix) ?? '';
  const [, sign, digits = ''] =
    new RegExp(`^([+-]?)(?:${prefix})?([0-9a-z]+(?:_[0-9a-z]+)*)$`, 'i').exec(value.trim()) ?? [];
  const bare = digits.replaceAll('_', '');
  if (bare === '' || Array.from(bare).some((digit) => Number.isNaN(parseInt(digit, radix))))
    rejectOperand(py, value, 'int');
  return integer(py, parseInt(`${sign ?? ''}${bare}`, radix));
}

export function toFloat(call: Call, py: Python): Value {
  if (call.find(0)?.value === null) rejectOperand(py, null, 'float');
  const value = operandOf(call, py, '__float__');
  if (value instanceof Unknown) return py.derive(value, 'float', { knownType: 'float' });
  if (typeof value !== 'string') return new Float(numberOf(value) ?? rejectOperand(py, value, 'float'));
  const text = value
    .trim()
    .toLowerCase()
    .replace(/(?<=\d)_(?=\d)/g, '');
  if (!/^[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf|infinity|nan)$/.test(text))
    rejectOperand(py, value, 'float');
  return new Float(Number(text.replace(/inf.*/, 'Infinity')));
}

export function round(call: Call, py: Python): Value {
  const [number, places] = [call.number(0, 'number'), call.int(1, 'ndigits', 0)];
  if (!(Math.abs(number) < 1e21) || Math.abs(places) > 60) return py.unknown('the result of `round`');
  const scale = places < 0 ? 10 ** -places : 1;
  const rounded = Math.sign(number) * Number(fixed(Math.abs(number) / scale, Math.max(0, places))) * scale;
  return call.value(0, 'number') instanceof Float && call.optional(1, 'ndigits') !== undefined
    ? new Float(rounded)
    : integer(py, rounded);
}

/** Python's `builtins`. They are shared between runs, so none holds state. */
import { tuple } from '../containers';
import { errorClass, errorClasses } from '../errors';
import { functions } from '../native';
import type { NativeModule } from '../python';
import { convert } from '../text';
import { ellipsis, Float, notImplemented, type Value } from '../values';
import { iteration } from './iteration';
import { round } from './numbers';
import { frameFunctions, reflection } from './reflection';
import { builtinClasses } from './types';

export { isInstance, typeOf } from './types';

const others = functions({
  print: () => null,
  repr: (call, py) => py.repr(call.value(0)),
  ascii: (call, py) => convert(py, call.value(0), 'a'),
  format: (call, py) => py.format(call.value(0), call.string(1, undefined, '')),
  chr: (call, py) => {
    const point = call.int(0);
    return point >= 0 && point <= 0x10ffff
      ? String.fromCodePoint(point)
      : py.raise('ValueError', 'chr() arg not in range');
  },
  ord: (call, py) => call.string(0).codePointAt(0) ?? py.raise('TypeError', 'ord() expected a character'),
  bin: (call, py) => py.format(call.int(0), '#b'),
  oct: (call, py) => py.format(call.int(0), '#o'),
  hex: (call, py) => py.format(call.int(0), '#x'),
  abs: (call) => (call.value(0) instanceof Float ? new Float(Math.abs(call.number(0))) : Math.abs(call.int(0))),
  round,
  pow: (call, py) => {
    const power = py.operate('**', call.value(0), call.value(1));
    return call.optional(2) === undefined ? power : py.operate('%', power, call.value(2));
  },
  divmod: (call, py) =>
    tuple([py.operate('//', call.value(0), call.value(1)), py.operate('%', call.value(0), call.value(1))]),
  open: (call, py) => py.invoke(py.getAttribute(py.importModule('io'), 'open').value, call),
  __import__: (call, py) => {
    const module = py.importModule(call.string(0, 'name'));
    return call.flag(3, 'fromlist') ? module : py.importModule(call.string(0, 'name').replace(/\..*/s, ''));
  },
});

/** Names that exist but whose results are not modelled. */
const unmodelled =
  'aiter anext breakpoint bytearray compile complex copyright credits exit hash help id input license memoryview quit'.split(
    ' ',
  );

const builtins = new Map<string, Value>([
  ...errorClasses,
  ...[...builtinClasses, ...frameFunctions].map((value) => [value.name, value] as const),
  ...Object.entries({ ...others, ...functions(iteration), ...functions(reflection) }),
  ...Object.entries(
    functions(
      Object.fromEntries(unmodelled.map((name) => [name, (_call, py) => py.unknown(`the result of \`${name}\``)])),
    ),
  ),
  ['IOError', errorClass('OSError')],
  ['EnvironmentError', errorClass('OSError')],
  ['Ellipsis', ellipsis],
  ['NotImplemented', notImplemented],
  ['__debug__', true],
]);

export function findBuiltin(name: string): Value | undefined {
  return builtins.get(name);
}

export const builtinsModule: NativeModule = () => Object.fromEntries(builtins);

import {
  type Call,
  fn,
  functions,
  List,
  type NativeBody,
  type NativeModule,
  type Operator,
  plain,
  type Python,
  type Result,
  tuple,
  type Value,
} from '../../eval';

const arithmetic: Readonly<Record<string, Operator>> = {
  add: '+',
  concat: '+',
  sub: '-',
  mul: '*',
  truediv: '/',
  floordiv: '//',
  mod: '%',
  pow: '**',
  lshift: '<<',
  rshift: '>>',
  and_: '&',
  or_: '|',
  xor: '^',
};

const comparing =
  (holds: (order: number) => boolean): NativeBody =>
  (call, py) =>
    holds(py.compare(call.value(0), call.value(1)));

const addInPlace: NativeBody = (call, py) => {
  const target = call.value(0);
  if (!(target instanceof List)) return py.operate('+', target, call.value(1));
  py.call(py.getAttribute(target, 'extend').value, [call.traced(1)]);
  return call.traced(0);
};

/** A function that gets one part of its argument, or a tuple of several. */
const getter =
  (get: (py: Python, target: Value, call: Call, position: number) => Result): NativeBody =>
  (call, py) =>
    fn('getter', (inner) => {
      const parts = call.values.map((_, position) => get(py, inner.value(0), call, position));
      return parts.length === 1 ? (parts[0] ?? null) : tuple(parts);
    });

export const operator: NativeModule = () => ({
  ...Object.fromEntries(
    Object.entries(arithmetic).map(([name, symbol]) => [
      name,
      fn(name, (call, py) => py.operate(symbol, call.value(0), call.value(1))),
    ]),
  ),
  ...functions({
    iadd: addInPlace,
    iconcat: addInPlace,
    eq: (call, py) => py.equals(call.value(0), call.value(1)),
    ne: (call, py) => !py.equals(call.value(0), call.value(1)),
    lt: comparing((order) => order < 0),
    le: comparing((order) => order <= 0),
    gt: comparing((order) => order > 0),
    ge: comparing((order) => order >= 0),
    not_: (call) => !call.flag(0),
    contains: (call, py) => py.contains(call.value(0), call.value(1)),
    getitem: (call, py) => py.getItem(call.value(0), call.value(1)),
    itemgetter: getter((py, target, call, position) => py.getItem(target, call.value(position))),
    attrgetter: getter((py, target, call, position) =>
      call
        .string(position)
        .split('.')
        .reduce<Result>((holder, name) => py.getAttribute(plain(holder), name), target),
    ),
    methodcaller: (call, py) =>
      fn('methodcaller', (inner) =>
        py.invoke(py.getAttribute(inner.value(0), call.string(0)).value, call.with(call.positional.slice(1))),
      ),
  }),
});

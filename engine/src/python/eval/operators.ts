import { tryEach } from './alternatives';
import { specialMethod } from './attributes';
import { extend, update } from './builtins/filling';
import { combineSets } from './builtins/sets';
import { GenericAlias, PyClass, unwrap } from './classes';
import { keyFor } from './comparison';
import { Dict, List, PySet, Sequence, Tuple } from './containers';
import { formatPercent } from './format-templates';
import type { Interpreter } from './interpreter';
import type { Python } from './python';
import { isText } from './text';
import {
  Float,
  known,
  notImplemented,
  numberOf,
  type Operator,
  plain,
  PyObject,
  typeNameOf,
  Unknown,
  type Value,
} from './values';

const methodNames: Readonly<Record<Operator, string>> = {
  '+': 'add',
  '-': 'sub',
  '*': 'mul',
  '/': 'truediv',
  '//': 'floordiv',
  '%': 'mod',
  '**': 'pow',
  '<<': 'lshift',
  '>>': 'rshift',
  '|': 'or',
  '^': 'xor',
  '&': 'and',
  '@': 'matmul',
};

export function operate(py: Interpreter, operator: Operator, left: Value, right: Value): Value {
  const name = methodNames[operator];
  const custom = tryMethod(py, left, `__${name}__`, right) ?? tryMethod(py, right, `__r${name}__`, left);
  if (custom) return custom.value;
  const [a, b] = [unwrap(left), unwrap(right)];
  let result = a instanceof PyObject ? a.operate?.(py, operator, b, false) : undefined;
  if (result === undefined && b instanceof PyObject) result = b.operate?.(py, operator, a, true);
  if (result === undefined)
    result = operateOnBuiltins(py, operator, a, operator === '%' && typeof a === 'string' ? right : b);
  if (result === undefined) result = py.framework.operate(operator, left, right);
  if (result !== undefined) return plain(result);

  const source = [a, b].find((operand) => operand instanceof Unknown);
  if (source) {
    const [first, second] = [keyFor(a), keyFor(b)];
    const step =
      first === undefined || second === undefined
        ? undefined
        : a === source
          ? `${operator} ${second}`
          : `r${operator} ${first}`;
    return py.derive(source, step, {
      inputs: [left, right],
      knownType: operator === '*' || operator === '%' ? textType(a) : undefined,
    });
  }
  if (py.typeOf(left).isPartial || py.typeOf(right).isPartial)
    return py.unknown(`the result of \`${operator}\``, { inputs: [left, right] });
  return py.raise(
    'TypeError',
    `unsupported operand type(s) for ${operator}: '${typeNameOf(left)}' and '${typeNameOf(right)}'`,
  );
}

function textType(value: Value): string | undefined {
  return isText(value) ? 'str' : undefined;
}

function tryMethod(py: Interpreter, target: Value, name: string, other: Value): { readonly value: Value } | undefined {
  const method = specialMethod(py, target, name);
  const result = method === undefined ? undefined : py.call(method, [other]);
  return result?.value === notImplemented ? undefined : result;
}

export function operateInPlace(py: Interpreter, operator: Operator, left: Value, right: Value): Value {
  const custom = tryMethod(py, left, `__i${methodNames[operator]}__`, right);
  if (custom) return custom.value;
  const target = unwrap(left);
  if (target instanceof Unknown && (operator === '+' || operator === '|'))
    tryEach(py, target, (each) => operateInPlace(py, operator, each, right));
  if (target instanceof List && operator === '+') {
    py.willChange(target);
    extend(py, target, right);
  } else if (target instanceof Dict && operator === '|') {
    py.willChange(target);
    update(py, target, right);
  } else {
    const result = operate(py, operator, left, right);
    if (!(target instanceof PySet && target.typeName === 'set' && result instanceof PySet)) return result;
    py.willChange(target);
    target.restore(result.save());
  }
  return left;
}

function operateOnBuiltins(py: Interpreter, operator: Operator, a: Value, b: Value): Value | undefined {
  const [x, y] = [numberOf(a), numberOf(b)];
  if (x !== undefined && y !== undefined) {
    if (a instanceof Float || b instanceof Float || operator === '/' || (operator === '**' && y < 0)) {
      const result = arithmetic(py, operator, x, y);
      return result === undefined ? undefined : new Float(result);
    }
    const result = arithmetic(py, operator, x, y) ?? bitwise(py, operator, x, y);
    if (result === undefined) return undefined;
    return typeof a === 'boolean' && typeof b === 'boolean' && '&|^'.includes(operator)
      ? result === 1
      : integer(py, result);
  }
  if (operator === '+') return add(py, a, b);
  if (operator === '*') return repeat(py, a, b) ?? repeat(py, b, a);
  if (operator === '%' && typeof a === 'string') return formatPercent(py, a, b);
  if (a instanceof PySet && b instanceof PySet) return combineSets(py, operator, a, b);
  if (operator !== '|') return undefined;
  if (
    (a instanceof Dict || b instanceof Dict) &&
    [a, b].every((side) => side instanceof Dict || side instanceof Unknown)
  ) {
    return update(py, update(py, new Dict(), a), b);
  }
  const isType = (side: Value): boolean => side instanceof PyClass || side instanceof GenericAlias;
  const options = (side: Value): readonly Value[] =>
    side instanceof GenericAlias && side.origin === null ? side.parameters : [side];
  return isType(a) || isType(b) ? new GenericAlias(null, [...options(a), ...options(b)]) : undefined;
}

function add(py: Interpreter, a: Value, b: Value): Value | undefined {
  if ((isText(a) && (isText(b) || b instanceof Unknown)) || (a instanceof Unknown && isText(b)))
    return py.concat([a, b]);
  const sample = [a, b].find((side) => side instanceof Sequence);
  if (
    !sample ||
    ![a, b].every(
      (side) =>
        side instanceof Unknown || (side instanceof Sequence && side instanceof List === sample instanceof List),
    )
  ) {
    return undefined;
  }
  const joined = extend(py, extend(py, new List([]), a), b);
  return sample instanceof List ? joined : new Tuple(joined.items, joined.rest);
}

function repeat(py: Python, repeated: Value, count: Value): Value | undefined {
  if (typeof count !== 'number' && typeof count !== 'boolean') return undefined;
  const times = Math.max(0, Number(count));
  if (typeof repeated === 'string') {
    py.budget.tick((repeated.length * times) / 16);
    return repeated.repeat(times);
  }
  if (!(repeated instanceof Sequence)) return undefined;
  const once = py.items(repeated);
  py.budget.tick(once.length * times);
  const items = once.length === 0 ? [] : Array.from({ length: times }, () => once).flat();
  return repeated instanceof List ? new List(items) : new Tuple(items);
}

function arithmetic(py: Python, operator: Operator, x: number, y: number): number | undefined {
  const divides = operator === '/' || operator === '//' || operator === '%';
  if (divides ? y === 0 : operator === '**' && x === 0 && y < 0) py.raise('ZeroDivisionError', 'division by zero');
  switch (operator) {
    case '+':
      return x + y;
    case '-':
      return x - y;
    case '*':
      return x * y;
    case '/':
      return x / y;
    case '//':
      return Math.round((x - modulo(x, y)) / y);
    case '%':
      return modulo(x, y);
    case '**':
      return x ** y;
    default:
      return undefined;
  }
}

/** Python's remainder has the sign of the divisor. */
function modulo(x: number, y: number): number {
  const remainder = x % y;
  if (remainder === 0) return y < 0 ? -0 : 0;
  return remainder < 0 === y < 0 ? remainder : remainder + y;
}

function bitwise(py: Python, operator: Operator, x: number, y: number): number | undefined {
  if (operator === '&') return Number(BigInt(x) & BigInt(y));
  if (operator === '|') return Number(BigInt(x) | BigInt(y));
  if (operator === '^') return Number(BigInt(x) ^ BigInt(y));
  if (operator !== '<<' && operator !== '>>') return undefined;
  if (y < 0) py.raise('ValueError', 'negative shift count');
  return operator === '<<' ? x * 2 ** y : Number(BigInt(x) >> BigInt(y));
}

/** An `int`, or an unknown one where JavaScript would lose digits. */
export function integer(py: Python, number: number): Value {
  return Number.isSafeInteger(number)
    ? number + 0
    : py.unknown('a very large number', { knownType: 'int', truth: true });
}

export function operateUnary(py: Interpreter, operator: '+' | '-' | '~', operand: Value): Value {
  const method = specialMethod(py, operand, { '+': '__pos__', '-': '__neg__', '~': '__invert__' }[operator]);
  if (method !== undefined) return py.call(method).value;
  const value = known(unwrap(operand));
  const number = numberOf(value);
  if (number === undefined) {
    const negated = operator === '-' && value instanceof PyObject ? value.negate?.(py) : undefined;
    return negated === undefined ? py.unknown(`the result of \`${operator}\``) : plain(negated);
  }
  const result = operator === '+' ? number : operator === '-' ? -number : -number - 1;
  return value instanceof Float ? new Float(result) : result + 0;
}

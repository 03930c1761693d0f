import type { ComparisonOperator } from '../syntax';
import { specialMethod } from './attributes';
import { Instance, PyClass, unwrap } from './classes';
import { Dict, List, PySet, Sequence } from './containers';
import type { Interpreter } from './interpreter';
import type { Python } from './python';
import {
  giveUp,
  hashKeyOf,
  known,
  mayBeData,
  notImplemented,
  numberOf,
  PyObject,
  typeNameOf,
  Unknowable,
  Unknown,
  type Value,
} from './values';

/** Whether a value counts as true, or the unknown that decides it. */
export function truthOf(py: Interpreter, value: Value): boolean | Unknown {
  if (!(value instanceof PyObject)) return Boolean(value);
  if (value instanceof Unknown) return truthOfUnknown(py, value);
  try {
    const method = specialMethod(py, value, '__bool__') ?? specialMethod(py, value, '__len__');
    if (method !== undefined) return truthOf(py, py.call(method).value);
    if (value instanceof Instance) return value.inner === undefined || truthOf(py, value.inner);
    return value.isTrue?.(py) ?? value.length?.(py) !== 0;
  } catch (thrown) {
    const doubt = py.unknownBehind(thrown);
    return py.branches.decided(doubt) ?? doubt;
  }
}

function truthOfUnknown(py: Interpreter, value: Unknown): boolean | Unknown {
  const { truth, parts, knownType, madeBy } = value.details;
  if (truth !== undefined) return truth;
  const isLibraryObject = knownType !== undefined && madeBy !== undefined;
  if (isLibraryObject || parts?.some((part) => typeof part === 'string')) return true;
  return py.branches.decided(value) ?? value;
}

export function isTrue(py: Interpreter, value: Value): boolean {
  return known(truthOf(py, value));
}

export function negation(py: Python, truth: boolean | Unknown): boolean | Unknown {
  return truth instanceof Unknown ? py.derive(truth, 'not', { negates: truth, knownType: 'bool' }) : !truth;
}

/** How a value is spelled in the key of an unknown that depends on it; `undefined` for one that may change. */
export function keyFor(value: Value): string | undefined {
  if (value instanceof Unknown) return value.key;
  const key = hashKeyOf(value);
  return key instanceof PyObject || (typeof key === 'string' && key.length > 200) ? undefined : JSON.stringify(key);
}

export function compareValues(py: Interpreter, operator: ComparisonOperator, left: Value, right: Value): Value {
  if (operator === 'is not' || operator === 'not in' || operator === '!=') {
    const custom = operator === '!=' ? tryComparison(py, left, '__ne__', right) : undefined;
    const positive = ({ 'is not': 'is', 'not in': 'in', '!=': '==' } as const)[operator];
    return custom ?? negation(py, truthOf(py, compareValues(py, positive, left, right)));
  }
  try {
    if (operator === 'is') return isIdentical(py, left, right);
    if (operator === '==') return equals(py, left, right);
    return operator === 'in' ? py.contains(right, left) : order(py, operator, left, right);
  } catch (thrown) {
    if (!(thrown instanceof Unknowable)) throw thrown;
    const condition = conditionFor(py, operator, left, right, thrown.unknown);
    return py.branches.decided(condition) ?? condition;
  }
}

/** The same test of the same unknown is the same condition wherever it is written. */
function conditionFor(py: Python, operator: string, left: Value, right: Value, source: Unknown): Unknown {
  const isEquality = operator === '==' || operator === 'is';
  const other = left === source ? right : right === source ? left : undefined;
  const items = other instanceof Sequence && !other.rest ? other.items.map(({ value }) => keyFor(value)) : undefined;
  const spelled = other === undefined ? undefined : items && !items.includes(undefined) ? items.join() : keyFor(other);
  if (spelled === undefined) return py.derive(source, undefined, { knownType: 'bool' });
  if (!isEquality)
    return py.derive(source, `${left === source ? '' : 'r'}${operator} ${spelled}`, { knownType: 'bool' });
  const tests =
    other instanceof Unknown
      ? undefined
      : { key: source.key, constant: spelled, isTrue: other instanceof PyObject ? undefined : Boolean(other) };
  return py.derive(source, `== ${spelled}`, { tests, knownType: 'bool' });
}

function isIdentical(py: Interpreter, left: Value, right: Value): boolean {
  if (left instanceof Unknown || right instanceof Unknown) return unknownEquals(py, left, right);
  return left === right || (left instanceof PyClass && hashKeyOf(left) === hashKeyOf(right));
}

function unknownEquals(py: Interpreter, left: Value, right: Value): boolean {
  const [doubt, other] = left instanceof Unknown ? [left, right] : [right, left];
  if (!(doubt instanceof Unknown)) return false;
  if (other instanceof Unknown) return other.key === doubt.key || giveUp(doubt);
  const { knownType, parts, path } = doubt.details;
  if (
    other === null &&
    (knownType !== undefined || (path !== undefined && !mayBeData(path)) || truthOfUnknown(py, doubt) === true)
  )
    return false;
  if (knownType === 'str' && typeof other !== 'string') return false;
  if (parts && typeof other === 'string') {
    const [first, last] = [parts[0], parts.at(-1)];
    if ((typeof first === 'string' && !other.startsWith(first)) || (typeof last === 'string' && !other.endsWith(last)))
      return false;
  }
  return giveUp(doubt);
}

function tryComparison(py: Interpreter, target: Value, name: string, other: Value): Value | undefined {
  const method = specialMethod(py, target, name);
  const result = method === undefined ? undefined : py.call(method, [other]).value;
  return result === notImplemented ? undefined : result;
}

export function equals(py: Interpreter, left: Value, right: Value): boolean {
  py.budget.tick(typeof left === 'string' ? 1 + (left.length >> 10) : 1);
  if (left === right) return true;
  if (left instanceof Unknown || right instanceof Unknown) return unknownEquals(py, unwrap(left), unwrap(right));
  const custom = tryComparison(py, left, '__eq__', right) ?? tryComparison(py, right, '__eq__', left);
  if (custom !== undefined) return isTrue(py, custom);
  const [a, b] = [unwrap(left), unwrap(right)];
  if (a instanceof Sequence && b instanceof Sequence) {
    if (a instanceof List !== b instanceof List || py.length(a) !== py.length(b)) return false;
    return a.items.every(({ value }, i) => equals(py, value, b.items[i]?.value ?? null));
  }
  if (a instanceof PySet && b instanceof PySet) return a.length() === b.length() && isSubset(py, a, b);
  if (a instanceof Dict && b instanceof Dict) {
    if (a.length() !== b.length()) return false;
    return [...a.walk()].every(
      ({ key, value }) => b.lookUp(key) !== undefined && equals(py, value, b.get(key)?.value ?? null),
    );
  }
  const native =
    (a instanceof PyObject ? a.equals?.(py, b) : undefined) ?? (b instanceof PyObject ? b.equals?.(py, a) : undefined);
  return native ?? hashKeyOf(a) === hashKeyOf(b);
}

export function isSubset(py: Python, inner: Value, outer: Value): boolean {
  return py.order.ignoring(() => py.values(inner)).every((item) => py.contains(outer, item));
}

const orderMethods = {
  '<': ['__lt__', '__gt__'],
  '>': ['__gt__', '__lt__'],
  '<=': ['__le__', '__ge__'],
  '>=': ['__ge__', '__le__'],
} as const;

function order(py: Interpreter, operator: keyof typeof orderMethods, left: Value, right: Value): Value {
  const [name, reflected] = orderMethods[operator];
  const custom = tryComparison(py, left, name, right) ?? tryComparison(py, right, reflected, left);
  if (custom !== undefined) return custom;
  const allowsEqual = operator.endsWith('=');
  const [low, high] = operator.startsWith('<') ? [left, right] : [right, left];
  if (low instanceof PySet && high instanceof PySet)
    return isSubset(py, low, high) && (allowsEqual || low.length() < high.length());
  const sign = compare(py, low, high);
  return sign < 0 || (allowsEqual && sign === 0);
}

export function compare(py: Interpreter, left: Value, right: Value): number {
  py.budget.tick();
  const isLess = tryComparison(py, left, '__lt__', right);
  if (isLess !== undefined)
    return isTrue(py, isLess) ? -1 : Number(isTrue(py, tryComparison(py, right, '__lt__', left) ?? false));
  const [a, b] = [known(unwrap(left)), known(unwrap(right))];
  const [x, y] = [numberOf(a), numberOf(b)];
  if (x !== undefined && y !== undefined) return x === y ? 0 : x - y;
  if (typeof a === 'string' && typeof b === 'string') return a < b ? -1 : Number(a > b);
  if (a instanceof Sequence && b instanceof Sequence) {
    const [mine, theirs] = [py.values(a), py.values(b)];
    const index = mine.findIndex((item, i) => i < theirs.length && !equals(py, item, theirs[i] ?? null));
    return index < 0 ? mine.length - theirs.length : compare(py, mine[index] ?? null, theirs[index] ?? null);
  }
  const forward = a instanceof PyObject ? a.compare?.(py, b) : undefined;
  if (forward !== undefined) return forward;
  const backward = b instanceof PyObject ? b.compare?.(py, a) : undefined;
  if (backward !== undefined) return -backward;
  if (py.typeOf(a).isPartial || py.typeOf(b).isPartial) giveUp(py.unknown('a comparison'));
  return py.raise('TypeError', `'<' not supported between instances of '${typeNameOf(a)}' and '${typeNameOf(b)}'`);
}

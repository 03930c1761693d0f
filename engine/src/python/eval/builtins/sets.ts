import type { Call } from '../call';
import { isSubset } from '../comparison';
import { PySet } from '../containers';
import { errorClass, raiseError } from '../errors';
import type { Methods } from '../native';
import type { Python } from '../python';
import { type Operator, type Value } from '../values';
import { clearTable, removeEntry } from './dicts';
import { extend } from './filling';

export function combineSets(py: Python, operator: Operator, left: PySet, right: PySet): PySet | undefined {
  const result = new PySet(left.typeName);
  const keep = (from: PySet, other: PySet, isShared: boolean): PySet => {
    for (const item of py.order.ignoring(() => py.items(from)))
      if (py.contains(other, item.value) === isShared) result.add(item);
    return result;
  };
  if (operator === '|') return extend(py, extend(py, result, left), right);
  if (operator === '&' || operator === '-') return keep(left, right, operator === '&');
  if (operator !== '^') return undefined;
  keep(left, right, false);
  return keep(right, left, false);
}

const setOf = (py: Python, source: Value): PySet => extend(py, new PySet(), source);

const combining =
  (operator: Operator) =>
  (self: PySet, call: Call, py: Python): PySet =>
    call.values.reduce<PySet>(
      (result, other) => combineSets(py, operator, result, setOf(py, other)) ?? result,
      extend(py, new PySet(self.typeName), self),
    );

const changing =
  (operator: Operator) =>
  (self: PySet, call: Call, py: Python): null => {
    py.willChange(self);
    try {
      self.restore(combining(operator)(self, call, py).save());
    } catch (thrown) {
      self.restore({ entries: new Map(), rest: py.derive(py.unknownBehind(thrown)) });
    }
    return null;
  };

export const setMethods: Methods<PySet> = {
  copy: combining('|'),
  union: combining('|'),
  intersection: combining('&'),
  difference: combining('-'),
  symmetric_difference: combining('^'),
  update: changing('|'),
  intersection_update: changing('&'),
  difference_update: changing('-'),
  symmetric_difference_update: changing('^'),
  issubset: (self, call, py) => isSubset(py, self, setOf(py, call.value(0))),
  issuperset: (self, call, py) => isSubset(py, call.value(0), self),
  isdisjoint: (self, call, py) => !py.values(call.value(0)).some((item) => py.contains(self, item)),
  clear: clearTable,
  add: (self, call, py) => {
    py.willChange(self);
    self.add(call.traced(0));
    return null;
  },
  discard: (self, call, py) => {
    removeEntry(py, self, call.value(0));
    return null;
  },
  remove: (self, call, py) =>
    removeEntry(py, self, call.value(0)) ? null : raiseError(py, errorClass('KeyError'), call.value(0)),
  pop: (self, _call, py) => {
    const [first] = py.iterate(self);
    return removeEntry(py, self, first?.value ?? null)?.key ?? py.raise('KeyError', 'pop from an empty set');
  },
};

/** Iterating, measuring and subscripting. */
import { code } from '../../base/text';
import { doubtEntries, itemsAt, tryEach } from './alternatives';
import { bound, NamespaceDict, specialMethod } from './attributes';
import { GenericAlias, Instance, PyClass, unwrap } from './classes';
import { keyFor } from './comparison';
import { Dict, List, Sequence, Slice, Tuple } from './containers';
import { errorClass, raiseError } from './errors';
import type { Interpreter } from './interpreter';
import type { Python } from './python';
import {
  giveUp,
  known,
  PyObject,
  type Result,
  traced,
  type Traced,
  typeNameOf,
  Unknowable,
  Unknown,
  type Value,
} from './values';

export function* iterate(py: Interpreter, iterable: Value): Generator<Traced> {
  for (const item of sourceOf(py, iterable)) {
    py.budget.tick();
    yield traced(item);
  }
}

function sourceOf(py: Interpreter, iterable: Value): Iterable<Result> {
  if (typeof iterable === 'string') return iterable;
  if (iterable instanceof PyClass)
    return iterable.hook('iterate')?.(iterable, py) ?? unsupported(py, iterable, 'iterable');
  if (iterable instanceof Instance) {
    const start = specialMethod(py, iterable, '__iter__');
    const iterator = start === undefined ? iterable : py.call(start).value;
    const advance = specialMethod(py, iterator, '__next__');
    if (advance !== undefined) return repeatedly(() => py.attempt('StopIteration', () => py.call(advance)));
    if (iterator !== iterable) return sourceOf(py, iterator);
    if (iterable.inner !== undefined) return sourceOf(py, iterable.inner);
    const get = specialMethod(py, iterable, '__getitem__');
    if (get !== undefined) return repeatedly((index) => py.attempt('IndexError', () => py.call(get, [index])));
  }
  return (iterable instanceof PyObject ? iterable.iterate?.(py) : undefined) ?? unsupported(py, iterable, 'iterable');
}

function* repeatedly(next: (index: number) => Traced | undefined): Generator<Traced> {
  for (let index = 0, item = next(0); item; item = next(++index)) yield item;
}

function unsupported(py: Python, target: Value, ability: string): never {
  if (target instanceof Unknown) giveUp(target);
  const type = target instanceof PyClass ? target : py.typeOf(target);
  if (type.mro.some(({ isPartial }) => isPartial)) giveUp(py.unknown(`the contents of a ${code(type.name)}`));
  return py.raise('TypeError', `'${typeNameOf(target)}' object is not ${ability}`);
}

export function length(py: Interpreter, value: Value): number {
  const method = specialMethod(py, value, '__len__');
  if (method !== undefined) return indexOf(py, py.call(method).value);
  const target = unwrap(value);
  if (typeof target === 'string') return charactersOf(py, target).length;
  if (target instanceof PyClass) return py.items(target).length;
  return (target instanceof PyObject ? target.length?.(py) : undefined) ?? unsupported(py, target, 'sized');
}

/** Python indexes a string by code point. */
export function charactersOf(py: Python, text: string): string | string[] {
  py.budget.tick(text.length >> 6);
  return /[\ud800-\udbff]/.test(text) ? Array.from(text) : text;
}

export function contains(py: Interpreter, container: Value, item: Value): boolean {
  const method = specialMethod(py, container, '__contains__');
  if (method !== undefined) return py.isTrue(py.call(method, [item]).value);
  const [target, part] = [unwrap(container), unwrap(item)];
  if (typeof target === 'string') {
    py.budget.tick(target.length >> 6);
    return typeof known(part) === 'string'
      ? target.includes(part as string)
      : py.raise('TypeError', "'in <string>' requires string");
  }
  if (target instanceof Unknown && typeof part === 'string') {
    return target.details.parts?.some((piece) => typeof piece === 'string' && piece.includes(part)) || giveUp(target);
  }
  const native = target instanceof PyObject ? target.contains?.(py, item) : undefined;
  if (native !== undefined) return native;
  if (target instanceof Sequence && target.items.some(({ value }) => value === item)) return true;
  for (const { value } of iterate(py, container)) if (py.equals(value, item)) return true;
  return false;
}

export function getItem(py: Interpreter, target: Value, key: Value): Traced {
  const method = specialMethod(py, target, '__getitem__');
  if (method !== undefined) return py.call(method, [key]);
  if (target instanceof PyClass) return subscriptClass(py, target, key);
  const inner = unwrap(target);
  if (inner instanceof Unknown) {
    const { madeBy, path, knownType, inputs } = inner.details;
    const among = itemsAt(py, inner, key);
    if (inputs?.some((input) => input instanceof Sequence || input instanceof Dict) && inner.cause.joinedAt) {
      return { value: py.derive(inner, undefined, { inputs, among }) };
    }
    const step = keyFor(key);
    return {
      value: py.derive(inner, step && `[${step}]`, {
        among,
        madeBy: madeBy ?? path,
        knownType: knownType === 'str' ? knownType : undefined,
      }),
    };
  }
  const native = inner instanceof PyObject ? inner.getItem?.(py, key) : undefined;
  if (native !== undefined) return traced(native);
  const picked = key instanceof Unknown && pick(py, inner, key);
  if (picked) return { value: picked };
  if (inner instanceof Dict) return inner.lookUp(key) ?? missingKey(py, target, inner, key);
  if (inner instanceof Sequence) return itemOfSequence(py, inner, key);
  if (inner instanceof GenericAlias) return { value: inner };
  if (typeof inner !== 'string') return unsupported(py, inner, 'subscriptable');
  const characters = charactersOf(py, inner);
  if (key instanceof Slice)
    return {
      value: slicePositions(py, key, characters.length)
        .map((i) => characters[i])
        .join(''),
    };
  return { value: characters.at(indexOf(py, key)) ?? py.raise('IndexError', 'string index out of range') };
}

/** What an unknown key takes from a container that holds objects. */
export function pick(py: Python, container: Value, key: Unknown): Unknown | undefined {
  const among = container instanceof Dict && container.get(key) ? undefined : itemsAt(py, container, key);
  return among && py.derive(key, undefined, { among });
}

function subscriptClass(py: Interpreter, type: PyClass, key: Value): Traced {
  const custom = type.lookUp('__class_getitem__');
  if (custom) return py.call(bound(py, custom, undefined, type).value, [key]);
  const hook = type.hook('getItem');
  if (hook) return traced(hook(type, key, py));
  return { value: type.isNative ? new GenericAlias(type, key instanceof Tuple ? py.values(key) : [key]) : type };
}

function missingKey(py: Interpreter, owner: Value, dictionary: Dict, key: Value): Traced {
  const method = specialMethod(py, owner, '__missing__');
  const result = method === undefined ? dictionary.missing?.(py, key) : py.call(method, [key]);
  return result === undefined ? raiseError(py, errorClass('KeyError'), key) : traced(result);
}

function itemOfSequence(py: Python, sequence: Sequence, key: Value): Traced {
  const { items, rest } = sequence;
  sequence.relyOnOrder(py);
  if (key instanceof Slice) {
    const bound = [key.start, key.stop, key.step].find((each) => each instanceof Unknown);
    if (bound) return { value: py.derive(bound, undefined, { inputs: [sequence] }) };
    const isPrefix =
      typeof key.stop === 'number' &&
      key.stop >= 0 &&
      key.stop <= items.length &&
      key.start === null &&
      key.step === null;
    if (rest && (!isPrefix || rest.details.isSampled)) giveUp(rest);
    const picked = slicePositions(py, key, items.length).flatMap((i) => items[i] ?? []);
    return { value: sequence instanceof List ? new List(picked) : new Tuple(picked) };
  }
  const index = indexOf(py, key);
  const isPlaced = !rest || (rest.details.isSampled ? index === 0 || index === -1 : index >= 0);
  return (
    (isPlaced ? items.at(index) : undefined) ??
    (rest ? giveUp(rest) : py.raise('IndexError', `${sequence.typeName} index out of range`))
  );
}

export function indexOf(py: Python, key: Value): number {
  const index = known(unwrap(key));
  if (typeof index === 'number' || typeof index === 'boolean') return Number(index);
  return py.raise('TypeError', `indices must be integers, not ${typeNameOf(index)}`);
}

/** What `slice.indices` gives. */
export function sliceBounds(py: Python, slice: Slice, size: number): [start: number, stop: number, step: number] {
  const step = slice.step === null ? 1 : indexOf(py, slice.step);
  if (step === 0) py.raise('ValueError', 'slice step cannot be zero');
  const [lowest, highest] = step > 0 ? [0, size] : [-1, size - 1];
  const clamp = (bound: Value, fallback: number): number => {
    if (bound === null) return fallback;
    const index = indexOf(py, bound);
    return Math.min(highest, Math.max(lowest, index < 0 ? index + size : index));
  };
  return [clamp(slice.start, step > 0 ? lowest : highest), clamp(slice.stop, step > 0 ? highest : lowest), step];
}

function slicePositions(py: Python, slice: Slice, size: number): number[] {
  const [start, stop, step] = sliceBounds(py, slice, size);
  const count = Math.max(0, Math.ceil((stop - start) / step));
  py.budget.tick(count >> 2);
  return Array.from({ length: count }, (_, i) => start + i * step);
}

export function setItem(py: Interpreter, target: Value, key: Traced, value: Traced): void {
  const method = specialMethod(py, target, '__setitem__');
  if (target instanceof Unknown) tryEach(py, target, (each) => (setItem(py, each, key, value), null));
  else if (method === undefined) storeItem(py, unwrap(target), key, value);
  else py.call(method, [key, value]);
}

export function storeItem(py: Python, target: Value, key: Traced, value: Traced): void {
  if (target instanceof PyObject && target.setItem) {
    target.setItem(py, key, value);
    return;
  }
  if (target instanceof Dict) {
    py.willChange(target);
    if (key.value instanceof Unknown && !(target instanceof NamespaceDict)) doubtEntries(py, target, key.value);
    target.set(key, value);
  } else if (target instanceof List) {
    changeList(py, target, () =>
      replaceItems(py, target, key.value, key.value instanceof Slice ? py.items(value.value) : [value]),
    );
  } else if (!(target instanceof Unknown)) {
    unsupported(py, target, 'assignable by item');
  }
}

export function deleteItem(py: Interpreter, target: Value, key: Value): void {
  const method = specialMethod(py, target, '__delitem__');
  const inner = unwrap(target);
  if (method !== undefined) py.call(method, [key]);
  else if (inner instanceof Unknown) tryEach(py, inner, (each) => (deleteItem(py, each, key), null));
  else if (inner instanceof PyObject && inner.deleteItem) inner.deleteItem(py, key);
  else if (inner instanceof Dict) py.call(py.getAttribute(inner, 'pop').value, [key]);
  else if (inner instanceof List) changeList(py, inner, () => replaceItems(py, inner, key, []));
}

function replaceItems(py: Python, target: List, key: Value, replacement: readonly Traced[]): void {
  const size = target.length();
  if (!(key instanceof Slice)) {
    const index = indexOf(py, key);
    if (index >= size || index < -size) py.raise('IndexError', 'list assignment index out of range');
    target.items.splice(index, 1, ...replacement);
    return;
  }
  const [start, stop, step] = sliceBounds(py, key, size);
  py.budget.tick(size >> 2);
  if (step === 1) {
    target.items = [...target.items.slice(0, start), ...replacement, ...target.items.slice(Math.max(start, stop))];
    return;
  }
  const changes = new Map(slicePositions(py, key, size).map((position, i) => [position, replacement[i]]));
  target.items = target.items.flatMap((item, i) => (changes.has(i) ? (changes.get(i) ?? []) : item));
}

/** Runs a change to a list. If the change turns out to be unknown, so are the list's items from then on. */
export function changeList<T>(py: Python, target: List, change: () => T): T {
  py.willChange(target);
  try {
    return change();
  } catch (thrown) {
    if (thrown instanceof Unknowable && !target.rest?.details.isSampled) {
      target.restore({
        items: [],
        rest: py.derive(thrown.unknown, undefined, { inputs: target.items.map(({ value }) => value) }),
      });
    }
    throw thrown;
  }
}

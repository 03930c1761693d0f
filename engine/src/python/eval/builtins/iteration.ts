import type { Call } from '../call';
import { List, PyIterator, tuple } from '../containers';
import type { NativeBody } from '../native';
import type { Python } from '../python';
import { giveUp, type Result, type Traced, Unknowable, type Value } from '../values';
import { extend } from './filling';
import { sorted } from './lists';

function* zip(py: Python, iterables: readonly Value[]): Generator<Traced[]> {
  const sources = iterables.map((iterable) => py.iterate(iterable));
  while (sources.length > 0) {
    const row: Traced[] = [];
    for (const source of sources) {
      const step = source.next();
      if (step.done) return;
      row.push(step.value);
    }
    yield row;
  }
}

const lazily =
  (name: string, produce: (call: Call, py: Python) => Iterable<Result>): NativeBody =>
  (call, py) =>
    new PyIterator(produce(call, py), name);

const extreme =
  (sign: number): NativeBody =>
  (call, py) => {
    const key = call.optional(-1, 'key');
    const items = call.values.length === 1 ? py.items(call.value(0)) : call.positional;
    const ranked = items.map((item) => ({ item, rank: key === undefined ? item.value : py.call(key, [item]).value }));
    if (ranked.length === 0) return call.find(-1, 'default') ?? py.raise('ValueError', 'the sequence is empty');
    const { item } = ranked.reduce((best, next) => (sign * py.compare(next.rank, best.rank) > 0 ? next : best));
    // The winner rests on every assumption among its rivals.
    const assumed = items.find(({ origin }) => origin?.assumed)?.origin?.assumed;
    return assumed === undefined ? item : py.assume(item, assumed);
  };

/** `any` and `all`: one item that settles it does so whatever the unknown ones are. */
const searching =
  (wanted: boolean): NativeBody =>
  (call, py) => {
    let doubt: Unknowable | undefined;
    for (const { value } of py.iterate(call.value(0))) {
      try {
        if (py.isTrue(value) === wanted) return wanted;
      } catch (thrown) {
        if (!(thrown instanceof Unknowable)) throw thrown;
        doubt = thrown;
      }
    }
    return doubt ? giveUp(doubt.unknown) : !wanted;
  };

export const iteration: Readonly<Record<string, NativeBody>> = {
  iter: (call, py) => (call.value(0) instanceof PyIterator ? call.value(0) : new PyIterator(py.iterate(call.value(0)))),
  next: (call, py) => {
    const step = py.iterate(call.value(0)).next();
    return step.done ? (call.find(1) ?? py.raise('StopIteration', '')) : step.value;
  },
  enumerate: lazily('enumerate', function* (call, py) {
    let index = call.int(1, 'start', 0);
    for (const item of py.iterate(call.value(0, 'iterable'))) yield tuple([index++, item]);
  }),
  zip: lazily('zip', function* (call, py) {
    for (const row of zip(py, call.values)) yield tuple(row);
  }),
  map: lazily('map', function* (call, py) {
    const [transform = null, ...iterables] = call.values;
    const rows = zip(py, iterables);
    for (;;) {
      let step: IteratorResult<Traced[]>;
      try {
        step = rows.next();
      } catch (thrown) {
        const rest = py.unknownBehind(thrown);
        py.callUnknownTimes(transform, rest, iterables.length);
        giveUp(rest.details.isSampled ? rest : py.derive(rest));
      }
      if (step.done) return;
      yield py.invoke(transform, call.with(step.value));
    }
  }),
  filter: lazily('filter', function* (call, py) {
    const test = call.optional(0);
    for (const item of py.iterate(call.value(1)))
      if (py.isTrue(test === undefined ? item.value : py.call(test, [item]).value)) yield item;
  }),
  reversed: (call, py) => new PyIterator(py.items(call.value(0)).reverse(), 'reversed'),
  sorted: (call, py) => {
    const read = (): List => extend(py, new List([]), call.value(0));
    // Items that tie keep the order in which they came.
    const all = call.keywords.has('key') ? read() : py.order.ignoring(read);
    return all.rest?.details.isSampled ? all : new List(sorted(py.items(all), call, py));
  },
  min: extreme(-1),
  max: extreme(1),
  sum: (call, py) =>
    py.values(call.value(0)).reduce((total, item) => py.operate('+', total, item), call.optional(1, 'start') ?? 0),
  any: searching(true),
  all: searching(false),
  len: (call, py) => {
    try {
      return py.length(call.value(0));
    } catch (thrown) {
      return py.derive(py.unknownBehind(thrown), undefined, { knownType: 'int' });
    }
  },
};

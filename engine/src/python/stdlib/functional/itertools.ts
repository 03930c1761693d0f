import {
  type Call,
  fn,
  Tuple,
  type NativeBody,
  type NativeModule,
  PyIterator,
  type Python,
  type Result,
  type Traced,
  tuple,
  type Value,
} from '../../eval';
import { allowOnly, notModelled } from '../support';

type Source = (call: Call, py: Python) => Iterable<Result>;

/** Each item is charged to the budget by whoever reads it, so an endless iterator costs only what is taken. */
const sources: Readonly<Record<string, Source>> = {
  *count(call, py) {
    const step = call.optional(1, 'step') ?? 1;
    for (let value: Value = call.optional(0, 'start') ?? 0; ; value = py.operate('+', value, step)) yield value;
  },
  *cycle(call, py) {
    const seen: Traced[] = [];
    for (const item of py.iterate(call.value(0))) {
      seen.push(item);
      yield item;
    }
    while (seen.length > 0) yield* seen;
  },
  *repeat(call) {
    for (let left = call.int(1, 'times', Infinity); left > 0; left--) yield call.traced(0, 'object');
  },
  *accumulate(call, py) {
    const combine = call.optional(1, 'func');
    let total = call.optional(-1, 'initial') === undefined ? undefined : call.find(-1, 'initial');
    if (total) yield total;
    for (const item of py.iterate(call.value(0, 'iterable'))) {
      if (!total) total = item;
      else
        total =
          combine === undefined ? { value: py.operate('+', total.value, item.value) } : py.call(combine, [total, item]);
      yield total;
    }
  },
  *islice(call, py) {
    const hasStart = call.values.length > 2;
    const [start, stop, step] = [
      hasStart ? call.int(1, undefined, 0) : 0,
      call.int(hasStart ? 2 : 1, undefined, Infinity),
      call.int(3, undefined, 1),
    ];
    if (start < 0 || stop < 0 || step < 1) py.raise('ValueError', 'indices for islice() must be positive');
    const items = py.iterate(call.value(0));
    for (let index = 0; index < Math.max(start, stop); index++) {
      const item = items.next();
      if (item.done) return;
      if (index >= start && (index - start) % step === 0) yield item.value;
    }
  },
  *batched(call, py) {
    allowOnly(py, call, 2, ['n']);
    const size = call.int(1, 'n');
    if (size < 1) py.raise('ValueError', 'n must be at least one');
    const batch: Traced[] = [];
    for (const item of py.iterate(call.value(0))) if (batch.push(item) === size) yield tuple(batch.splice(0));
    if (batch.length > 0) yield tuple(batch);
  },
  *pairwise(call, py) {
    let previous: Traced | undefined;
    for (const item of py.iterate(call.value(0))) {
      if (previous) yield tuple([previous, item]);
      previous = item;
    }
  },
  *zip_longest(call, py) {
    const iterators = call.values.map((iterable) => py.iterate(iterable));
    for (;;) {
      const steps = iterators.map((iterator) => iterator.next());
      if (steps.every(({ done }) => done)) return;
      yield tuple(steps.map((step) => (step.done ? (call.find(-1, 'fillvalue') ?? null) : step.value)));
    }
  },
  *starmap(call, py) {
    for (const { value } of py.iterate(call.value(1))) yield py.call(call.value(0), py.items(value));
  },
  *takewhile(call, py) {
    for (const item of py.iterate(call.value(1))) {
      if (!passes(py, call, item)) return;
      yield item;
    }
  },
  *dropwhile(call, py) {
    let isDropping = true;
    for (const item of py.iterate(call.value(1))) if (!(isDropping &&= passes(py, call, item))) yield item;
  },
  *filterfalse(call, py) {
    for (const item of py.iterate(call.value(1))) if (!passes(py, call, item)) yield item;
  },
  *groupby(call, py) {
    const keyOf = call.optional(1, 'key');
    let group: { readonly key: Traced; readonly items: Traced[] } | undefined;
    for (const item of py.iterate(call.value(0, 'iterable'))) {
      const key = keyOf === undefined ? item : py.call(keyOf, [item]);
      if (group && !py.equals(group.key.value, key.value)) {
        yield tuple([group.key, new PyIterator(group.items)]);
        // Moving on to the next group empties the last.
        group.items.length = 0;
        group = undefined;
      }
      (group ??= { key, items: [] }).items.push(item);
    }
    if (!group) return;
    yield tuple([group.key, new PyIterator(group.items)]);
    group.items.length = 0;
  },
  product(call, py) {
    const pools = call.values.map((iterable) => py.items(iterable));
    const length = pools.length * call.int(-1, 'repeat', 1);
    return select(
      py,
      length,
      (chosen) => pools[chosen.length % pools.length] ?? [],
      () => true,
    );
  },
  permutations(call, py) {
    const pool = py.items(call.value(0, 'iterable'));
    return select(
      py,
      call.int(1, 'r', pool.length),
      () => pool,
      (chosen, index) => !chosen.includes(index),
    );
  },
  combinations(call, py) {
    const pool = py.items(call.value(0, 'iterable'));
    return select(
      py,
      call.int(1, 'r'),
      () => pool,
      (chosen, index) => index > (chosen.at(-1) ?? -1),
    );
  },
};

function passes(py: Python, call: Call, item: Traced): boolean {
  const test = call.value(0);
  return py.isTrue(test === null ? item.value : py.call(test, [item]).value);
}

const maxTupleLength = 100;

/** Every tuple of `length` items in which each index `mayFollow` those chosen before it. */
function select(
  py: Python,
  length: number,
  poolAfter: (chosen: readonly number[]) => readonly Traced[],
  mayFollow: (chosen: readonly number[], index: number) => boolean,
): Iterable<Result> {
  if (length < 0 || length > maxTupleLength) notModelled(py, `combinations of ${length} items`);
  function* extend(chosen: readonly number[], items: readonly Traced[]): Generator<Result> {
    if (chosen.length === length) {
      py.budget.tick(length);
      yield tuple(items);
      return;
    }
    for (const [index, item] of poolAfter(chosen).entries()) {
      py.budget.tick();
      if (mayFollow(chosen, index)) yield* extend([...chosen, index], [...items, item]);
    }
  }
  return extend([], []);
}

function* flatten(py: Python, iterables: Value): Generator<Result> {
  for (const { value } of py.iterate(iterables)) yield* py.iterate(value);
}

const lazily =
  (source: Source): NativeBody =>
  (call, py) =>
    new PyIterator(source(call, py));

export const itertools: NativeModule = () => ({
  ...Object.fromEntries(Object.entries(sources).map(([name, source]) => [name, fn(name, lazily(source))])),
  chain: fn(
    'chain',
    lazily((call, py) => flatten(py, new Tuple([...call.positional], call.morePositional))),
    {
      from_iterable: fn(
        'from_iterable',
        lazily((call, py) => flatten(py, call.value(0))),
      ),
    },
  ),
  tee: fn('tee', (call, py) => {
    const items = py.items(call.value(0));
    const count = call.int(1, undefined, 2);
    py.budget.tick(Math.abs(count));
    return tuple(Array.from({ length: count }, () => new PyIterator(items)));
  }),
});

import type { Call } from '../call';
import { List, type Sequence } from '../containers';
import { changeList } from '../items';
import type { Methods } from '../native';
import type { Python } from '../python';
import type { Result, Traced } from '../values';
import { extendList } from './filling';

function positionOf(self: Sequence, call: Call, py: Python): number {
  const [wanted, from] = [call.value(0), call.int(1, undefined, 0)];
  let index = 0;
  for (const { value } of py.iterate(self)) {
    if (index >= (from < 0 ? from + self.length() : from) && py.equals(value, wanted)) return index;
    index++;
  }
  return py.raise('ValueError', 'the item is not in the list');
}

export function sorted(items: readonly Traced[], call: Call, py: Python): Traced[] {
  const key = call.optional(-1, 'key');
  const direction = call.flag(-1, 'reverse') ? -1 : 1;
  return items
    .map((item) => ({ item, rank: key === undefined ? item.value : py.call(key, [item]).value }))
    .sort((a, b) => direction * py.compare(a.rank, b.rank))
    .map(({ item }) => item);
}

export const sequenceMethods: Methods<Sequence> = {
  index: positionOf,
  count: (self, call, py) => py.values(self).filter((item) => py.equals(item, call.value(0))).length,
};

/** A method that moves items about, so it needs to know them all. */
const rearranging =
  (change: (self: List, call: Call, py: Python) => Result) =>
  (self: List, call: Call, py: Python): Result =>
    changeList(py, self, () => {
      py.budget.tick(self.length() >> 6);
      return change(self, call, py);
    });

export const listMethods: Methods<List> = {
  ...sequenceMethods,
  append: (self, call, py) => {
    py.willChange(self);
    self.push(call.traced(0));
    return null;
  },
  extend: (self, call, py) => {
    py.willChange(self);
    extendList(py, self, call.value(0));
    return null;
  },
  copy: (self, _call, py) => extendList(py, new List([]), self),
  clear: (self, _call, py) => {
    py.willChange(self);
    self.restore({ items: [] });
    return null;
  },
  insert: rearranging((self, call) => {
    self.items.splice(call.int(0), 0, call.traced(1));
    return null;
  }),
  pop: rearranging((self, call, py) => {
    const index = call.int(0, undefined, -1);
    self.relyOnOrder(py);
    const item = self.items.at(index) ?? py.raise('IndexError', 'pop index out of range');
    self.items.splice(index, 1);
    return item;
  }),
  remove: rearranging((self, call, py) => {
    self.items.splice(positionOf(self, call, py), 1);
    return null;
  }),
  reverse: rearranging((self) => {
    self.items.reverse();
    return null;
  }),
  sort: rearranging((self, call, py) => {
    // Items that tie keep the order in which they came.
    if (call.keywords.has('key')) self.relyOnOrder(py);
    self.unorderedAt = undefined;
    self.items = sorted(self.items, call, py);
    return null;
  }),
};

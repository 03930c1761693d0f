import {
  type Call,
  Dict,
  fn,
  keyOf,
  known,
  list,
  List,
  methodOf,
  type Methods,
  method,
  type NativeModule,
  type Operator,
  PyClass,
  type Python,
  type Result,
  tuple,
  type Value,
} from '../../eval';
import { allowOnly, nativeClass, notModelled } from '../support';
import { copyOf } from './copy';
import { namedtuple } from './named-tuple';
import { asInstance } from './records';

/** What `dict(…)` would hold, in a dictionary of another class. */
function filled<Kind extends Dict>(py: Python, into: Kind, call: Call): Kind {
  const source = known(py.invoke(py.builtin('dict'), call).value);
  if (source instanceof Dict)
    Object.assign(into, { entries: source.entries, rest: source.rest, unknownKey: source.unknownKey });
  return into;
}

abstract class DictSubclass extends Dict {
  override readonly baseNames = ['dict'];

  override getAttribute(py: Python, name: string): Result | undefined {
    return name === 'copy' ? fn(name, () => copyOf(py, this, false)) : undefined;
  }

  override repr(py: Python): never {
    return notModelled(py, `the text of a \`${this.typeName}\``);
  }
}

class DefaultDict extends DictSubclass {
  override readonly typeName = 'defaultdict';

  constructor(private readonly factory: Value) {
    super();
  }

  override missing(py: Python, key: Value): Result | undefined {
    if (this.factory === null) return undefined;
    const made = py.call(this.factory);
    py.setItem(this, key, made);
    return made;
  }
}

class OrderedDict extends DictSubclass {
  override readonly typeName = 'OrderedDict';

  override getAttribute(py: Python, name: string): Result | undefined {
    return methodOf(orderedMethods, this, name) ?? super.getAttribute(py, name);
  }
}

const orderedMethods: Methods<OrderedDict> = {
  move_to_end(self, call, py) {
    const moved = self.lookUp(call.value(0, 'key')) ?? py.raise('KeyError', 'no such key');
    const others = [...self.walk()].filter((entry) => entry !== moved);
    py.budget.tick(others.length);
    py.willChange(self);
    self.entries = new Map();
    for (const entry of call.flag(1, 'last', true) ? [...others, moved] : [moved, ...others])
      self.set(keyOf(entry), entry);
    return null;
  },
  popitem(self, call, py) {
    const key = py.items(self).at(call.flag(0, 'last', true) ? -1 : 0) ?? py.raise('KeyError', 'dictionary is empty');
    const item = tuple([key, py.getItem(self, key.value)]);
    py.willChange(self);
    self.delete(key.value);
    return item;
  },
};

class Counter extends DictSubclass {
  override readonly typeName = 'Counter';

  override missing(): Result {
    return 0;
  }

  override getAttribute(py: Python, name: string): Result | undefined {
    return methodOf(counterMethods, this, name) ?? super.getAttribute(py, name);
  }

  /** `|` is not a dictionary's merge. */
  override operate(py: Python, operator: Operator): never {
    return notModelled(py, `\`${operator}\` on a \`Counter\``);
  }

  count(py: Python, call: Call, operator: '+' | '-'): null {
    const add = (key: Value, amount: Value): void =>
      py.setItem(this, key, py.operate(operator, py.getItem(this, key).value, amount));
    const source = call.optional(0) ?? tuple();
    for (const key of py.values(source)) add(key, source instanceof Dict ? py.getItem(source, key).value : 1);
    for (const [key, { value }] of call.keywords) add(key, value);
    return null;
  }
}

const counterMethods: Methods<Counter> = {
  update: (self, call, py) => self.count(py, call, '+'),
  subtract: (self, call, py) => self.count(py, call, '-'),
  most_common(self, call, py) {
    py.budget.tick(self.size);
    const entries = [...self.walk()].sort((a, b) => py.compare(b.value, a.value));
    return list(
      entries.slice(0, Math.max(0, call.int(0, 'n', entries.length))).map((entry) => tuple([keyOf(entry), entry])),
    );
  },
};

class Deque extends List {
  override readonly typeName = 'deque';
  override readonly baseNames = ['list'];

  override getAttribute(py: Python, name: string): Result | undefined {
    const listMethod = (called: string, ...given: Result[]): Result =>
      py.call(py.getAttribute(this, called).value, given);
    if (name === 'popleft') return fn(name, () => listMethod('pop', 0));
    if (name === 'appendleft') return fn(name, (call) => listMethod('insert', 0, call.traced(0)));
    if (name !== 'rotate' && name !== 'extendleft') return undefined;
    return fn(name, () => {
      py.willChange(this);
      [this.items, this.rest] = [[], py.unknown(`a \`deque\` after \`${name}\``)];
      return null;
    });
  }

  override repr(py: Python): never {
    return notModelled(py, 'the text of a `deque`');
  }
}

export const collections: NativeModule = () => ({
  namedtuple: fn('namedtuple', namedtuple),
  OrderedDict: nativeClass('OrderedDict', (call, py) => filled(py, new OrderedDict(), call)),
  defaultdict: nativeClass('defaultdict', (call, py) =>
    filled(py, new DefaultDict(call.optional(0) ?? null), call.with(call.positional.slice(1))),
  ),
  Counter: nativeClass('Counter', (call, py) => {
    const counter = new Counter();
    counter.count(py, call, '+');
    return counter;
  }),
  deque: nativeClass('deque', (call, py) => {
    allowOnly(py, call, 1, ['iterable']);
    return new Deque(py.items(call.optional(0, 'iterable') ?? tuple()));
  }),
});

const SimpleNamespace = new PyClass('SimpleNamespace', {
  members: {
    __init__: method('__init__', (self, call, py) => {
      for (const [name, held] of call.keywords) py.setAttribute(self, name, held);
      asInstance(py, self).attributes.rest = call.moreKeywords;
      return null;
    }),
    __eq__: method('__eq__', (_self, _call, py) => py.unknown('whether two namespaces are equal')),
  },
});

export const types: NativeModule = () => ({
  SimpleNamespace,
  MappingProxyType: fn('MappingProxyType', (call) => call.traced(0)),
});

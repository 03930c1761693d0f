/** The built-in classes, and which class a value has. */
import { storeAttribute } from '../attributes';
import type { Call } from '../call';
import { GenericAlias, Instance, PyClass, unwrap } from '../classes';
import { Dict, List, PySet, Sequence, Slice, Tuple } from '../containers';
import { storeItem } from '../items';
import { ClassLevelMethod, fn, method, type Methods, type NativeBody, Property } from '../native';
import type { Python } from '../python';
import { Bytes, Float, giveUp, known, PyObject, typeNameOf, Unknown, type Value } from '../values';
import { dictMethods, fillDict } from './dicts';
import { extend, extendList } from './filling';
import { listMethods, sequenceMethods } from './lists';
import { toFloat, toInt } from './numbers';
import { Range } from './range';
import { setMethods } from './sets';
import { stringMethods, translationTable } from './strings';

interface BuiltinType<Self extends Value> {
  readonly is: (value: Value) => value is Self;
  readonly make: (call: Call, py: Python) => Value;
  readonly methods?: Methods<Self>;
  /** For a mutable type, whose subclasses pass their arguments to `__init__` rather than to `__new__`. */
  readonly fill?: (self: Self, call: Call, py: Python) => unknown;
  readonly members?: Readonly<Record<string, Value>>;
  readonly bases?: readonly PyClass[];
  readonly isPartial?: boolean;
}

const staticMethod = (name: string, body: NativeBody): Value => new ClassLevelMethod('staticmethod', fn(name, body));

function builtinClass<Self extends Value>(
  name: string,
  { is, make, methods = {}, fill, members, bases, isPartial }: BuiltinType<Self>,
): PyClass {
  const receiver = (py: Python, self: Value): Self => {
    const inner = known(unwrap(self));
    if (typeof inner === 'string') py.budget.tick(inner.length >> 4);
    return is(inner) ? inner : py.raise('TypeError', `descriptor requires a '${name}' object`);
  };
  const all: Record<string, Value> = {
    ...members,
    __new__: staticMethod('__new__', (call, py) => {
      const type = call.value(0);
      const inner = make(fill ? call.with([], new Map()) : call.with(call.positional.slice(1)), py);
      return type instanceof PyClass && !type.isNative ? new Instance(type, inner) : inner;
    }),
  };
  for (const [key, body] of Object.entries(methods))
    all[key] = method(key, (self, call, py) => body(receiver(py, self), call, py));
  if (fill) all.__init__ = method('__init__', (self, call, py) => (fill(receiver(py, self), call, py), null));
  const type: PyClass = new PyClass(name, {
    bases,
    members: all,
    isPartial,
    hooks: { construct: (made, call, py) => (made === type ? make(call, py) : undefined) },
  });
  return type;
}

function collect<Target extends List | PySet>(target: Target, call: Call, py: Python): Target {
  const source = call.find(0);
  return source ? extend(py, target, source.value) : target;
}

export const objectClass: PyClass = new PyClass('object', {
  members: {
    __new__: staticMethod('__new__', (call, py) => {
      const type = call.value(0);
      return type instanceof PyClass ? new Instance(type) : py.raise('TypeError', 'not a type');
    }),
    __init__: method('__init__', () => null),
    __init_subclass__: staticMethod('__init_subclass__', () => null),
    __setattr__: method(
      '__setattr__',
      (self, call, py) => (storeAttribute(py, self, call.string(0), call.traced(1)), null),
    ),
  },
});

const intClass = builtinClass('int', { is: (value) => typeof value === 'number', make: toInt, isPartial: true });

const setClass = (name: 'set' | 'frozenset'): PyClass =>
  builtinClass(name, {
    is: (value) => value instanceof PySet,
    make: (call, py) => collect(new PySet(name), call, py),
    methods: setMethods,
    fill: name === 'set' ? collect : undefined,
  });

const dictClass = builtinClass('dict', {
  is: (value) => value instanceof Dict,
  make: (call, py) => fillDict(new Dict(), call, py),
  fill: fillDict,
  methods: dictMethods,
  members: {
    fromkeys: staticMethod('fromkeys', (call, py) =>
      py.items(call.value(0)).reduce((result, key) => result.set(key, call.find(1) ?? null), new Dict()),
    ),
    __setitem__: method(
      '__setitem__',
      (self, call, py) => (storeItem(py, unwrap(self), call.traced(0), call.traced(1)), null),
    ),
  },
});

const listClass = builtinClass('list', {
  is: (value) => value instanceof List,
  make: (call, py) => (call.find(0) ? extendList(py, new List([]), call.value(0)) : new List([])),
  fill: collect,
  methods: listMethods,
});

const typeClass = new PyClass('type', {
  isPartial: true,
  members: { __new__: staticMethod('__new__', (_call, py) => py.classInProgress ?? py.unknown('a class')) },
  hooks: {
    construct(_type, call, py) {
      if (call.positional.length === 1) return visibleTypeOf(py, known(call.value(0)));
      const members = call.value(2);
      return py.createClass(
        call.string(0),
        py.values(call.value(1)),
        py.values(members).map((key) => [known(py.str(key)), py.getItem(members, key)]),
      );
    },
  },
});

const constructed = (name: string, construct: NativeBody): PyClass =>
  new PyClass(name, { isPartial: true, hooks: { construct: (_type, call, py) => construct(call, py) } });

export const builtinClasses: readonly PyClass[] = [
  objectClass,
  typeClass,
  intClass,
  dictClass,
  listClass,
  setClass('set'),
  setClass('frozenset'),
  builtinClass('bool', {
    is: (value) => typeof value === 'boolean',
    make: (call, py) => {
      const value = call.find(0)?.value ?? false;
      return value instanceof Unknown && !value.details.parts
        ? new Unknown(value.cause, value.key, { knownType: 'bool', ...value.details })
        : py.isTrue(value);
    },
    bases: [intClass],
  }),
  builtinClass('float', {
    is: (value) => value instanceof Float,
    make: toFloat,
    methods: { is_integer: (self) => Number.isInteger(self.number) },
    isPartial: true,
  }),
  builtinClass('str', {
    is: (value) => typeof value === 'string',
    make: (call, py) => {
      const value = call.find(0, 'object');
      return value?.value instanceof Bytes && call.find(1, 'encoding')
        ? decode(value.value)
        : py.str(value ? value.value : '');
    },
    methods: stringMethods,
    members: { maketrans: staticMethod('maketrans', translationTable) },
  }),
  builtinClass('bytes', {
    is: (value) => value instanceof Bytes,
    make: (_call, py) => py.unknown('`bytes`'),
    methods: { decode },
    isPartial: true,
  }),
  builtinClass<Sequence>('tuple', {
    is: (value) => value instanceof Tuple,
    make: (call, py) => {
      const { items, rest } = collect(new List([]), call, py);
      return new Tuple(items, rest);
    },
    methods: sequenceMethods,
  }),
  constructed('range', (call, py) => {
    const step = call.int(2, undefined, 1);
    if (step === 0) py.raise('ValueError', 'range() arg 3 must not be zero');
    return call.values.length === 1 ? new Range(0, call.int(0), 1) : new Range(call.int(0), call.int(1), step);
  }),
  constructed('slice', ({ values: [first = null, second, step = null] }) =>
    second === undefined ? new Slice(null, first, null) : new Slice(first, second, step),
  ),
  constructed('property', (call) => new Property(call.value(0, 'fget'), call.optional(1, 'fset'))),
  constructed('staticmethod', (call) => new ClassLevelMethod('staticmethod', call.value(0))),
  constructed('classmethod', (call) => new ClassLevelMethod('classmethod', call.value(0))),
];

function decode({ bytes }: Bytes): string {
  return new TextDecoder().decode(bytes);
}

/** Classes by name. Those of native objects are added as they are met, and hold nothing of any run. */
const classes = new Map([...builtinClasses, new PyClass('NoneType')].map((type) => [type.name, type]));

export function typeOf(value: Value): PyClass {
  if (value instanceof Instance) return value.type;
  const base = value instanceof Dict ? dictClass : value instanceof List ? listClass : undefined;
  return classNamed(typeNameOf(value), value instanceof PyObject ? value.baseNames : undefined, base);
}

/** What `type(value)` gives. */
export function visibleTypeOf(py: Python, value: Value): PyClass | Unknown {
  return (value instanceof Instance ? value.type.hook('classOf')?.(value, py) : undefined) ?? typeOf(value);
}

function classNamed(name: string, baseNames: readonly string[] = [], base?: PyClass): PyClass {
  const key = baseNames.length === 0 ? name : [name, ...baseNames].join();
  let type = classes.get(key);
  if (!type) {
    const bases = new Set([...baseNames.map((baseName) => classNamed(baseName)), ...(base ? [base] : [])]);
    classes.set(key, (type = new PyClass(name, { bases: [...bases], isPartial: true })));
  }
  return type;
}

export function isInstance(py: Python, value: Value, type: Value): boolean {
  if (type instanceof Tuple) return py.values(type).some((option) => isInstance(py, value, option));
  if (type instanceof GenericAlias)
    return (type.origin === null ? type.parameters : [type.origin]).some((option) => isInstance(py, value, option));
  if (type === null) return value === null;
  if (value instanceof Unknown) {
    const { knownType } = value.details;
    const actual = knownType === undefined ? undefined : builtinClasses.find(({ name }) => name === knownType);
    if (type instanceof PyClass && (actual ?? (knownType && builtinClasses.includes(type))) && !type.hooks.isInstance) {
      return actual?.inherits(type) ?? type === objectClass;
    }
    return giveUp(py.derive(value, type instanceof PyClass ? `is a ${type.name}` : undefined));
  }
  if (type instanceof Unknown) return isInstanceOfUnread(typeOf(value), type);
  if (!(type instanceof PyClass)) return giveUp(py.unknown('the result of `isinstance`'));
  if (type.hooks.isInstance) return type.hooks.isInstance(value, py);
  const visible = visibleTypeOf(py, value);
  return (
    (visible instanceof PyClass ? visible : typeOf(value)).inherits(type) ||
    (value instanceof Instance && value.inner !== undefined && type.isNative && typeOf(value.inner).inherits(type))
  );
}

/** A value whose whole ancestry is known is no instance of a class from a package that is not read. */
export function isInstanceOfUnread(type: PyClass, unread: Unknown): boolean {
  if (type.mro.some(({ standsFor }) => standsFor?.key === unread.key)) return true;
  const isKnownThroughout =
    builtinClasses.includes(type) || type.name === 'NoneType' || type.mro.every(({ isPartial }) => !isPartial);
  return isKnownThroughout && unread.details.path !== undefined ? false : giveUp(unread);
}

import {
  fn,
  functions,
  GenericAlias,
  known,
  type NativeBody,
  type NativeModule,
  Property,
  PyClass,
  type Python,
  tuple,
  Tuple,
  type Value,
} from '../../eval';
import { notModelled } from '../support';
import { makeNamedTuple, namedTupleClass } from './named-tuple';
import { annotatedFields } from './records';

export const Any = new PyClass('Any');

/** A class that exists to be subscripted. */
function specialForm(name: string, subscript: (parameters: Value[], self: PyClass) => Value): PyClass {
  return new PyClass(name, {
    hooks: { getItem: (self, key, py) => subscript(key instanceof Tuple ? py.values(key) : [key], self) },
  });
}

export const Literal = specialForm('Literal', (parameters, self) => new GenericAlias(self, parameters));

const identity: NativeBody = (call) => call.traced(0);

/** An abstract class of `collections.abc`, which the built-in types named in `builtins` belong to. */
function abstractClass(name: string, builtins: string): PyClass {
  const isInstance = (value: Value, py: Python): boolean => {
    const type = py.typeOf(known(value));
    if (type.mro.some((base) => base.isNative && [name, ...builtins.split(' ')].includes(base.name))) return true;
    const isPlain = /^(?:NoneType|bool|int|float|str|list|tuple|dict|set)$/.test(type.name) && type.isNative;
    return isPlain ? false : notModelled(py, `whether a value is a \`${name}\``);
  };
  return new PyClass(name, {
    isPartial: true,
    hooks: {
      isInstance,
      getItem: (self, key, py) => new GenericAlias(self, key instanceof Tuple ? py.values(key) : [key]),
    },
  });
}

const collection = 'str bytes list tuple range dict set frozenset';
const abstractClasses = {
  Iterable: abstractClass('Iterable', collection),
  Collection: abstractClass('Collection', collection),
  Sequence: abstractClass('Sequence', 'str bytes list tuple range'),
  MutableSequence: abstractClass('MutableSequence', 'list'),
  Mapping: abstractClass('Mapping', 'dict MutableMapping'),
  MutableMapping: abstractClass('MutableMapping', 'dict'),
  Callable: abstractClass('Callable', 'function method type builtin_function_or_method'),
};

export const collectionsAbc: NativeModule = () => abstractClasses;

function namedTupleBase(py: Python): PyClass {
  const tupleClass = py.builtin('tuple');
  return new PyClass('NamedTuple', {
    bases: tupleClass instanceof PyClass ? [tupleClass] : [],
    hooks: {
      onSubclass(type) {
        if (type.bases.some((base) => base.isNative && base.name === 'NamedTuple'))
          makeNamedTuple(py, type, annotatedFields(type));
      },
      construct(type, call) {
        if (!type.isNative) return undefined;
        const fields = py.values(call.value(1)).map((pair) => ({ name: known(py.str(py.getItem(pair, 0).value)) }));
        return namedTupleClass(py, call.string(0), fields);
      },
    },
  });
}

const TypedDict: PyClass = new PyClass('TypedDict', {
  hooks: {
    construct: (type, call, py) =>
      type.isNative ? py.createClass(call.string(0), [TypedDict], []) : py.invoke(py.builtin('dict'), call),
  },
});

export const typing: NativeModule = (py) => ({
  ...abstractClasses,
  ...Object.fromEntries(
    ['List', 'Dict', 'Set', 'FrozenSet', 'Tuple'].map((name) => [name, py.builtin(name.toLowerCase())]),
  ),
  ...functions({
    cast: (call) => call.traced(1, 'val'),
    final: identity,
    overload: identity,
    override: identity,
    no_type_check: identity,
    runtime_checkable: identity,
    NewType: (call) => fn(call.string(0), identity),
    TypeVar: () => Any,
    get_args(call) {
      const alias = known(call.value(0));
      return alias instanceof GenericAlias && alias.origin === Literal
        ? tuple(alias.parameters)
        : py.unknown('the parameters of a type');
    },
  }),
  TYPE_CHECKING: false,
  Any,
  Literal,
  Union: specialForm('Union', (parameters) => new GenericAlias(null, parameters)),
  Optional: specialForm('Optional', (parameters) => new GenericAlias(null, [...parameters, null])),
  Final: specialForm('Final', ([type = Any]) => type),
  Generic: new PyClass('Generic'),
  Protocol: new PyClass('Protocol', {
    hooks: {
      onSubclass(type) {
        if (!type.bases.some((base) => base.isNative && base.name === 'Protocol')) return;
        type.hooks = { ...type.hooks, isInstance: () => notModelled(py, 'whether a value follows a protocol') };
      },
    },
  }),
  NamedTuple: namedTupleBase(py),
  TypedDict,
});

export const abc: NativeModule = () => ({
  ABC: new PyClass('ABC'),
  ABCMeta: new PyClass('ABCMeta', { isPartial: true }),
  ...functions({ abstractmethod: identity, abstractproperty: (call) => new Property(call.value(0)) }),
});

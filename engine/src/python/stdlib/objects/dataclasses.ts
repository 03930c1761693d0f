import {
  Bag,
  type Call,
  dict,
  Dict,
  functions,
  Instance,
  keyOf,
  known,
  list,
  List,
  type NativeBody,
  type NativeModule,
  PyClass,
  type Python,
  type Result,
  Sentinel,
  type Traced,
  tuple,
  Tuple,
  type Value,
} from '../../eval';
import { decorateWith, notModelled } from '../support';
import {
  annotatedFields,
  asInstance,
  declareFields,
  defaultOf,
  defineComparison,
  defineMethod,
  defineRepr,
  type Field,
  FieldMarker,
  type FieldOptions,
  fieldsOf,
  matchArguments,
  storedFields,
} from './records';

const MISSING = new Sentinel('_MISSING_TYPE');
const maxDepth = 100;

/** Gives a class the methods that `options`, the decorator's call, asks for. attrs shares these options. */
export function makeRecord(py: Python, type: PyClass, own: readonly Field[], options: Call, postInit: string): PyClass {
  for (const field of own) {
    if (field.default) type.attributes.set(field.name, field.default);
    else type.attributes.delete(field.name);
  }
  const isKeywordOnly = options.flag(-1, 'kw_only');
  const fields = declareFields(
    py,
    type,
    own.map((field) => ({ ...field, isKeywordOnly: field.isKeywordOnly ?? isKeywordOnly })),
  );
  if (options.flag(-1, 'init', true))
    defineMethod(type, '__init__', (self, call) => initialise(py, asInstance(py, self), fields, call, postInit));
  if (options.flag(-1, 'repr', true)) defineRepr(type);
  if (options.flag(-1, 'eq', true)) defineComparison(py, type, options.flag(-1, 'order'));
  if (!type.attributes.has('__match_args__')) {
    const positional = fields.filter((field) => !field.isKeywordOnly && !field.skipsInit);
    type.attributes.set('__match_args__', { value: tuple(positional.map(({ name }) => name)) });
  }
  return type;
}

function initialise(py: Python, self: Instance, fields: readonly Field[], call: Call, postInit: string): null {
  const given = matchArguments(py, self.type, fields, call);
  const parameters: Traced[] = [];
  for (const field of fields) {
    if (field.skipsInit && !field.default && !field.makeDefault) continue;
    const value = given.get(field) ?? defaultOf(py, self.type, field, self);
    if (field.isParameterOnly) parameters.push(value);
    else py.setAttribute(self, field.name, field.converter === undefined ? value : py.call(field.converter, [value]));
  }
  if (self.type.lookUp(postInit)) py.call(py.getAttribute(self, postInit).value, parameters);
  return null;
}

/** The options that `dataclasses.field` and `attrs.field` share. */
export function readFieldOptions(py: Python, call: Call, factoryKeyword: string): FieldOptions {
  const factory = call.optional(-1, factoryKeyword);
  const given = call.find(0, 'default');
  return {
    default: given?.value === MISSING ? undefined : given,
    makeDefault: factory === undefined || factory === MISSING ? undefined : () => py.call(factory),
    isKeywordOnly: call.keywords.has('kw_only') ? call.flag(-1, 'kw_only') : undefined,
    skipsInit: !call.flag(-1, 'init', true),
    skipsRepr: !call.flag(-1, 'repr', true),
    skipsComparison: !call.flag(-1, 'compare', true) || !call.flag(-1, 'eq', true),
  };
}

export function asUsersClass(py: Python, value: Value): PyClass {
  const type = known(value);
  return type instanceof PyClass && !type.isNative ? type : notModelled(py, 'this class');
}

/** Those after `_: KW_ONLY` are keyword-only. */
function ownFields(type: PyClass): Field[] {
  // Unlike the other libraries, a dataclass takes an inherited attribute as a default.
  const fields = annotatedFields(type).map((field) =>
    type.attributes.has(field.name) ? field : { ...field, default: type.lookUp(field.name) },
  );
  const marker = fields.findIndex(({ name }) => type.annotations.get(name)?.head === 'KW_ONLY');
  return marker < 0
    ? fields
    : [
        ...fields.slice(0, marker),
        ...fields.slice(marker + 1).map((field) => ({ ...field, isKeywordOnly: field.isKeywordOnly ?? true })),
      ];
}

/** A deep copy in which `build` replaces each record. */
export function unpacked(py: Python, held: Traced, build: (entries: [string, Result][]) => Value, depth = 0): Result {
  const { value } = held;
  const inner = (item: Traced): Result => unpacked(py, item, build, depth + 1);
  py.budget.tick();
  if (depth > maxDepth) return notModelled(py, 'a record that holds itself');
  if (value instanceof Instance && value.inner === undefined && fieldsOf(value.type)) {
    return build(storedFields(py, value).map(({ name }) => [name, inner(py.getAttribute(value, name))]));
  }
  if (value instanceof Dict) return dict([...value.walk()].map((entry) => [keyOf(entry), inner(entry)]));
  if (value instanceof List) return list(py.items(value).map(inner));
  return value instanceof Tuple ? tuple(py.items(value).map(inner)) : held;
}

export const asdict: NativeBody = (call, py) =>
  call.keywords.size > 0
    ? py.unknown('`asdict` with options')
    : unpacked(py, { value: asInstance(py, call.value(0)) }, dict);

export const astuple: NativeBody = (call, py) =>
  unpacked(py, { value: asInstance(py, call.value(0)) }, (entries) => tuple(entries.map(([, value]) => value)));

export const replace: NativeBody = (call, py) => {
  const record = asInstance(py, call.value(0));
  const kept = storedFields(py, record).filter(({ skipsInit }) => !skipsInit);
  const current = kept.map(({ name, alias = name }) => [alias, py.getAttribute(record, name)] as const);
  return py.invoke(record.type, call.with([], new Map([...current, ...call.keywords])));
};

export const describeFields: NativeBody = (call, py) => {
  const fields = fieldsOfEither(py, call.value(0)) ?? notModelled(py, 'the fields of this object');
  return tuple(
    fields
      .filter(({ isParameterOnly }) => !isParameterOnly)
      .map(({ name, skipsInit }) => new Bag('Field', { name, init: !skipsInit })),
  );
};

function fieldsOfEither(py: Python, classOrInstance: Value): readonly Field[] | undefined {
  return fieldsOf(classOrInstance instanceof PyClass ? classOrInstance : py.typeOf(known(classOrInstance)));
}

export const dataclasses: NativeModule = () => ({
  MISSING,
  ...functions({
    dataclass: (call, py) =>
      decorateWith(call, (target) => {
        const type = asUsersClass(py, target);
        type.attributes.set('__dataclass_fields__', { value: py.unknown('the fields of a dataclass') });
        return makeRecord(py, type, ownFields(type), call, '__post_init__');
      }),
    field: (call, py) => new FieldMarker(readFieldOptions(py, call, 'default_factory')),
    fields: describeFields,
    is_dataclass(call, py) {
      const value = known(call.value(0));
      return (value instanceof PyClass ? value : py.typeOf(value)).lookUp('__dataclass_fields__') !== undefined;
    },
    asdict,
    astuple,
    replace,
  }),
});

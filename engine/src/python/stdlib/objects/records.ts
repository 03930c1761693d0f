/** What dataclasses, attrs classes, named tuples and pydantic models share: fields, and methods made from them. */
import { Attached } from '../../../base/attached';
import { code } from '../../../base/text';
import {
  type Call,
  compoundKey,
  giveUp,
  hashKeyOf,
  Instance,
  type Keyed,
  known,
  method,
  notImplemented,
  type PyClass,
  PyObject,
  type Python,
  type Result,
  type Text,
  traced,
  type Traced,
  tuple,
  type Value,
} from '../../eval';
import { notModelled } from '../support';

/** What `field(…)` and its like say. */
export interface FieldOptions {
  readonly default?: Traced;
  readonly makeDefault?: (self: Value) => Result;
  /** The name of its parameter, when that is not its own. */
  readonly alias?: string;
  readonly converter?: Value;
  readonly isKeywordOnly?: boolean;
  readonly skipsInit?: boolean;
  readonly skipsRepr?: boolean;
  readonly skipsComparison?: boolean;
}

export interface Field extends FieldOptions {
  readonly name: string;
  /** An `InitVar`: a parameter that is not stored. */
  readonly isParameterOnly?: boolean;
  readonly annotation?: () => Value;
}

export class FieldMarker extends PyObject {
  readonly typeName = 'Field';

  constructor(public options: FieldOptions) {
    super();
  }
}

const fieldsByClass = new Attached<PyClass, readonly Field[]>();

export function fieldsOf(type: PyClass): readonly Field[] | undefined {
  return type.mro.map((each) => fieldsByClass.get(each)).find((fields) => fields);
}

/** Records a class's fields: those it inherits, in their old places, and then its own. */
export function declareFields(py: Python, type: PyClass, own: readonly Field[]): readonly Field[] {
  const all = [
    ...type.mro
      .slice(1)
      .reverse()
      .flatMap((base) => fieldsByClass.get(base) ?? []),
    ...own,
  ];
  py.budget.tick(all.length);
  const fields = [...new Map(all.map((field) => [field.name, field])).values()];
  fieldsByClass.set(type, fields);
  return fields;
}

/** The class's own annotated names, each with the default or the options that it is assigned. */
export function annotatedFields(type: PyClass): Field[] {
  return [...type.annotations]
    .filter(([, { head }]) => head !== 'ClassVar')
    .map(([name, annotation]) => ({
      name,
      annotation: () => annotation.evaluate(),
      isParameterOnly: annotation.head === 'InitVar',
      ...optionsIn(type.attributes.get(name)),
    }));
}

function optionsIn(assigned: Traced | undefined): FieldOptions {
  return assigned?.value instanceof FieldMarker ? assigned.value.options : { default: assigned };
}

/** The argument that `call` gives for each field that it gives one for. */
export function matchArguments(py: Python, type: PyClass, fields: readonly Field[], call: Call): Map<Field, Keyed> {
  py.budget.tick(fields.length);
  const parameters = fields.filter(({ skipsInit }) => !skipsInit);
  const positional = parameters.filter(({ isKeywordOnly }) => !isKeywordOnly);
  const given = new Map<Field, Keyed>();
  for (const [index, field] of positional.entries()) {
    const found = call.find(index);
    if (found) given.set(field, found);
  }
  for (const field of parameters.filter((each) => !given.has(each))) {
    const found = call.keywords.get(field.alias ?? field.name);
    if (found) given.set(field, found);
    else if (call.moreKeywords) given.set(field, { value: py.derive(call.moreKeywords, `[${field.name}]`) });
  }
  // A base class that is not read may have fields of its own, which come first.
  if (type.unreadBase && call.positional.length > 0) giveUp(type.unreadBase);
  if (given.size < call.positional.length + call.keywords.size)
    reject(py, type, 'is given an argument that it does not take');
  return given;
}

export function defaultOf(py: Python, type: PyClass, field: Field, self: Value): Traced {
  if (field.makeDefault) return traced(field.makeDefault(self));
  return field.default ?? reject(py, type, `is missing the argument ${code(field.name)}`);
}

function reject(py: Python, type: PyClass, problem: string): never {
  return type.unreadBase ? giveUp(type.unreadBase) : py.raise('TypeError', `${code(type.name)} ${problem}`);
}

export function asInstance(py: Python, value: Value): Instance {
  return known(value) instanceof Instance ? (value as Instance) : notModelled(py, 'the fields of this object');
}

export function storedFields(py: Python, record: Value): readonly Field[] {
  const fields = fieldsOf(asInstance(py, record).type) ?? notModelled(py, 'the fields of this object');
  return fields.filter(({ isParameterOnly }) => !isParameterOnly);
}

export function defineMethod(type: PyClass, name: string, body: Parameters<typeof method>[1]): void {
  if (!type.attributes.has(name)) type.attributes.set(name, { value: method(name, body) });
}

/** `name=value` for each field that is shown. */
export function showFields(py: Python, record: Value, separator: string): Text[] {
  const shown = storedFields(py, record).filter(({ skipsRepr }) => !skipsRepr);
  return shown.flatMap(({ name }, index) => [
    index > 0 ? separator : '',
    `${name}=`,
    py.repr(py.getAttribute(record, name).value),
  ]);
}

export function defineRepr(type: PyClass): void {
  defineMethod(type, '__repr__', (self, _call, py) =>
    py.concat([py.typeOf(self).name, '(', ...showFields(py, self, ', '), ')']),
  );
}

const orderings: Readonly<Record<string, (order: number) => boolean>> = {
  __lt__: (order) => order < 0,
  __le__: (order) => order <= 0,
  __gt__: (order) => order > 0,
  __ge__: (order) => order >= 0,
};

/** Instances of one class compare, and hash, as the tuples of their fields. */
export function defineComparison(py: Python, type: PyClass, isOrdered: boolean): void {
  const keyOf = (record: Value): Value => {
    const compared = storedFields(py, record).filter(({ skipsComparison }) => !skipsComparison);
    return tuple(compared.map(({ name }) => py.getAttribute(record, name)));
  };
  const define = (name: string, holds: (left: Value, right: Value) => boolean): void =>
    defineMethod(type, name, (self, call) => {
      const other = known(call.value(0));
      return py.typeOf(other) === py.typeOf(self) ? holds(keyOf(self), keyOf(other)) : notImplemented;
    });
  define('__eq__', (left, right) => py.equals(left, right));
  for (const [name, holds] of isOrdered ? Object.entries(orderings) : [])
    define(name, (left, right) => holds(py.compare(left, right)));
  type.hooks = {
    hashKey: (instance) => compoundKey('record', [instance.type, hashKeyOf(keyOf(instance))]),
    ...type.hooks,
  };
}

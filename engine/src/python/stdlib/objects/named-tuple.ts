import {
  ClassLevelMethod,
  dict,
  fn,
  known,
  type NativeBody,
  Property,
  type PyClass,
  type Python,
  tuple,
  unwrap,
  type Value,
} from '../../eval';
import { notModelled } from '../support';
import { asUsersClass, replace } from './dataclasses';
import { declareFields, defaultOf, defineMethod, defineRepr, type Field, matchArguments } from './records';

/** Gives a subclass of `tuple` its fields. */
export function makeNamedTuple(py: Python, type: PyClass, fields: readonly Field[]): PyClass {
  const set = (name: string, value: Value): void => void type.attributes.set(name, { value });
  const names = declareFields(py, type, fields).map(({ name }) => name);
  for (const [index, name] of names.entries())
    set(name, new Property(fn(name, (call) => py.items(unwrap(call.value(0)))[index] ?? null)));
  set('_fields', tuple(names));
  set('__match_args__', tuple(names));
  set(
    '_make',
    new ClassLevelMethod(
      'classmethod',
      fn('_make', (call) => py.call(call.value(0), py.items(call.value(1)))),
    ),
  );
  set(
    '__new__',
    fn('__new__', (call) => {
      const given = matchArguments(py, type, fields, call.with(call.positional.slice(1)));
      return py.allocate(
        asUsersClass(py, call.value(0)),
        tuple(fields.map((field) => given.get(field) ?? defaultOf(py, type, field, null))),
      );
    }),
  );
  defineMethod(type, '__init__', () => null);
  defineMethod(type, '_asdict', (self) => dict(names.map((name) => [name, py.getAttribute(self, name)])));
  defineMethod(type, '_replace', (self, call) => replace(call.with([{ value: self }]), py));
  defineRepr(type);
  return type;
}

export function namedTupleClass(py: Python, name: string, fields: readonly Field[]): PyClass {
  return makeNamedTuple(py, py.createClass(name, [py.builtin('tuple')], []), fields);
}

export const namedtuple: NativeBody = (call, py) => {
  if (call.flag(-1, 'rename')) notModelled(py, 'a named tuple that renames its fields');
  const given = call.value(1, 'field_names');
  const names =
    typeof given === 'string' ? (given.match(/[^\s,]+/g) ?? []) : py.values(given).map((name) => known(py.str(name)));
  const defaults = py.items(call.optional(-1, 'defaults') ?? tuple());
  const fields = names.map((name, index) => ({ name, default: defaults[index - (names.length - defaults.length)] }));
  return namedTupleClass(py, call.string(0, 'typename'), fields);
};

import { Attached } from '../../../base/attached';
import { code } from '../../../base/text';
import {
  type Call,
  dict,
  fn,
  Dict,
  Instance,
  list,
  type Text,
  known,
  method,
  type NativeModule,
  numberOf,
  Property,
  PyClass,
  PyObject,
  type Python,
  type Result,
  Sentinel,
  type Traced,
  Tuple,
  unwrap,
  type Value,
} from '../../eval';
import { allowOnly } from '../support';
import { asInstance } from './records';

const automatic = new Sentinel('auto');

/** By name, aliases included. */
const membersByClass = new Attached<PyClass, Map<string, Instance>>();

const membersOf = (type: PyClass): Instance[] => [...new Set(membersByClass.get(type)?.values())];
const valueOf = (py: Python, member: Value): Traced => py.getAttribute(member, '_value_');
const inheritsNative = (type: PyClass, name: string): boolean =>
  type.mro.some((base) => base.isNative && base.name === name);

function defineMembers(py: Python, type: PyClass): void {
  const members = new Map<string, Instance>();
  const firstWithValue = new Dict();
  const values: Value[] = [];
  membersByClass.set(type, members);
  for (const [name, written] of [...type.attributes]) {
    const isDescriptor = written.value instanceof PyObject && written.value.bind !== undefined;
    if (isDescriptor || /^_.*_$|^__/.test(name) || name.startsWith(`_${type.name}__`)) continue;
    const given = written.value === automatic ? { ...written, value: nextValue(py, type, name, values) } : written;
    values.push(given.value);
    const made = newMember(py, type, name, given);
    const { value } = valueOf(py, made);
    const member = asInstance(py, firstWithValue.get(value)?.value ?? made);
    firstWithValue.set(value, member);
    members.set(name, member);
    // A member may be called `name` or `value`, which must go on meaning the properties on instances.
    type.attributes.set(name, {
      value: name === 'name' || name === 'value' ? new ShadowingMember(member, name) : member,
      origin: written.origin,
    });
  }
  type.attributes.set('__members__', { value: dict(members) });
}

class ShadowingMember extends PyObject {
  readonly typeName = 'property';

  constructor(
    private readonly member: Instance,
    private readonly name: string,
  ) {
    super();
  }

  override bind(py: Python, instance: Value | undefined): Result {
    return instance === undefined ? this.member : py.getAttribute(instance, `_${this.name}_`);
  }
}

function nextValue(py: Python, type: PyClass, name: string, earlier: readonly Value[]): Value {
  const custom = type.lookUp('_generate_next_value_');
  if (custom) return py.call(custom.value, [name, 1, earlier.length, list(earlier)]).value;
  if (inheritsNative(type, 'StrEnum')) return name.toLowerCase();
  const last = earlier.at(-1) ?? 0;
  // Releases of Python differ on what follows values that are not rising integers.
  const isRising =
    typeof last === 'number' &&
    typeof (earlier.at(-2) ?? 0) === 'number' &&
    last >= (numberOf(earlier.at(-2) ?? last) ?? 0);
  return isRising ? last + 1 : py.unknown('the value of `auto()`');
}

function newMember(py: Python, type: PyClass, name: string, given: Traced): Instance {
  const parts = given.value instanceof Tuple ? py.items(given.value) : [given];
  const allocator = usersMember(type, '__new__');
  const mixin = type.mro.find((base) => base.isNative && ['str', 'int', 'float'].includes(base.name));
  const inner = mixin && allocator === undefined ? py.call(mixin, parts).value : undefined;
  const member =
    allocator === undefined ? py.allocate(type, inner) : asInstance(py, py.call(allocator, [type, ...parts]).value);
  if (!member.attributes.has('_value_'))
    member.attributes.set('_value_', inner === undefined ? given : { ...given, value: inner });
  member.attributes.set('_name_', { value: name });
  const initialiser = usersMember(type, '__init__');
  if (initialiser !== undefined) py.call(initialiser, [member, ...parts]);
  return member;
}

function usersMember(type: PyClass, name: string): Value | undefined {
  return type.mro.find((base) => !base.isNative && base.attributes.has(name))?.attributes.get(name)?.value;
}

function byValue(py: Python, type: PyClass, wanted: Value): Result {
  const members = membersOf(type);
  py.budget.tick(members.length);
  const found = members.find((member) => member === wanted || py.equals(valueOf(py, member).value, wanted));
  if (found) return found;
  const fallback = type.lookUp('_missing_') && py.call(py.getAttribute(type, '_missing_').value, [wanted]).value;
  return fallback ?? py.raise('ValueError', `not a valid ${code(type.name)}`);
}

/** `Enum("Name", names)`. */
function createEnum(py: Python, base: PyClass, call: Call): PyClass {
  allowOnly(py, call, 2, ['module', 'qualname']);
  const names = known(call.value(1));
  const entryOf = ({ value }: Traced): [Result, Result] =>
    typeof value === 'string' ? [value, automatic] : [py.getItem(value, 0), py.getItem(value, 1)];
  const items =
    typeof names === 'string' ? (names.match(/[^\s,]+/g) ?? []).map((value) => ({ value })) : py.items(names);
  const entries = names instanceof Dict ? names : dict(items.map(entryOf));
  return py.createClass(
    call.string(0),
    [base],
    [...entries.walk()].map((entry) => [known(py.str(entry.key)), entry]),
  );
}

const qualifiedName = (py: Python, self: Value): Text =>
  py.concat([py.typeOf(self).name, '.', py.str(py.getAttribute(self, '_name_').value)]);

const Enum = new PyClass('Enum', {
  members: {
    name: new Property(fn('name', (call, py) => py.getAttribute(call.value(0), '_name_'))),
    value: new Property(fn('value', (call, py) => valueOf(py, call.value(0)))),
  },
  hooks: {
    onSubclass(type, _keywords, py) {
      defineText(type);
      defineMembers(py, type);
    },
    construct: (type, call, py) =>
      call.values.length > 1 && membersOf(type).length === 0
        ? createEnum(py, type, call)
        : byValue(py, type, call.value(0, 'value')),
    iterate: membersOf,
    getItem: (type, key, py) => {
      const name = known(unwrap(key));
      return (
        (typeof name === 'string' ? membersByClass.get(type)?.get(name) : undefined) ??
        py.raise('KeyError', 'no such member')
      );
    },
  },
});

/**
 * Set on each class, to win over a mixed-in type, which comes first among its bases. As from Python 3.11,
 * a member is formatted by its name unless it is a `StrEnum` or an `IntEnum`.
 */
function defineText(type: PyClass): void {
  const showsValue = inheritsNative(type, 'StrEnum') || inheritsNative(type, 'IntEnum');
  const bodies: Record<string, Parameters<typeof method>[1]> = {
    __str__: (self, _call, py) => (showsValue ? py.str(unwrap(self)) : qualifiedName(py, self)),
    __repr__: (self, _call, py) =>
      py.concat(['<', qualifiedName(py, self), ': ', py.repr(valueOf(py, self).value), '>']),
    __format__: (self, call, py) => py.format(showsValue ? unwrap(self) : py.str(self), call.string(0)),
  };
  for (const [name, body] of Object.entries(bodies)) {
    if (usersMember(type, name) === undefined) type.attributes.set(name, { value: method(name, body) });
  }
}

export const enumModule: NativeModule = (py) => {
  const mixedWith = (name: string, builtin: string): PyClass => {
    const mixin = py.builtin(builtin);
    return new PyClass(name, { bases: mixin instanceof PyClass ? [Enum, mixin] : [Enum] });
  };
  return {
    Enum,
    StrEnum: mixedWith('StrEnum', 'str'),
    IntEnum: mixedWith('IntEnum', 'int'),
    auto: fn('auto', () => automatic),
    unique: fn('unique', (call) => call.traced(0)),
  };
};

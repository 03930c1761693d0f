/** How pydantic 2 turns a value into the type that a field is annotated with. */
import {
  dict,
  Dict,
  Float,
  GenericAlias,
  Instance,
  keyOf,
  list,
  numberOf,
  PyClass,
  PySet,
  type Python,
  type Result,
  Sequence,
  set,
  traced,
  type Traced,
  tuple,
  Unknown,
  unwrap,
  type Value,
  ellipsis,
} from '../../eval';
import { Moment } from '../time/moment';
import { parseIso } from '../time/parse';
import { TimeDelta } from '../time/timedelta';
import { fieldsOf } from './records';
import { Any, Literal } from './typing';

const truthByWord = new Map([
  ...['1', 'on', 't', 'true', 'y', 'yes'].map((word) => [word, true] as const),
  ...['0', 'off', 'f', 'false', 'n', 'no'].map((word) => [word, false] as const),
]);

/** The converted value, which is unknown where the rule is not modelled; `undefined` when pydantic refuses it. */
export function coerce(py: Python, held: Traced, annotation: Value): Traced | undefined {
  py.budget.tick();
  if (held.value instanceof Unknown || annotation === Any) return held;
  if (annotation === null) return held.value === null ? held : undefined;
  if (annotation instanceof GenericAlias && annotation.origin === null)
    return coerceToUnion(py, held, annotation.parameters);
  const [type, parameters] =
    annotation instanceof GenericAlias ? [annotation.origin, annotation.parameters] : [annotation, []];
  if (type === Literal) return parameters.some((option) => py.equals(option, held.value)) ? held : undefined;
  const result = type instanceof PyClass ? coerceToClass(py, held.value, type, parameters) : unmodelled(py);
  return result === undefined ? undefined : { value: traced(result).value, origin: held.origin };
}

/** The member that the value already is wins, and otherwise the only one that takes it. */
function coerceToUnion(py: Python, held: Traced, members: readonly Value[]): Traced | undefined {
  if (held.value === null && members.includes(null)) return held;
  const taken = members.flatMap((member) => coerce(py, held, member) ?? []);
  const exact = taken.filter(
    ({ value }) => !(value instanceof Unknown) && py.typeOf(value).name === py.typeOf(held.value).name,
  );
  const [first, ...others] = exact.length > 0 ? exact : taken;
  return others.every(({ value }) => value === first?.value) ? first : { value: unmodelled(py) };
}

function coerceToClass(py: Python, value: Value, type: PyClass, parameters: readonly Value[]): Result | undefined {
  if (!type.isNative) return coerceToUsersClass(py, value, type);
  if (value === null) return type.name === 'object' ? null : undefined;
  switch (type.name) {
    case 'str':
      if (typeof unwrap(value) === 'string') return unwrap(value);
      // Pydantic 1 makes a string of a number, and pydantic 2 refuses it.
      return numberOf(value) === undefined ? undefined : unmodelled(py);
    case 'int':
    case 'float':
    case 'bool':
      return coerceToNumber(py, unwrap(value), type.name);
    case 'list':
    case 'set':
    case 'tuple':
    case 'Sequence':
      return coerceToCollection(py, value, type.name, parameters);
    case 'dict':
    case 'Mapping':
      return value instanceof Dict ? coerceToDict(py, value, parameters) : undefined;
    case 'datetime':
      if (typeof value === 'string' && /^\d{4}-/.test(value))
        return new Moment({ ...parseIso(py, value), isDate: false });
      return value instanceof Moment ? value.with(py, { isDate: false }) : unmodelled(py);
    case 'timedelta':
      return value instanceof TimeDelta
        ? value
        : typeof value === 'number'
          ? new TimeDelta(value * 1000)
          : unmodelled(py);
    case 'Path':
      return typeof value === 'string' || py.isInstance(value, type) ? py.call(type, [value]) : undefined;
    default:
      return type.name === 'Callable' || py.typeOf(value).name === type.name ? value : unmodelled(py);
  }
}

function coerceToUsersClass(py: Python, value: Value, type: PyClass): Result | undefined {
  if (value instanceof Instance && value.type.inherits(type)) return value;
  const isEnum = type.hook('iterate') !== undefined;
  if (isEnum) return py.attempt('ValueError', () => py.call(type, [value]));
  if (!fieldsOf(type)) return unmodelled(py);
  if (!(value instanceof Dict)) return undefined;
  const keywords = [...value.walk()].flatMap((entry) =>
    typeof entry.key === 'string' ? [[entry.key, entry] as const] : [],
  );
  return py.attempt('ValueError', () => py.call(type, [], keywords));
}

function coerceToNumber(py: Python, value: Value, typeName: 'int' | 'float' | 'bool'): Value | undefined {
  if (typeof value === 'object' && !(value instanceof Float)) return undefined;
  if (typeName === 'bool')
    return typeof value === 'boolean'
      ? value
      : truthByWord.get(String(value instanceof Float ? value.number : value).toLowerCase());
  if (typeof value === 'string' && !/^-?\d{1,15}(?:\.\d+)?$/.test(value))
    return /\d|inf|nan/i.test(value) ? unmodelled(py) : undefined;
  const number = value instanceof Float ? value.number : Number(value);
  return typeName === 'float' ? new Float(number) : Number.isSafeInteger(number) ? number : undefined;
}

function coerceToCollection(
  py: Python,
  value: Value,
  typeName: string,
  parameters: readonly Value[],
): Value | undefined {
  if (!(value instanceof Sequence || value instanceof PySet))
    return typeof value !== 'object' || value instanceof Dict ? undefined : unmodelled(py);
  const isUniform = typeName !== 'tuple' || parameters.length === 0 || parameters[1] === ellipsis;
  const items = py.items(value).map((item, index) => coerce(py, item, parameters[isUniform ? 0 : index] ?? Any));
  if (!items.every((item) => item !== undefined)) return undefined;
  const kind = typeName === 'Sequence' ? value.typeName : typeName;
  return kind === 'set' ? set(items) : kind === 'tuple' ? tuple(items) : list(items);
}

function coerceToDict(py: Python, value: Dict, [keyType = Any, valueType = Any]: readonly Value[]): Dict | undefined {
  const result = dict();
  for (const entry of value.walk()) {
    const [key, item] = [coerce(py, keyOf(entry), keyType), coerce(py, entry, valueType)];
    if (!key || !item) return undefined;
    result.set(key, item);
  }
  return result;
}

function unmodelled(py: Python): Unknown {
  return py.unknown('a value that pydantic converts');
}

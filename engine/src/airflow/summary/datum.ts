import { nowhere } from '../../base/fact';
import type { Span } from '../../base/span';
import type { Argument, Arguments, Datum } from '../../model/datum';
import {
  clockAssumption,
  Dict,
  Float,
  type Keyed,
  PyObject,
  PySet,
  Sequence,
  type Traced,
  Unknown,
  unwrap,
  type Value,
} from '../../python';
import type { Keywords } from '../builder/nodes';

/** How many values of one argument are kept. A larger one is kept as just its type. */
const maxValues = 500;

export function datumOf(value: Value, room = { left: maxValues }): Datum {
  const inner = unwrap(value);
  room.left--;
  if (inner === null) return { kind: 'none' };
  if (typeof inner === 'boolean') return { kind: 'bool', value: inner };
  if (typeof inner === 'number') return { kind: 'int', value: inner };
  if (typeof inner === 'string') return { kind: 'string', value: inner };
  if (inner instanceof Float) return { kind: 'float', value: inner.number };
  if (inner instanceof Unknown) {
    const { parts, knownType } = inner.details;
    return parts
      ? { kind: 'partial-string', parts: parts.filter((part) => typeof part === 'string') }
      : { kind: 'unknown', typeName: knownType };
  }
  const time = inner.toDatum?.();
  if (time && time.kind !== 'zone') return time;
  return containerDatum(inner, room) ?? { kind: 'object', typeName: inner.typeName };
}

function containerDatum(value: PyObject, room: { left: number }): Datum | undefined {
  if (!(value instanceof Sequence || value instanceof Dict || value instanceof PySet)) return undefined;
  if (value.rest) return { kind: 'unknown', typeName: value.typeName };
  if ((value instanceof Sequence ? value.items.length : value.size) > room.left) return undefined;
  if (value instanceof Sequence) return { kind: 'list', items: value.items.map((item) => datumOf(item.value, room)) };
  const entries = [...value.entries.values()];
  if (value instanceof PySet) return { kind: 'list', items: entries.map(({ key }) => datumOf(key, room)) };
  return { kind: 'dict', entries: entries.map((entry) => [datumOf(entry.key, room), datumOf(entry.value, room)]) };
}

/** The tasks of a DAG share its `default_args`, so each entry is converted once. */
const converted = new WeakMap<Keyed, Argument>();

/** Emptied now and then, since most places are met in one file only. */
const lastNamedAt = new Map<Span, Argument>();
const maxRemembered = 2000;

/** A loop or a factory writes one argument for many tasks, and a copy for each would be a fifth of the model. */
function shared(argument: Argument): Argument {
  const { name, value, nameAt, at, via, assumed } = argument;
  const last = lastNamedAt.get(nameAt);
  const isAlike =
    last?.at === at &&
    last.name === name &&
    last.assumed === assumed &&
    last.via.length === via.length &&
    last.via.every((place, index) => place === via[index]);
  if (isAlike && isSameScalar(last.value, value)) return last;
  const kept = isAlike ? { ...argument, via: last.via } : argument;
  if (lastNamedAt.size === maxRemembered) lastNamedAt.clear();
  lastNamedAt.set(nameAt, kept);
  return kept;
}

function isSameScalar(a: Datum, b: Datum): boolean {
  return a.kind === b.kind && ('value' in a && 'value' in b ? a.value === b.value : a.kind === 'none');
}

function itemsOf(value: Value): Iterable<Traced> {
  if (value instanceof Dict) return value.size > maxValues ? [] : value.entries.values();
  return value instanceof Sequence && value.items.length <= maxValues ? value.items : [];
}

const noArguments: Arguments = { known: [], isComplete: true };

export function argumentsOf({ known, rest }: Keywords, fallback: Span): Arguments {
  if (known.size === 0 && !rest) return noArguments;
  const convert = (name: string, held: Keyed): Argument => {
    const earlier = converted.get(held);
    if (earlier?.name === name) return earlier;
    const { value, origin, keyAt } = held;
    const at = origin?.at ?? keyAt ?? fallback;
    const via = origin?.via ?? nowhere;
    const argument = shared({
      name,
      value: datumOf(value),
      nameAt: keyAt ?? via.at(-1) ?? at,
      at,
      via,
      assumed: origin?.assumed,
      followsClock: [held, ...itemsOf(value)].some((each) => each.origin?.assumed === clockAssumption),
    });
    converted.set(held, argument);
    return argument;
  };
  const all: Argument[] = [];
  known.forEach((held, name) => all.push(convert(name, held)));
  // A copy has no spare room.
  return { known: all.slice(), isComplete: !rest };
}

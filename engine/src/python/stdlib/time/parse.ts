import { hour, minute } from '../../../base/time';
import { memberOf, type Python } from '../../eval';
import { notModelled } from '../support';
import { fieldNames, type Fields, midnight } from './calendar';
import { checkedWall, type Reading } from './moment';
import { fixedZone } from './zone';

type Groups = Readonly<Partial<Record<string, string>>>;

const isoDate = String.raw`(?<year>\d{4})(?<dash>-?)(?<month>\d\d)\k<dash>(?<day>\d\d)`;
const isoTime = String.raw`(?<hour>\d\d):(?<minute>\d\d)(?::(?<second>\d\d)(?:\.(?<microsecond>\d{1,6}))?)?`;
const offset = String.raw`(?<offset>Z|[+-]\d\d:?[0-5]\d)`;
const iso = new RegExp(`^${isoDate}(?:[T ]${isoTime}${offset}?)?$`);

/** As in CPython's `_strptime`. */
const directives: Readonly<Record<string, string>> = {
  Y: String.raw`(?<year>\d{4})`,
  m: '(?<month>1[0-2]|0[1-9]|[1-9])',
  d: String.raw`(?<day>3[01]|[12]\d|0[1-9]|[1-9])`,
  H: String.raw`(?<hour>2[0-3]|[01]\d|\d)`,
  M: String.raw`(?<minute>[0-5]\d|\d)`,
  S: String.raw`(?<second>[0-5]\d|\d)`,
  f: String.raw`(?<microsecond>\d{1,6})`,
  z: offset,
};

/** The common forms of ISO 8601, which every library reads alike. `isDate` is set when there is no time. */
export function parseIso(py: Python, text: string): Reading {
  const groups = iso.exec(text)?.groups ?? notModelled(py, 'a date in this form');
  return { ...readingOf(py, groups), isDate: groups.hour === undefined };
}

export function strptime(py: Python, text: string, format: string): Reading {
  const used = new Set<string>();
  const pattern = format.replace(/%[^]?|[^\w\s]/g, (part) => {
    if (!part.startsWith('%')) return `\\${part}`;
    if (used.has(part)) notModelled(py, 'this date format');
    used.add(part);
    return memberOf(directives, part.slice(1)) ?? notModelled(py, 'this date format');
  });
  // Python takes the first way to match, and fails if that leaves anything over.
  const match = new RegExp(`^${pattern}`).exec(text);
  return match?.[0] === text ? readingOf(py, match.groups ?? {}) : notModelled(py, 'a date in this form');
}

export function readingOf(py: Python, groups: Groups): Reading {
  const fallbacks: Fields = { year: 1900, month: 1, day: 1, ...midnight };
  const digits: Groups = { ...groups, microsecond: groups.microsecond?.slice(0, 6).padEnd(6, '0') };
  const fields = Object.fromEntries(
    fieldNames.map((name) => [name, Number(digits[name] ?? fallbacks[name])]),
  ) as Fields;
  return {
    wall: checkedWall(py, fields),
    zone: groups.offset === undefined ? undefined : fixedZone(py, offsetOf(groups.offset)),
  };
}

function offsetOf(text: string): number {
  const [, sign, hours = '0', minutes = '0'] = /^([+-])(\d\d?):?(\d\d)?$/.exec(text) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * hour + Number(minutes) * minute) + 0;
}

/** Arithmetic on wall-clock readings, which are milliseconds since the epoch as if the clock showed UTC. */

import { day, hour, minute, second } from '../../../base/time';

export const fieldNames = ['year', 'month', 'day', 'hour', 'minute', 'second', 'microsecond'] as const;

export type FieldName = (typeof fieldNames)[number];
export type Fields = Readonly<Record<FieldName, number>>;

export const midnight = { hour: 0, minute: 0, second: 0, microsecond: 0 } as const;

export function fieldsOf(wall: number): Fields {
  const date = new Date(wall);
  return {
    year: date.getUTCFullYear(),
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    hour: date.getUTCHours(),
    minute: date.getUTCMinutes(),
    second: date.getUTCSeconds(),
    microsecond: date.getUTCMilliseconds() * 1000,
  };
}

/** A field that is out of range carries into the next. */
export function wallOf(fields: Fields): number {
  const date = new Date(0).setUTCFullYear(fields.year, fields.month - 1, fields.day);
  return date + fields.hour * hour + fields.minute * minute + fields.second * second + fields.microsecond / 1000;
}

export function fieldOutOfRange(fields: Fields): FieldName | undefined {
  const last = {
    year: 9999,
    month: 12,
    day: daysInMonth(fields),
    hour: 23,
    minute: 59,
    second: 59,
    microsecond: 999_999,
  };
  return fieldNames.find((name) => fields[name] > last[name] || fields[name] < (name in midnight ? 0 : 1));
}

export function daysInMonth({ year, month }: Pick<Fields, 'year' | 'month'>): number {
  return new Date(new Date(0).setUTCFullYear(year, month, 0)).getUTCDate();
}

/** A day that the new month lacks becomes its last. */
export function addMonths(wall: number, months: number): number {
  const fields = fieldsOf(wall);
  const month = fields.month + months;
  return wallOf({ ...fields, month, day: Math.min(fields.day, daysInMonth({ year: fields.year, month })) });
}

export function startOfDay(wall: number): number {
  return Math.floor(wall / day) * day;
}

/** Monday is 0. */
export function weekdayOf(wall: number): number {
  return (new Date(wall).getUTCDay() + 6) % 7;
}

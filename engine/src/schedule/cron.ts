import { code } from '../base/text';

/** A cron expression with each field spelt out, in ascending order. */
export interface Cron {
  readonly seconds: readonly number[];
  readonly minutes: readonly number[];
  readonly hours: readonly number[];
  readonly months: readonly number[];
  /** Each is absent when it is `*`. When both are present, a day that matches either one counts. */
  readonly monthDays?: MonthDays;
  readonly weekdays?: readonly Weekday[];
}

export interface MonthDays {
  readonly days: readonly number[];
  /** `L`. */
  readonly last: boolean;
  /** `15W`: the weekday nearest to this day. */
  readonly weekdayNear?: number;
}

export interface Weekday {
  /** Sunday is 0. */
  readonly day: number;
  /** `5#3` and `L5`: only this one of the month. */
  readonly nth?: number | 'last';
}

/** `invalid`: Airflow rejects it. `unknown`: it is accepted, but has no one meaning. `reason` follows the expression. */
export class CronProblem extends Error {
  constructor(
    readonly kind: 'invalid' | 'unknown',
    readonly reason: string,
  ) {
    super(reason);
  }
}

interface Field {
  readonly name: string;
  readonly min: number;
  readonly max: number;
  /** Names for the values from `min` on. */
  readonly names?: readonly string[];
}

const secondField: Field = { name: 'second', min: 0, max: 59 };
const minuteField: Field = { name: 'minute', min: 0, max: 59 };
const hourField: Field = { name: 'hour', min: 0, max: 23 };
const dayField: Field = { name: 'day of the month', min: 1, max: 31 };
const monthField: Field = {
  name: 'month',
  min: 1,
  max: 12,
  names: ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'],
};
const weekdayField: Field = {
  name: 'day of the week',
  min: 0,
  max: 6,
  names: ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'],
};

/** croniter knows these in any letter case. `@quarterly` is Airflow's own, and known only in lower case. */
const presets = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
]);

/** Reads an expression as croniter, which Airflow hands it to, does (`croniter._expand`). Throws `CronProblem`. */
export function parseCron(expression: string): Cron {
  const text = expression === '@quarterly' ? '0 0 1 */3 *' : expression.toLowerCase();
  const fields = (presets.get(text) ?? text).match(/\S+/g) ?? [];
  const [minutes = '', hours = '', days = '', months = '', weekdays = '', seconds = '0', years = '*'] = fields;
  if (fields.length < 5 || fields.length > 7) {
    throw new CronProblem('invalid', 'is neither a preset such as `@daily` nor a cron expression of five fields');
  }
  if (fields.some((field) => /^r(\(\d+-\d+\))?(\/\d+)?$/.test(field))) {
    throw new CronProblem('unknown', 'draws a new random value each time Airflow reads it');
  }
  if (years !== '*') throw dependsOnCroniter(years);

  return {
    minutes: valuesOf(minutes, minuteField),
    hours: valuesOf(hours, hourField),
    months: valuesOf(months, monthField),
    seconds: valuesOf(seconds, secondField),
    ...parseDays(days, weekdays, fields.length > 5),
  };
}

function parseDays(dayText: string, weekdayText: string, hasSeconds: boolean): Pick<Cron, 'monthDays' | 'weekdays'> {
  // With a sixth field, croniter's releases disagree on whether day 0 and weekday 7 exist.
  if (hasSeconds && /\b0+\b/.test(dayText.replace(/\/\d+/g, ''))) throw dependsOnCroniter(dayText);
  if (hasSeconds && weekdayText.includes('7')) throw dependsOnCroniter(weekdayText);

  let monthDays = isAnyDay(dayText) ? undefined : parseMonthDays(dayText);
  let weekdays = isAnyDay(weekdayText) ? undefined : parseWeekdays(weekdayText);
  // A field that lists every day is read as `*` only while the other field has a star in it.
  if (monthDays?.days.length === 31 && weekdayText.includes('*')) monthDays = undefined;
  if (weekdays?.filter(({ nth }) => !nth).length === 7 && dayText.includes('*')) weekdays = undefined;

  if (monthDays && weekdays && (monthDays.weekdayNear !== undefined || weekdays.some(({ nth }) => nth))) {
    throw dependsOnCroniter(`${dayText} ${weekdayText}`);
  }
  return { monthDays, weekdays };
}

function isAnyDay(text: string): boolean {
  return text === '*' || text === '?';
}

function parseMonthDays(text: string): MonthDays {
  if (/^(\d+w|w\d+)$/.test(text))
    return { days: [], last: false, weekdayNear: valueOf(text.replace('w', ''), dayField) };
  const parts = text.split(',');
  const days = parts.filter((part) => part !== 'l').flatMap((part) => rangeOf(part.replace(/-l\b/, '-31'), dayField));
  return { days: ascending(days), last: parts.includes('l') };
}

function parseWeekdays(text: string): Weekday[] {
  if (!/[#l]/.test(text)) return valuesOf(text, weekdayField).map((day) => ({ day }));
  return text.split(',').flatMap((part): Weekday[] => {
    if (/^l\d+$/.test(part)) return [{ day: valueOf(part.slice(1), weekdayField), nth: 'last' }];
    const [, days, nth] = /^(\w+|[a-z]+-[a-z]+)#([1-5])$/.exec(part) ?? [];
    if (days !== undefined) return valuesOf(days, weekdayField).map((day) => ({ day, nth: Number(nth) }));
    // Plain days beside `#` or `L` are refused by some releases and misread by others.
    throw rangeOf(part, weekdayField).length > 0 ? dependsOnCroniter(text) : notA(part, weekdayField);
  });
}

function valuesOf(text: string, field: Field): number[] {
  return ascending(text.split(',').flatMap((part) => rangeOf(part, field)));
}

/** The values of `5`, `1-5` or `*`, with or without a step. */
function rangeOf(part: string, field: Field): number[] {
  const [, from, to, stepText] = /^(\*(?!-)|\w+)(?:-(\w+))?(?:\/(\d+))?$/.exec(part) ?? [];
  const step = Number(stepText ?? 1);
  if (from === undefined || step === 0) throw notA(part, field);
  if (from === '*') return stepping(field.min, field.max, step);
  if (to === undefined && stepText === undefined) return [valueOf(from, field)];

  const low = valueOf(from, field);
  const high = to === undefined ? field.max : valueOf(to, field);
  if (low < high) return stepping(low, high, step);
  const endsOnSunday = field === weekdayField && high === 0 && (low > 0 || (from === '0' && to === '7'));
  if (endsOnSunday) return stepping(low, 7, step).map((weekday) => weekday % 7);
  // `5-5` means 5 to some releases and every value to others, and they count steps round the end differently.
  if (low === high || step > 1) throw dependsOnCroniter(part);
  return [...stepping(low, field.max, 1), ...stepping(field.min, high, 1)];
}

function valueOf(text: string, field: Field): number {
  if (field.names?.includes(text)) return field.min + field.names.indexOf(text);
  const value = /^\d+$/.test(text) ? Number(text) : NaN;
  if (field === weekdayField && value === 7) return 0;
  if (value >= field.min && value <= field.max) return value;
  throw notA(text, field);
}

function stepping(from: number, to: number, step: number): number[] {
  return Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, index) => from + index * step);
}

function ascending(values: readonly number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}

function notA(text: string, field: Field): CronProblem {
  return new CronProblem('invalid', `has ${code(text)} as its ${field.name}, which takes ${field.min} to ${field.max}`);
}

function dependsOnCroniter(text: string): CronProblem {
  return new CronProblem('unknown', `has ${code(text)}, whose meaning depends on the installed release of croniter`);
}

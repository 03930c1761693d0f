import { sum } from '../../../base/collections';
import { code } from '../../../base/text';
import { calendarUnits, day, hour, minute, second, week } from '../../../base/time';
import { type Call, fn, known, memberOf, type Methods, type Python, type Result, type Value } from '../../eval';
import { allowOnly, notModelled } from '../support';
import { addMonths, fieldNames, startOfDay, wallOf, weekdayOf } from './calendar';
import { strftime } from './format';
import { inRange, Moment, type Reading, readingAt, roundedTo } from './moment';
import { momentMethod, replacedFields } from './moment-attributes';
import { TimeDelta, units, wholeMilliseconds } from './timedelta';
import { asZone, namedZone, type Zone } from './zone';

const wholeUnits = { in_weeks: week, in_days: day, in_hours: hour, in_minutes: minute, in_seconds: second };

/** `pendulum.Duration`, without months or years. */
export class Duration extends TimeDelta {
  override readonly typeName = 'Duration';
  override readonly baseNames = ['timedelta'];

  override getAttribute(py: Python, name: string): Result | undefined {
    const unit = memberOf(wholeUnits, name);
    if (unit) return fn(name, () => Math.trunc(this.milliseconds / unit) + 0);
    return name === 'total_seconds' || this.milliseconds >= 0 ? super.getAttribute(py, name) : undefined;
  }

  override str(): undefined {
    return undefined;
  }

  override repr(): undefined {
    return undefined;
  }

  protected override withLength(py: Python, milliseconds: number): TimeDelta {
    return new Duration(wholeMilliseconds(py, milliseconds));
  }
}

/** `pendulum.DateTime` or `pendulum.Date`. */
export class PendulumMoment extends Moment {
  override readonly typeName = this.reading.isDate ? 'Date' : 'DateTime';
  override readonly baseNames = this.reading.isDate ? ['date'] : ['Date', 'datetime', 'date'];

  override with(py: Python, changes: Partial<Reading>): PendulumMoment {
    return existingMoment(py, { ...this.reading, ...changes });
  }

  override getAttribute(py: Python, name: string): Result | undefined {
    const { zone, isDate } = this.reading;
    if (!isDate && (name === 'tz' || name === 'timezone')) return zone ?? null;
    return momentMethod(methods, this, name) ?? super.getAttribute(py, name);
  }

  /** Releases 2 and 3 separate the date and the time differently. */
  override str(py: Python): string | undefined {
    return this.reading.isDate ? super.str(py) : undefined;
  }

  override repr(): undefined {
    return undefined;
  }

  override format(py: Python, spec: string): string | undefined {
    return spec === '' || spec.includes('%') ? super.format(py, spec) : formatTokens(py, this, spec);
  }

  /** Unlike `datetime`, pendulum adds elapsed time and not wall-clock time. */
  afterElapsed(py: Python, milliseconds: number): PendulumMoment {
    return this.with(py, readingAt(py, this.instant(py) + milliseconds, this.reading.zone));
  }

  protected override shifted(py: Python, delta: TimeDelta, sign: 1 | -1): Moment {
    if (this.reading.isDate) return super.shifted(py, delta, sign);
    const result = this.afterElapsed(py, sign * delta.milliseconds);
    // Whether the days of a `Duration` are wall-clock days depends on how it was written.
    const isAmbiguous = delta instanceof Duration && result.offset(py) !== this.offset(py);
    return isAmbiguous ? notModelled(py, 'a duration across a change of clocks') : result;
  }

  protected override since(py: Python, other: Moment): Result | undefined {
    const distance = this.distanceFrom(py, other);
    if (distance === undefined || this.offset(py) !== other.offset(py)) return undefined;
    return other.derived(py, this.derived(py, new Duration(distance)));
  }
}

/** Pendulum moves a reading that the clocks skip: forwards with `fold`, which is its default, and otherwise back. */
export function existingMoment(py: Python, reading: Reading): PendulumMoment {
  const { wall, zone, fold } = inRange(py, reading);
  const skipped = zone ? zone.offsetOfReading(py, wall, true) - zone.offsetOfReading(py, wall, false) : 0;
  return new PendulumMoment(
    skipped > 0 ? { ...reading, wall: fold ? wall + skipped : wall - skipped, fold: false } : reading,
  );
}

/** A `tz` argument. The machine's own zone is taken to be UTC. */
export function pendulumZone(py: Python, value: Value): Zone {
  const given = known(value);
  if (typeof given === 'string') return namedZone(py, given === 'local' ? 'UTC' : given);
  const zone = asZone(py, given);
  return zone.at ? namedZone(py, zone.name) : zone;
}

const methods: Methods<PendulumMoment> = {
  add: (self, call, py) => add(py, self, call, 1),
  subtract: (self, call, py) => add(py, self, call, -1),
  in_timezone: inTimezone,
  in_tz: inTimezone,
  naive: (self, _call, py) => self.with(py, { zone: undefined }),
  set(self, call, py) {
    allowOnly(py, call, fieldNames.length, fieldNames);
    return self.with(py, replacedFields(py, self, call));
  },
  start_of: (self, call, py) => self.with(py, startOf(py, self, call.string(0, 'unit'))),
  format(self, call, py) {
    allowOnly(py, call, 1, ['fmt']);
    return formatTokens(py, self, call.string(0, 'fmt'));
  },
  to_date_string: (self, _call, py) => strftime(py, self, '%F'),
  to_datetime_string: (self, _call, py) => strftime(py, self, '%F %T'),
};

function inTimezone(self: PendulumMoment, call: Call, py: Python): Result {
  const zone = pendulumZone(py, call.value(0, 'tz'));
  return self.with(py, self.reading.zone ? readingAt(py, self.instant(py), zone) : { zone, fold: true });
}

/** With days or more the whole amount is wall-clock time, and otherwise elapsed time. */
function add(py: Python, self: PendulumMoment, call: Call, sign: 1 | -1): PendulumMoment {
  const calendarUnits = ['years', 'months', 'weeks', 'days'];
  allowOnly(
    py,
    call,
    0,
    self.reading.isDate ? calendarUnits : [...calendarUnits, 'hours', 'minutes', 'seconds', 'microseconds'],
  );
  const months = sign * (call.int(-1, 'years', 0) * 12 + call.int(-1, 'months', 0));
  const amounts = Object.entries(units).map(([name, unit]) => call.number(-1, name, 0) * unit);
  const milliseconds = wholeMilliseconds(py, sign * sum(amounts));
  if (calendarUnits.every((name) => call.number(-1, name, 0) === 0)) return self.afterElapsed(py, milliseconds);
  return self.with(py, { wall: addMonths(self.reading.wall, months) + milliseconds, fold: true });
}

function startOf(py: Python, { reading: { wall, rounding }, fields }: PendulumMoment, name: string): Partial<Reading> {
  const unit = calendarUnits.find((each) => each === name) ?? notModelled(py, `the start of a ${code(name)}`);
  const starts = {
    second: wall - fields.microsecond / 1000,
    minute: Math.floor(wall / minute) * minute,
    hour: Math.floor(wall / hour) * hour,
    day: startOfDay(wall),
    week: startOfDay(wall) - weekdayOf(wall) * day,
    month: startOfDay(wallOf({ ...fields, day: 1 })),
    year: startOfDay(wallOf({ ...fields, month: 1, day: 1 })),
  };
  return { wall: starts[unit], rounding: roundedTo(unit, rounding) };
}

const directiveOfToken = {
  YYYY: '%Y',
  YY: '%y',
  MMMM: '%B',
  MMM: '%b',
  MM: '%m',
  DD: '%d',
  HH: '%H',
  mm: '%M',
  ss: '%S',
  T: 'T',
};

export function tokensAsDirectives(py: Python, format: string): string {
  return format.replace(
    /([A-Za-z%[\\])\1*/g,
    (token) => memberOf(directiveOfToken, token) ?? notModelled(py, `the date format ${code(token)}`),
  );
}

function formatTokens(py: Python, moment: Moment, format: string): string {
  return strftime(py, moment, tokensAsDirectives(py, format));
}

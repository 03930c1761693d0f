import { second } from '../../../base/time';
import { type Call, Float, fn, memberOf, type Methods, type Python, type Result } from '../../eval';
import { allowOnly } from '../support';
import { fieldNames, type Fields, midnight, startOfDay, weekdayOf } from './calendar';
import { isoFormat, strftime } from './format';
import { checkedWall, type Moment, type Reading, readingAt, roundedTo, roundingBy } from './moment';
import { TimeDelta } from './timedelta';
import { asZone, utc, type Zone } from './zone';

const dateMethods: Methods<Moment> = {
  isoformat(self, call, py) {
    allowOnly(py, call, 1, ['sep']);
    return isoFormat(py, self, call.string(0, 'sep', 'T'));
  },
  strftime: (self, call, py) => strftime(py, self, call.string(0, 'format')),
  weekday: (self) => weekdayOf(self.reading.wall),
  isoweekday: (self) => weekdayOf(self.reading.wall) + 1,
  replace(self, call, py) {
    allowOnly(py, call, 3, self.reading.isDate ? fieldNames.slice(0, 3) : [...fieldNames, 'tzinfo', 'fold']);
    return self.with(py, {
      ...replacedFields(py, self, call),
      zone: call.keywords.has('tzinfo') ? optionalZone(py, call, -1, 'tzinfo') : self.reading.zone,
      fold: call.flag(-1, 'fold', self.reading.fold),
    });
  },
};

const datetimeMethods: Methods<Moment> = {
  date: (self, _call, py) => dateOf(py, self),
  timestamp: (self, _call, py) => new Float(self.instant(py) / second),
  astimezone: (self, call, py) =>
    self.with(py, readingAt(py, self.instant(py), optionalZone(py, call, 0, 'tz') ?? utc)),
  utcoffset(self, _call, py) {
    const offset = self.offset(py);
    return offset === undefined ? null : new TimeDelta(offset);
  },
};

export function momentAttribute(py: Python, self: Moment, name: string): Result | undefined {
  const { isDate, zone } = self.reading;
  const field = isDate && Object.hasOwn(midnight, name) ? undefined : memberOf(self.fields, name);
  if (field !== undefined) return self.derived(py, field);
  if (name === 'tzinfo' && !isDate) return zone ?? null;
  return momentMethod(dateMethods, self, name) ?? (isDate ? undefined : momentMethod(datetimeMethods, self, name));
}

export function momentMethod<Self extends Moment>(
  methods: Methods<Self>,
  self: Self,
  name: string,
): Result | undefined {
  const body = memberOf(methods, name);
  return body && fn(name, (call, py) => self.derived(py, body(self, call, py)));
}

export function dateOf(py: Python, moment: Moment): Moment {
  const { wall, rounding } = moment.reading;
  return moment.with(py, {
    wall: startOfDay(wall),
    zone: undefined,
    fold: false,
    isDate: true,
    rounding: roundedTo('day', rounding),
  });
}

export function replacedFields(
  py: Python,
  { fields, reading }: Moment,
  call: Call,
): Pick<Reading, 'wall' | 'rounding'> {
  const isFixed = (field: keyof Fields): boolean => call.find(fieldNames.indexOf(field), field) !== undefined;
  return { wall: checkedWall(py, readFields(call, fields)), rounding: roundingBy(isFixed, reading.rounding) };
}

/** The arguments `year` to `microsecond`. One that has no fallback is required. */
export function readFields(call: Call, fallbacks: Partial<Fields>): Fields {
  return Object.fromEntries(
    fieldNames.map((name, position) => [name, call.int(position, name, fallbacks[name])]),
  ) as Fields;
}

export function optionalZone(py: Python, call: Call, position: number, keyword: string): Zone | undefined {
  const given = call.optional(position, keyword);
  return given === undefined ? undefined : asZone(py, given);
}

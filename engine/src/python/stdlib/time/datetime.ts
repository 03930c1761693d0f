import type { Span } from '../../../base/span';
import { second } from '../../../base/time';
import {
  Bag,
  type Call,
  functions,
  known,
  memberOf,
  type NativeModule,
  PyClass,
  PyObject,
  type Python,
  type Result,
  type Value,
} from '../../eval';
import { allowOnly, nativeClass, notModelled } from '../support';
import { fieldNames, fieldsOf, midnight, startOfDay, type Fields } from './calendar';
import {
  checkedWall,
  clockAssumption,
  Moment,
  readClock,
  type Reading,
  readingAt,
  roundedTo,
  roundingBy,
} from './moment';
import { dateOf, optionalZone, readFields } from './moment-attributes';
import { parseIso, strptime } from './parse';
import { TimeDelta, timedeltaClass, wholeMilliseconds } from './timedelta';
import { fixedZone, utc, type Zone } from './zone';

const clockFields = fieldNames.slice(3);

/** A `datetime.time`. */
class TimeOfDay extends PyObject {
  readonly typeName = 'time';

  constructor(
    readonly sinceMidnight: number,
    readonly zone?: Zone,
  ) {
    super();
  }

  override getAttribute(_py: Python, name: string): Result | undefined {
    return Object.hasOwn(midnight, name) ? memberOf(fieldsOf(this.sinceMidnight), name) : undefined;
  }

  override equals(_py: Python, other: Value): boolean | undefined {
    return other instanceof TimeOfDay ? undefined : false;
  }
}

/** `datetime.min`, which code uses only as `datetime.min.time()`, for midnight. */
const earliest = new Bag('datetime', functions({ time: () => new TimeOfDay(0) }));

const timeClass = nativeClass(
  'time',
  (call, py) => {
    allowOnly(py, call, 5, [...clockFields, 'tzinfo']);
    const clock = Object.fromEntries(clockFields.map((name, position) => [name, call.int(position, name, 0)]));
    return new TimeOfDay(checkedWall(py, { ...fieldsOf(0), ...clock }), optionalZone(py, call, 4, 'tzinfo'));
  },
  { min: new TimeOfDay(0) },
);

const dateClass = nativeClass(
  'date',
  (call, py) => {
    allowOnly(py, call, 3, fieldNames.slice(0, 3));
    return new Moment({ ...readingFromFields(py, call), isDate: true });
  },
  functions({
    today: (_call, py) => dateOf(py, new Moment(readClock(py, undefined))),
    fromisoformat(call, py) {
      const reading = parseIso(py, call.string(0));
      return reading.isDate ? new Moment(reading) : notModelled(py, 'a date in this form');
    },
  }),
);

export const datetimeClass = nativeClass(
  'datetime',
  (call, py) => new Moment(readDatetime(py, call)),
  {
    min: earliest,
    ...functions({
      now: (call, py) => new Moment(readClock(py, optionalZone(py, call, 0, 'tz'))),
      utcnow: (_call, py) => new Moment(readClock(py, undefined)),
      today: (_call, py) => new Moment(readClock(py, undefined)),
      fromisoformat: (call, py) => new Moment({ ...parseIso(py, call.string(0)), isDate: false }),
      strptime: (call, py) =>
        new Moment({
          ...strptime(py, call.string(0), call.string(1)),
          movesWith: clockBehind(py, call),
          rounding: roundedTo(/%[HI]/.test(call.string(1)) ? 'minute' : 'day'),
        }),
      fromtimestamp: (call, py) => new Moment(readTimestamp(py, call, optionalZone(py, call, 1, 'tz'))),
      utcfromtimestamp: (call, py) => new Moment(readTimestamp(py, call, undefined)),
      combine(call, py) {
        const { wall, movesWith, rounding } = asMoment(py, call.value(0, 'date')).reading;
        const time = known(call.value(1, 'time'));
        if (!(time instanceof TimeOfDay)) return notModelled(py, 'this time of day');
        const zone = call.find(2, 'tzinfo') ? optionalZone(py, call, 2, 'tzinfo') : time.zone;
        return new Moment({
          wall: startOfDay(wall) + time.sinceMidnight,
          zone,
          movesWith,
          rounding: roundedTo('day', rounding),
        });
      },
    }),
  },
  [dateClass],
);

const timezoneClass = nativeClass(
  'timezone',
  (call, py) => {
    const offset = known(call.value(0, 'offset'));
    return offset instanceof TimeDelta ? fixedZone(py, offset.milliseconds) : notModelled(py, 'this time zone');
  },
  { utc },
);

export const datetime: NativeModule = () => ({
  date: dateClass,
  datetime: datetimeClass,
  time: timeClass,
  timedelta: timedeltaClass,
  timezone: timezoneClass,
  tzinfo: new PyClass('tzinfo', { isPartial: true }),
  UTC: utc,
});

/** The arguments of `datetime(…)`. */
export function readDatetime(py: Python, call: Call): Reading {
  allowOnly(py, call, 8, [...fieldNames, 'tzinfo', 'fold']);
  return { ...readingFromFields(py, call), zone: optionalZone(py, call, 7, 'tzinfo'), fold: call.flag(-1, 'fold') };
}

export function readingFromFields(py: Python, call: Call): Reading {
  const isFixed = (field: keyof Fields): boolean =>
    call.find(fieldNames.indexOf(field), field)?.origin?.assumed !== clockAssumption;
  return {
    wall: checkedWall(py, readFields(call, midnight)),
    movesWith: clockBehind(py, call),
    rounding: roundingBy(isFixed),
  };
}

export function readTimestamp(py: Python, call: Call, zone: Zone | undefined): Reading {
  const instant = wholeMilliseconds(py, call.number(0, 'timestamp') * second);
  return { ...readingAt(py, instant, zone), movesWith: clockBehind(py, call) };
}

export function asMoment(py: Python, value: Value): Moment {
  return known(value) instanceof Moment ? (value as Moment) : notModelled(py, 'this date');
}

/** `datetime(now.year, now.month, 1)` moves with the clock too. */
function clockBehind(py: Python, { positional, keywords }: Call): Span | undefined {
  return [...positional, ...keywords.values()].some(({ origin }) => origin?.assumed === clockAssumption)
    ? py.at
    : undefined;
}

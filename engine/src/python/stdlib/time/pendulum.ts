import { day } from '../../../base/time';
import { type Call, functions, type NativeBody, type NativeModule, type Python } from '../../eval';
import { allowOnly, nativeClass } from '../support';
import { fieldNames, startOfDay } from './calendar';
import { asMoment, datetimeClass, readDatetime, readingFromFields, readTimestamp } from './datetime';
import { readClock, roundedTo } from './moment';
import { parseIso, strptime } from './parse';
import { Duration, existingMoment, PendulumMoment, pendulumZone, tokensAsDirectives } from './pendulum-values';
import { readLength, timedeltaClass } from './timedelta';
import { fixedZone, utc, type Zone } from './zone';

function zoneArgument(py: Python, call: Call, position: number): Zone {
  return pendulumZone(py, call.optional(position, 'tz') ?? utc);
}

const now: NativeBody = (call, py) => new PendulumMoment(readClock(py, zoneArgument(py, call, 0)));

const midnightIn =
  (days: number): NativeBody =>
  (call, py) => {
    const reading = readClock(py, zoneArgument(py, call, 0));
    return existingMoment(py, {
      ...reading,
      wall: startOfDay(reading.wall) + days * day,
      fold: days !== 0,
      rounding: roundedTo('day'),
    });
  };

const date: NativeBody = (call, py) => {
  allowOnly(py, call, 3, fieldNames.slice(0, 3));
  return new PendulumMoment({ ...readingFromFields(py, call), isDate: true });
};

const duration: NativeBody = (call, py) => new Duration(readLength(py, call));

const timezone: NativeBody = (call, py) => {
  const name = call.value(0, 'name');
  return typeof name === 'number' ? fixedZone(py, name * 1000) : pendulumZone(py, name);
};

const makers = functions({
  date,
  duration,
  timezone,
  now,
  today: midnightIn(0),
  yesterday: midnightIn(-1),
  tomorrow: midnightIn(1),
  local_timezone: () => utc,
  datetime(call, py) {
    allowOnly(py, call, 8, [...fieldNames, 'tz']);
    const zone = call.find(7, 'tz')?.value === null ? undefined : zoneArgument(py, call, 7);
    return existingMoment(py, { ...readingFromFields(py, call), zone, fold: true });
  },
  naive: (call, py) => new PendulumMoment(readingFromFields(py, call)),
  instance(call, py) {
    const { reading } = asMoment(py, call.value(0));
    if (reading.isDate) return new PendulumMoment(reading);
    return existingMoment(py, { ...reading, zone: pendulumZone(py, reading.zone ?? zoneArgument(py, call, 1)) });
  },
  parse(call, py) {
    allowOnly(py, call, 1, ['tz', 'strict']);
    const { wall, zone = zoneArgument(py, call, -1) } = parseIso(py, call.string(0));
    return existingMoment(py, { wall, zone, fold: true });
  },
  from_format(call, py) {
    allowOnly(py, call, 3, ['tz']);
    const format = tokensAsDirectives(py, call.string(1));
    // Without a year, pendulum takes what is missing from the clock.
    if (!format.includes('%Y')) return py.unknown('a date without a year');
    return existingMoment(py, { ...strptime(py, call.string(0), format), zone: zoneArgument(py, call, 2), fold: true });
  },
  from_timestamp: (call, py) => new PendulumMoment(readTimestamp(py, call, zoneArgument(py, call, 1))),
});

const Timezone = nativeClass('Timezone', timezone);

export const pendulum: NativeModule = () => ({
  ...makers,
  UTC: utc,
  Timezone,
  Date: nativeClass('Date', date),
  DateTime: nativeClass(
    'DateTime',
    (call, py) => new PendulumMoment(readDatetime(py, call)),
    functions({ now, utcnow: now }),
    [datetimeClass],
  ),
  Duration: nativeClass('Duration', duration, {}, [timedeltaClass]),
});

export const pendulumTimezones: NativeModule = () => ({
  ...functions({ timezone, local_timezone: () => utc }),
  Timezone,
  UTC: utc,
});

import { minute, second } from '../../../base/time';
import { fn, functions, type NativeModule, type Python, type Result } from '../../eval';
import { allowOnly, nativeClass, notModelled } from '../support';
import { asMoment } from './datetime';
import { readingAt } from './moment';
import { fixedZone, namedZone, utc, Zone } from './zone';

/** A zone of pytz has one offset, which `localize` or a conversion picks. Until then it is that of the 19th century. */
class PytzZone extends Zone {
  override at(instant: number): Zone {
    return new PytzZone(this.name, new Zone(this.name).offsetAt(instant));
  }

  override offsetOfReading(py: Python): number {
    return this.fixedOffset ?? notModelled(py, 'the offset of a `pytz` zone that is used without `localize`');
  }

  override getAttribute(py: Python, name: string): Result | undefined {
    if (name !== 'localize' && name !== 'normalize') return super.getAttribute(py, name);
    return fn(name, (call) => {
      allowOnly(py, call, 1);
      const moment = asMoment(py, call.value(0));
      if (name === 'normalize') return moment.with(py, readingAt(py, moment.instant(py), this));
      // Where clocks change, pytz picks standard time.
      const offsets = [true, false].map((fold) =>
        namedZone(py, this.name).offsetOfReading(py, moment.reading.wall, fold),
      );
      return moment.with(py, { zone: new PytzZone(this.name, Math.min(...offsets)) });
    });
  }

  override str(): string {
    return this.name;
  }
}

const pytzUtc = new (class extends PytzZone {
  override at(): Zone {
    return this;
  }
})('UTC', 0);

export const pytz: NativeModule = () => ({
  UTC: pytzUtc,
  utc: pytzUtc,
  ...functions({
    timezone(call, py) {
      const zone = namedZone(py, call.string(0, 'zone'));
      return zone === utc ? pytzUtc : new PytzZone(zone.name);
    },
    FixedOffset: (call, py) => fixedZone(py, call.int(0) * minute),
  }),
});

export const zoneinfo: NativeModule = () => ({
  ZoneInfo: nativeClass('ZoneInfo', (call, py) => namedZone(py, call.string(0, 'key'))),
});

export const dateutilTz: NativeModule = () => ({
  UTC: utc,
  ...functions({
    tzutc: () => utc,
    gettz: (call, py) => namedZone(py, call.string(0, 'name', 'UTC')),
    tzoffset: (call, py) =>
      typeof call.value(1) === 'number' ? fixedZone(py, call.int(1) * second) : py.unknown('this time zone'),
  }),
});

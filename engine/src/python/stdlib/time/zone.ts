import { IANAZone } from 'luxon';
import { code } from '../../../base/text';
import { day, minute } from '../../../base/time';
import { known, PyObject, type Python, type Result, type TimeDatum, type Value } from '../../eval';
import { notModelled } from '../support';

/** A `tzinfo` of any library. */
export class Zone extends PyObject {
  readonly typeName: string = 'tzinfo';

  constructor(
    /** An IANA name, `UTC`, or an offset such as `UTC+05:30`. */
    readonly name: string,
    readonly fixedOffset?: number,
  ) {
    super();
  }

  /** Milliseconds ahead of UTC at an instant. */
  offsetAt(instant: number): number {
    return this.fixedOffset ?? Math.round(IANAZone.create(this.name).offset(instant) * minute);
  }

  /** Where clocks change, a reading has the offset before the change, or with `fold` the one after. */
  offsetOfReading(_py: Python, wall: number, fold: boolean): number {
    const [before, after] = [this.offsetAt(wall - day), this.offsetAt(wall + day)];
    const [preferred, other] = fold ? [after, before] : [before, after];
    const fits = (offset: number): boolean => this.offsetAt(wall - offset) === offset;
    return before === after || fits(preferred) || !fits(other) ? preferred : other;
  }

  /** The zone that a datetime carries once it is converted to this one, when that is another. */
  at?(instant: number): Zone;

  override getAttribute(_py: Python, name: string): Result | undefined {
    return ['key', 'name', 'zone'].includes(name) && this.isNamed ? this.name : undefined;
  }

  override str(): string | undefined {
    return this.name === 'UTC' ? this.name : undefined;
  }

  /** Whether two zones are equal depends on their libraries. */
  override equals(_py: Python, other: Value): boolean | undefined {
    return other instanceof Zone ? undefined : false;
  }

  override toDatum(): TimeDatum {
    return { kind: 'zone', value: this.name };
  }

  private get isNamed(): boolean {
    return !/^UTC[+-]/.test(this.name);
  }
}

export const utc = new Zone('UTC', 0);

export function fixedZone(py: Python, offset: number): Zone {
  if (offset % minute !== 0 || Math.abs(offset) >= day) notModelled(py, 'this time zone offset');
  return offset === 0 ? utc : new Zone(`UTC${formatOffset(offset, ':')}`, offset);
}

export function namedZone(py: Python, name: string): Zone {
  if (name.toUpperCase() === 'UTC') return utc;
  return /^[A-Za-z]/.test(name) && IANAZone.create(name).isValid
    ? new Zone(name)
    : notModelled(py, `the time zone ${code(name)}`);
}

export function asZone(py: Python, value: Value): Zone {
  return known(value) instanceof Zone ? (value as Zone) : notModelled(py, 'this time zone');
}

/** `+0530`, or `+05:30` with a separator. */
export function formatOffset(offset: number, separator: string): string {
  const [hours = '', minutes = '', seconds = ''] = new Date(Math.abs(offset)).toISOString().slice(11, 19).split(':');
  return (offset < 0 ? '-' : '+') + [hours, minutes, ...(seconds === '00' ? [] : [seconds])].join(separator);
}

import { code } from '../../../base/text';
import { day } from '../../../base/time';
import { memberOf, type Python } from '../../eval';
import { chargeForText, notModelled } from '../support';
import { midnight, wallOf, weekdayOf } from './calendar';
import type { Moment } from './moment';
import { formatOffset } from './zone';

const months = 'January February March April May June July August September October November December'.split(' ');
const weekdays = 'Monday Tuesday Wednesday Thursday Friday Saturday Sunday'.split(' ');

const pad = (amount: number, width = 2): string => String(amount).padStart(width, '0');

export function isoFormat(py: Python, moment: Moment, separator: string): string {
  const [date = '', time = ''] = new Date(moment.reading.wall).toISOString().split('T');
  if (moment.reading.isDate) return date;
  const offset = moment.offset(py);
  const clock = time.replace('.000Z', '').replace('Z', '000');
  return date + separator + clock + (offset === undefined ? '' : formatOffset(offset, ':'));
}

/** How a zone is shown depends on its library, which is not kept. */
export function pythonRepr({ reading, fields, typeName }: Moment): string | undefined {
  if (reading.zone ?? reading.fold) return undefined;
  const count = reading.isDate ? 3 : fields.microsecond > 0 ? 7 : fields.second > 0 ? 6 : 5;
  return `datetime.${typeName}(${Object.values(fields).slice(0, count).join(', ')})`;
}

/** The directives that mean the same on every system, in English. */
export function strftime(py: Python, moment: Moment, format: string): string {
  chargeForText(py, format.length * 5);
  const { fields, reading } = moment;
  const weekday = weekdayOf(reading.wall);
  const newYear = wallOf({ ...fields, ...midnight, month: 1, day: 1 });
  const directives: Readonly<Record<string, string | undefined>> = {
    Y: fields.year < 1000 ? undefined : String(fields.year),
    y: pad(fields.year % 100),
    m: pad(fields.month),
    d: pad(fields.day),
    H: pad(fields.hour),
    I: pad(fields.hour % 12 || 12),
    M: pad(fields.minute),
    S: pad(fields.second),
    f: pad(fields.microsecond, 6),
    j: pad(Math.floor((reading.wall - newYear) / day) + 1, 3),
    p: fields.hour < 12 ? 'AM' : 'PM',
    B: months[fields.month - 1],
    b: months[fields.month - 1]?.slice(0, 3),
    A: weekdays[weekday],
    a: weekdays[weekday]?.slice(0, 3),
    u: String(weekday + 1),
    w: String((weekday + 1) % 7),
    '%': '%',
  };
  return format.replace(/%[^]?/g, (directive) => {
    if (directive === '%F') return strftime(py, moment, '%Y-%m-%d');
    if (directive === '%T') return strftime(py, moment, '%H:%M:%S');
    if (directive === '%z') return reading.zone ? formatOffset(moment.offset(py) ?? 0, '') : '';
    return memberOf(directives, directive.slice(1)) ?? notModelled(py, `the date format ${code(directive)}`);
  });
}

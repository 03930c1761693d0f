import { Float, type Value } from '../../eval';
import { Moment } from '../time/moment';
import { readingOf } from '../time/parse';
import type { Document } from './document';

// PyYAML follows YAML 1.1, but not in `y` and `n`, nor in `1e3`, which it reads as strings.
const truth = /^(?:yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const falsehood = /^(?:no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const nothing = /^(?:~|null|Null|NULL|)$/;
const integer = /^[-+]?(?:0b[01_]+|0[0-7_]*|0x[\da-fA-F_]+|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const float = /^(?:[-+]?\d[\d_]*(?:\.[\d_]*(?:[eE][-+]\d+)?|(?::[0-5]?\d)+\.[\d_]*)|\.\d[\d_]*(?:[eE][-+]\d+)?)$/;
const infinity = /^[-+]?\.(?:inf|Inf|INF)$/;
const notANumber = /^\.(?:nan|NaN|NAN)$/;
const date = /^(?<year>\d{4})-(?<month>\d\d)-(?<day>\d\d)$/;
const timestamp =
  /^(?<year>\d{4})-(?<month>\d\d?)-(?<day>\d\d?)(?:[Tt]|[ \t]+)(?<hour>\d\d?):(?<minute>\d\d):(?<second>\d\d)(?:\.(?<microsecond>\d*))?(?:[ \t]*(?<offset>Z|[-+]\d\d?(?::\d\d)?))?$/;

/** What PyYAML makes of a scalar without quotes or a tag. */
export function resolvePlain(document: Document, text: string): Value {
  if (nothing.test(text)) return null;
  if (truth.test(text)) return true;
  if (falsehood.test(text)) return false;
  if (!/^[-+.\d]/.test(text)) return text;
  const sign = text.startsWith('-') ? -1 : 1;
  const digits = text.replace(/^[-+]|_/g, '');
  if (integer.test(text)) return document.integer(sign * (/^0\d/.test(digits) ? parseInt(digits, 8) : base60(digits)));
  if (float.test(text)) return new Float(sign * base60(digits));
  if (infinity.test(text)) return new Float(sign * Infinity);
  if (notANumber.test(text)) return new Float(NaN);
  const groups = (date.exec(text) ?? timestamp.exec(text))?.groups;
  return groups ? new Moment({ ...readingOf(document.py, groups), isDate: groups.hour === undefined }) : text;
}

/** `1:30` is 90. */
function base60(digits: string): number {
  return digits.split(':').reduce((total, part) => total * 60 + Number(part), 0);
}

/** Small modules that make one string from another. */
import { createHash } from 'node:crypto';
import { code } from '../../../base/text';
import {
  Bag,
  Bytes,
  type Call,
  dict,
  functions,
  known,
  list,
  type NativeBody,
  type NativeModule,
  type Python,
  type Text,
} from '../../eval';
import { allowOnly, chargeForText, nativeClass, notModelled } from '../support';

const lowercase = 'abcdefghijklmnopqrstuvwxyz';
const uppercase = lowercase.toUpperCase();

function substitute(py: Python, template: string, call: Call, isSafe: boolean): Text {
  allowOnly(py, call, 1, [...call.keywords.keys()]);
  const mapping = call.optional(0) ?? dict();
  const parts = template.split(/(\$(?:\$|[_a-z]\w*|\{[_a-z]\w*\}|))/i).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part === '$$') return '$';
    if (part === '$') return isSafe ? part : py.raise('ValueError', 'Invalid placeholder in string');
    const name = part.replace(/[${}]/g, '');
    if (isSafe && !call.keywords.has(name) && !py.contains(mapping, name)) return part;
    return py.str((call.keywords.get(name) ?? py.getItem(mapping, name)).value);
  });
  return py.concat(parts);
}

export const string: NativeModule = () => ({
  ascii_lowercase: lowercase,
  ascii_uppercase: uppercase,
  ascii_letters: lowercase + uppercase,
  digits: '0123456789',
  hexdigits: '0123456789abcdefABCDEF',
  punctuation: '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~',
  whitespace: ' \t\n\r\v\f',
  Template: nativeClass('Template', (made, py) => {
    const template = made.string(0, 'template');
    const methods = functions({
      substitute: (call) => substitute(py, template, call, false),
      safe_substitute: (call) => substitute(py, template, call, true),
    });
    return new Bag('Template', { template, ...methods });
  }),
});

function dedent(text: string): string {
  const lines = text.split('\n').map((line) => (/^[ \t]*$/.test(line) ? '' : line));
  let margin: string | undefined;
  for (const line of lines.filter((each) => each !== '')) {
    margin ??= /^[ \t]*/.exec(line)?.[0] ?? '';
    let shared = 0;
    while (shared < margin.length && line[shared] === margin[shared]) shared++;
    margin = margin.slice(0, shared);
  }
  return lines.map((line) => line.slice(margin?.length)).join('\n');
}

export const textwrap: NativeModule = () =>
  functions({
    dedent(call, py) {
      chargeForText(py, call.string(0, 'text').length);
      return dedent(call.string(0, 'text'));
    },
    indent(call, py) {
      allowOnly(py, call, 2, ['text', 'prefix']);
      const lines = call.string(0, 'text').split(/(?<=\n)/);
      return py.concat(lines.flatMap((line) => [line.trim() === '' ? '' : call.string(1, 'prefix'), line]));
    },
  });

/** A digest often shortens an id, or spreads schedules over the hour. */
const digest =
  (algorithm: string): NativeBody =>
  (call, py) => {
    const chunks = list(call.positional);
    const hexdigest = (): string => {
      const hash = createHash(algorithm);
      for (const chunk of py.values(chunks).map(known)) {
        if (!(chunk instanceof Bytes)) return notModelled(py, `this ${code(algorithm)} digest`);
        chargeForText(py, chunk.bytes.length);
        hash.update(chunk.bytes);
      }
      return hash.digest('hex');
    };
    allowOnly(py, call, 1, ['usedforsecurity']);
    return new Bag('HASH', { update: py.getAttribute(chunks, 'append').value, ...functions({ hexdigest }) });
  };

export const hashlib: NativeModule = () =>
  functions(Object.fromEntries(['md5', 'sha1', 'sha256', 'sha512'].map((name) => [name, digest(name)])));

/** python-slugify, which Airflow depends on. Other letters are transliterated, and commas and entities have rules of their own. */
export const slugify: NativeModule = () =>
  functions({
    slugify(call, py) {
      allowOnly(py, call, 1, ['text', 'separator']);
      const text = call.string(0, 'text');
      if (/[^ -~]|[&,]/.test(text)) notModelled(py, 'the slug of this text');
      const words = text.toLowerCase().match(/[a-z\d]+/g) ?? [];
      return py.concat(words.flatMap((word, index) => [index > 0 ? call.string(-1, 'separator', '-') : '', word]));
    },
  });

export const unicodedata: NativeModule = () =>
  functions({
    normalize(call, py) {
      const [form, text] = [call.string(0), call.string(1)];
      chargeForText(py, text.length);
      return /^NFK?[CD]$/.test(form) ? text.normalize(form) : py.raise('ValueError', 'invalid normalization form');
    },
  });

/** Latin letters lose their accents. Other characters are spelled by tables of the package's own. */
export const unidecode: NativeModule = () =>
  functions({
    unidecode(call, py) {
      allowOnly(py, call, 1);
      chargeForText(py, call.string(0).length);
      const text = call.string(0).replace(/[\u00c0-\u017f]/g, (letter) => letter.normalize('NFD').charAt(0));
      return /\P{ASCII}/u.test(text) ? notModelled(py, 'the ASCII spelling of this text') : text;
    },
  });

import { Bag, functions, type NativeBody, type NativeModule } from '../../eval';
import { allowOnly, chargeForText, notModelled } from '../support';

/** RFC 3986's own pattern. Unlike `URL`, it changes nothing in what it splits. */
const url = /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/i;

const split: NativeBody = (call, py) => {
  allowOnly(py, call, 1, ['url']);
  const text = call.string(0, 'url');
  chargeForText(py, text.length);
  // Python has further rules for white space, IPv6 addresses and path parameters.
  if (/[^!-~]|[[\];]/.test(text)) notModelled(py, 'the parts of this URL');
  const [, scheme = '', netloc = '', path = '', query = '', fragment = ''] = url.exec(text) ?? [];
  const [host = '', port = ''] = netloc.slice(netloc.lastIndexOf('@') + 1).split(':');
  return new Bag('ParseResult', {
    scheme: scheme.toLowerCase(),
    netloc,
    path,
    query,
    fragment,
    hostname: host.toLowerCase() || null,
    port: /^\d{1,5}$/.test(port) ? Number(port) : port === '' ? null : py.unknown('the port of this URL'),
  });
};

const quoting =
  (safeByDefault: string, space: string): NativeBody =>
  (call, py) => {
    allowOnly(py, call, 2, ['safe']);
    const [text, safe] = [call.string(0), call.string(1, 'safe', safeByDefault)];
    chargeForText(py, text.length * 3);
    const escape = (byte: number): string => `%${byte.toString(16).toUpperCase().padStart(2, '0')}`;
    return text.replace(/[^\w.~-]/gu, (character) => {
      if (character === ' ' && (space === '+' || !safe.includes(' '))) return space;
      return character <= '~' && safe.includes(character)
        ? character
        : Array.from(new TextEncoder().encode(character), escape).join('');
    });
  };

export const urllibParse: NativeModule = () =>
  functions({ urlparse: split, urlsplit: split, quote: quoting('/', '%20'), quote_plus: quoting('', '+') });

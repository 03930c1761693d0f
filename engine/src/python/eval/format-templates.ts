/** `template % values` and `template.format(…)`. */
import { unwrap } from './classes';
import { Tuple } from './containers';
import type { Python } from './python';
import { convert } from './text';
import { Float, known, type Text, Unknown, type Value } from './values';

const percentField =
  /%(?:\((?<key>[^()]*)\))?(?<flags>[-+ #0]*)(?<width>[1-9]\d*)?(?<precision>\.\d+)?(?<type>[a-zA-Z%*])/g;

export function formatPercent(py: Python, template: string, operand: Value): Text {
  const inner = unwrap(operand);
  const values = inner instanceof Tuple ? py.values(inner) : [operand];
  const parts: Text[] = [];
  let copied = 0;
  let used = 0;
  const nextValue = (): Value => {
    if (used++ < values.length) return values[used - 1] ?? null;
    return operand instanceof Unknown
      ? py.derive(operand, `[${used}]`)
      : py.raise('TypeError', 'not enough arguments for format string');
  };
  py.budget.tick(template.length >> 4);
  for (const match of template.matchAll(percentField)) {
    const { key, flags = '', width = '', precision = '', type = '' } = match.groups as Partial<Record<string, string>>;
    parts.push(template.slice(copied, match.index));
    copied = match.index + match[0].length;
    if (type === '%') parts.push('%');
    else
      parts.push(
        percentText(
          py,
          key === undefined ? nextValue() : py.getItem(operand, key).value,
          flags,
          width + precision,
          type,
        ),
      );
  }
  if (inner instanceof Tuple && used < values.length)
    py.raise('TypeError', 'not all arguments converted during string formatting');
  return py.concat([...parts, template.slice(copied)]);
}

function percentText(py: Python, value: Value, flags: string, size: string, type: string): Text {
  const isLeft = flags.includes('-');
  if ('sra'.includes(type)) return py.format(convert(py, value, type), size && (isLeft ? '<' : '>') + size);
  const isWhole = 'diu'.includes(type);
  const number = isWhole && value instanceof Float ? Math.trunc(value.number) + 0 : unwrap(value);
  const sign = flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '';
  const padding = flags.includes('0') && !isLeft ? '0' : '';
  if (isWhole && size.startsWith('.')) return py.format(number, `${sign}0${size.slice(1)}d`);
  return py.format(
    number,
    `${isLeft ? '<' : ''}${sign}${flags.includes('#') ? '#' : ''}${padding}${size}${isWhole ? 'd' : type}`,
  );
}

const braceField =
  /\{\{|\}\}|\{(?<field>[^{}!:]*)(?:!(?<conversion>[sra]))?(?::(?<spec>(?:[^{}]|\{[^{}]*\})*))?\}|[{}]/g;

export function formatBraces(py: Python, template: string, argument: (name: string | number) => Value): Text {
  let automatic = 0;
  const fill = (text: string): Text => {
    const parts: Text[] = [];
    let copied = 0;
    py.budget.tick(text.length >> 4);
    for (const match of text.matchAll(braceField)) {
      const { field, conversion, spec = '' } = match.groups as Partial<Record<string, string>>;
      parts.push(text.slice(copied, match.index));
      copied = match.index + match[0].length;
      if (field === undefined) {
        parts.push(
          match[0].length === 2 ? match[0].charAt(0) : py.raise('ValueError', 'single brace in format string'),
        );
        continue;
      }
      const value = readField(py, field, (name) => argument(name === '' ? automatic++ : name));
      parts.push(py.format(convert(py, value, conversion), known(fill(spec))));
    }
    return py.concat([...parts, text.slice(copied)]);
  };
  return fill(template);
}

/** A field such as `0.name[key]`. */
function readField(py: Python, field: string, argument: (name: string | number) => Value): Value {
  const keyOf = (text: string): string | number => (/^\d+$/.test(text) ? Number(text) : text);
  let value = argument(keyOf(/^[^.[]*/.exec(field)?.[0] ?? ''));
  for (const [, attribute, key = ''] of field.matchAll(/\.([^.[]+)|\[([^[\]]*)\]/g)) {
    value = (attribute === undefined ? py.getItem(value, keyOf(key)) : py.getAttribute(value, attribute)).value;
  }
  return value;
}

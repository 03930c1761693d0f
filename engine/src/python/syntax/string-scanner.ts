import { ParseProblem, type Range } from './problem';
import type { Skeleton } from './skeleton';

/** CPython's own limit on fields within format specifications. */
const maxSpecDepth = 2;

export interface StringLiteral extends Range {
  /** In lower case. */
  readonly prefix: string;
  readonly parts: readonly StringPart[];
}

export type StringPart = Text | Field;

/** Source text, with its escapes still to be decoded. */
interface Text extends Range {
  readonly kind: 'text';
}

/** A replacement field, from `{` to `}`. Its expression is left to tree-sitter. */
export interface Field extends Range {
  readonly kind: 'field';
  /** The source that `{x=}` prints before the value. */
  readonly label?: Range;
  readonly conversion?: 's' | 'r' | 'a';
  readonly spec?: Range & { readonly parts: readonly StringPart[] };
}

export interface CodeScanner {
  readonly text: string;
  readonly skeleton: Skeleton;
  position: number;
  /** Scans from a field's `{` to the end of its expression. */
  scanField(): void;
}

interface Quoting {
  readonly start: number;
  readonly quote: string;
  readonly isRaw: boolean;
  readonly hasFields: boolean;
}

/**
 * Scans the literal whose prefix begins at `start` and whose quote is at the scanner's position.
 * The skeleton gets `""`, or an f-string that holds nothing but the expressions, one field after another.
 */
export function scanString(scanner: CodeScanner, start: number): StringLiteral {
  const { text, skeleton } = scanner;
  const prefix = text.slice(start, scanner.position).toLowerCase();
  const mark = text.charAt(scanner.position);
  const quote = text.startsWith(mark.repeat(3), scanner.position) ? mark.repeat(3) : mark;
  const hasFields = prefix.includes('f') || prefix.includes('t');
  scanner.position += quote.length;

  skeleton.separate();
  if (hasFields) skeleton.add('f"', start, scanner.position);
  const parts = scanParts(scanner, { start, quote, isRaw: prefix.includes('r'), hasFields }, 0);
  const end = (scanner.position += quote.length);
  skeleton.add(hasFields ? '"' : '""', start, end);
  return { start, end, prefix, parts };
}

/** Stops before the closing quote or, within a format specification, before the closing brace. */
function scanParts(scanner: CodeScanner, quoting: Quoting, specDepth: number): StringPart[] {
  const { text } = scanner;
  const parts: StringPart[] = [];
  for (;;) {
    const start = scanner.position;
    const end = endOfText(text, start, quoting);
    const stop = text.charAt(end);
    const isBrace = stop === '{' || stop === '}';
    const isDoubled = isBrace && specDepth === 0 && text[end + 1] === stop;
    if (isDoubled || end > start) parts.push({ kind: 'text', start, end: isDoubled ? end + 1 : end });
    scanner.position = isDoubled ? end + 2 : end;
    if (isDoubled) continue;
    if (stop === '{') parts.push(scanReplacementField(scanner, quoting, specDepth));
    else if (stop === '}' && specDepth === 0) throw problemAt(end, 'A single `}` is not allowed in an f-string.');
    else return parts;
  }
}

function endOfText(text: string, from: number, { start, quote, isRaw, hasFields }: Quoting): number {
  const mark = quote[0];
  for (let at = from; at < text.length; at++) {
    const character = text[at];
    if (character === mark) {
      if (text.startsWith(quote, at)) return at;
    } else if (character === '\\') {
      const next = text[at + 1];
      if (hasFields && !isRaw && text.startsWith('N{', at + 1)) at = Math.max(at + 1, text.indexOf('}', at));
      else if (next === '\r' && text[at + 2] === '\n') at += 2;
      else if (next !== '{' && next !== '}') at++;
    } else if (character === '\n' || character === '\r') {
      if (quote.length === 1) break;
    } else if (hasFields && (character === '{' || character === '}')) {
      return at;
    }
  }
  throw problemAt(start, 'The string is never closed.');
}

function scanReplacementField(scanner: CodeScanner, quoting: Quoting, specDepth: number): Field {
  const { text, skeleton } = scanner;
  const start = scanner.position;
  if (specDepth > maxSpecDepth) throw problemAt(start, 'The fields of the f-string are nested too deeply.');
  skeleton.add('{', start, start + 1);
  // Without a space, a set or a dictionary would make `{{`.
  skeleton.add(' ', start, start + 1);
  scanner.scanField();
  skeleton.add(' }', scanner.position, scanner.position);

  const label = skip(scanner, /=(?:\s|#.*)*/y) === undefined ? undefined : { start: start + 1, end: scanner.position };
  const conversion = skip(scanner, /![sra]\s*/y)?.[1] as Field['conversion'];
  const specStart = scanner.position;
  const parts = skip(scanner, /:/y) === undefined ? undefined : scanParts(scanner, quoting, specDepth + 1);
  const spec = parts && { start: specStart, end: scanner.position, parts };
  if (text[scanner.position] !== '}') throw problemAt(start, 'The field of the f-string is never closed.');
  return { kind: 'field', start, end: ++scanner.position, label, conversion, spec };
}

function skip(scanner: CodeScanner, pattern: RegExp): string | undefined {
  pattern.lastIndex = scanner.position;
  const match = pattern.exec(scanner.text)?.[0];
  scanner.position += match?.length ?? 0;
  return match;
}

function problemAt(start: number, message: string): ParseProblem {
  return new ParseProblem(message, { start, end: start + 1 });
}

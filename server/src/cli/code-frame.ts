import { type Lines, type Location, printable } from '../../../engine/src/analysis';
import { colours } from './terminal';
import { widthOf } from './width';

/** How much of a long line is kept on each side of the marked part, and of that part. */
const maxContext = 60;
const maxMarked = 100;

const numericSetting = /^[\w\s."'-]{1,200}[:=]\s*["']?-?\d{1,5}(,\d{1,5})?["']?,?\s*$/;

/** The first line of `at` with that part underlined; nothing when there is no text to mark. */
export function codeFrame(lines: Lines, at: Location, paint: (text: string) => string): string[] {
  const line = lines.textOf(at.line);
  const start = at.column - 1;
  const end = at.endLine === at.line ? at.endColumn - 1 : line.length;
  if (start >= end) return [];

  // This output ends up in CI logs, and any other line of a config file may hold a password.
  if (!at.file.endsWith('.py') && !numericSetting.test(line)) return [];

  const before = shown(keepEnd(line.slice(0, start).trimStart(), maxContext));
  const marked = shown(keepStart(line.slice(start, end), maxMarked));
  const after = shown(keepStart(line.slice(end).trimEnd(), maxContext));

  const gutter = (label: string): string => colours.dim(`${label.padStart(String(at.line).length)} |`);
  return [
    `${gutter(String(at.line))} ${before}${marked}${after}`,
    `${gutter('')} ${' '.repeat(widthOf(before))}${paint('^'.repeat(Math.max(1, widthOf(marked))))}`,
  ];
}

/** Tabs become spaces, since a terminal's tab stops would move the text and not the underline. */
function shown(text: string): string {
  return printable(text.replaceAll('\t', '    '));
}

function keepStart(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

function keepEnd(text: string, length: number): string {
  return text.length > length ? `…${text.slice(text.length - length)}` : text;
}

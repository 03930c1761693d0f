import { lineEnding, Lines, startOfLine } from '../../base/lines';
import type { Edit, Span } from '../../base/span';

/** What stands on the line before an offset. */
export function leadOf(text: string, offset: number): string {
  return text.slice(startOfLine(text, offset), offset);
}

function insertion(file: string, offset: number, text: string): Edit {
  return { at: { file, start: offset, end: offset }, text };
}

/** Above the line of `at`, and above the comment that belongs to it. */
export function linesBefore(text: string, at: Span, added: readonly string[]): Edit {
  const lines = new Lines(text);
  let { line } = lines.positionAt(at.start);
  while (line > 1 && /^\s*#(?!!)/.test(lines.textOf(line - 1))) line--;
  return insertion(at.file, lines.startOf(line), added.map((each) => each + lineEnding(text)).join(''));
}

/** Below the line on which `at` ends. */
export function linesAfter(text: string, at: Span, added: readonly string[]): Edit {
  const lines = new Lines(text);
  const { line } = lines.positionAt(at.end);
  const end = lines.startOf(line) + lines.textOf(line).length;
  return insertion(at.file, end, added.map((each) => lineEnding(text) + each).join(''));
}

/** At the end of the file, after a blank line. */
export function paragraphAtEnd(file: string, text: string, added: readonly string[]): Edit {
  const lineEnd = lineEnding(text);
  const gap = text.trim() === '' || text.endsWith(lineEnd + lineEnd) ? 0 : text.endsWith(lineEnd) ? 1 : 2;
  return insertion(file, text.length, lineEnd.repeat(gap) + added.map((each) => each + lineEnd).join(''));
}

/** A string in double quotes, which JSON, YAML and TOML all read alike. */
export function quoted(text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, escape);
}

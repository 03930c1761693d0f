import { Lines } from '../../base/lines';
import type { Edit, Span } from '../../base/span';

export function lineEndOf(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? '\n';
}

/** What stands on the line before an offset. */
export function leadOf(text: string, offset: number): string {
  const lines = new Lines(text);
  return text.slice(lines.startOf(lines.positionAt(offset).line), offset);
}

export function indentOf(text: string, offset: number): string {
  return /^[ \t]*/.exec(leadOf(text, offset))?.[0] ?? '';
}

function insertion(file: string, offset: number, text: string): Edit {
  return { at: { file, start: offset, end: offset }, text };
}

/** Above the line of `at`, and above the comment that belongs to it. */
export function linesBefore(text: string, at: Span, added: readonly string[]): Edit {
  const lines = new Lines(text);
  let { line } = lines.positionAt(at.start);
  while (line > 1 && /^\s*#(?!!)/.test(lines.textOf(line - 1))) line--;
  return insertion(at.file, lines.startOf(line), added.map((each) => each + lineEndOf(text)).join(''));
}

/** Below the line on which `at` ends. */
export function linesAfter(text: string, at: Span, added: readonly string[]): Edit {
  const lines = new Lines(text);
  const { line } = lines.positionAt(at.end);
  const end = lines.startOf(line) + lines.textOf(line).length;
  return insertion(at.file, end, added.map((each) => lineEndOf(text) + each).join(''));
}

/** At the end of the file, after a blank line. */
export function paragraphAtEnd(file: string, text: string, added: readonly string[]): Edit {
  const lineEnd = lineEndOf(text);
  const gap = text.trim() === '' || text.endsWith(lineEnd + lineEnd) ? 0 : text.endsWith(lineEnd) ? 1 : 2;
  return insertion(file, text.length, lineEnd.repeat(gap) + added.map((each) => each + lineEnd).join(''));
}

/** A string in double quotes, which JSON, YAML and TOML all read alike. */
export function quoted(text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, escape);
}

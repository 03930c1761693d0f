import { indentAt, lineEnding, Lines } from '../../base/lines';
import type { Edit, Span } from '../../base/span';

/** One rule named in a `# dagcap: ignore[rule] -- reason` comment. */
export interface Suppression {
  readonly rule: string;
  readonly at: Span;
  /** The lines that it covers, as a stretch of the file. */
  readonly covers: Span;
  /** Takes this rule out of the comment, or the comment out of the file. */
  readonly removal: Edit;
}

const directive = /#[ \t]*dagcap:[ \t]*(file-)?ignore\[([^\]\r\n]{0,1000})\][^#\r\n]*/dgi;

export function mayHoldSuppression(text: string): boolean {
  return /dagcap:/i.test(text);
}

/** `isComment` tells a comment from a string that looks like one, in formats where we can. */
export function readSuppressions(file: string, text: string, isComment: (offset: number) => boolean): Suppression[] {
  const lines = new Lines(text);
  const span = (start: number, end: number): Span => ({ file, start, end });
  let target = 0;
  return [...text.matchAll(directive)]
    .filter((match) => isComment(match.index))
    .flatMap((match) => {
      const { line, column } = lines.positionAt(match.index);
      const lead = lines.textOf(line).slice(0, column - 1);
      // A block of comments shares one line of code.
      if (target <= line) target = /^\s*(#|$)/.test(lead) ? nextCodeLine(lines, line) : line;
      // From the comment's own line on, as a finding about a whole file stays at its start when a comment goes there.
      const covers = match[1]
        ? span(0, text.length)
        : span(lines.startOf(line), lines.startOf(target) + lines.textOf(target).length);
      const end = match.index + match[0].length;
      const isWholeLine = lead.trim() === '' && text[end] !== '#';
      const padding = text[end] === '#' ? 0 : lead.length - lead.trimEnd().length;
      const comment = isWholeLine
        ? span(lines.startOf(line), lines.startOf(line + 1))
        : span(match.index - padding, end);

      const list = span(...(match.indices?.[2] ?? [end, end]));
      const names = [...text.slice(list.start, list.end).matchAll(/[^\s,]+/g)];
      return names.map((name) => {
        const others = names.filter((other) => other !== name).map(([other]) => other);
        return {
          rule: name[0].toLowerCase(),
          at: span(list.start + name.index, list.start + name.index + name[0].length),
          covers,
          removal: others.length > 0 ? { at: list, text: others.join(', ') } : { at: comment, text: '' },
        };
      });
    });
}

/** A comment on its own line, since one after a value is part of the value in `airflow.cfg`. */
export function suppressionEdit(text: string, at: Span, rule: string, reach: 'line' | 'file'): Edit {
  const lines = new Lines(text);
  // A shebang and an encoding line count only at the very top.
  const line = reach === 'line' ? lines.positionAt(at.start).line : firstLineAfter(lines, 0, /^#!|^#.*coding[:=]/);
  const indent = reach === 'line' ? indentAt(text, lines.startOf(line) + lines.textOf(line).length) : '';
  const start = lines.startOf(line);
  const comment = `# dagcap: ${reach === 'file' ? 'file-' : ''}ignore[${rule}]`;
  return { at: { file: at.file, start, end: start }, text: indent + comment + lineEnding(text) };
}

function nextCodeLine(lines: Lines, line: number): number {
  return firstLineAfter(lines, line, /^\s*(#|$)/);
}

function firstLineAfter(lines: Lines, line: number, skipped: RegExp): number {
  let next = line + 1;
  while (next < lines.count && skipped.test(lines.textOf(next))) next++;
  return next;
}

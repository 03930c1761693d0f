import { startOfLine } from './lines';

/** A version or a range of them, and where it is written. */
export interface WrittenRange {
  readonly range: string;
  readonly start: number;
  readonly end: number;
}

const clause = String.raw`(?:===?|[~<>!]=|[<>])[ \t]*\d[\w.*+!]*`;

/** What a requirements file, a `pip install` or a project file asks of the package whose name matches `name`. */
export function requirementsIn(text: string, name: string): WrittenRange[] {
  const asInPip = String.raw`(?<![\w-])${name}[ \t]*(?:\[[^\]]*\])?[ \t(]*(${clause}(?:[ \t]*,[ \t]*${clause})*)`;
  const asInPoetry = String.raw`^"?${name}"?[ \t]*=[ \t]*(?:\{[^}]*?version[ \t]*=[ \t]*)?["']([^"']+)`;
  return [asInPip, asInPoetry].flatMap((pattern) => rangesIn(text, new RegExp(pattern, 'dgim')));
}

/** The one group of each match that is not in a comment. */
export function rangesIn(text: string, pattern: RegExp): WrittenRange[] {
  return [...text.matchAll(pattern)].flatMap((match) => {
    const [start = 0, end = 0] = match.indices?.[1] ?? [];
    const isComment = text.slice(startOfLine(text, match.index), match.index).includes('#');
    return isComment ? [] : [{ range: text.slice(start, end), start, end }];
  });
}

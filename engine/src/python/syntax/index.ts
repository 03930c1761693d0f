/**
 * Turns Python source into the plain nodes of `ast.ts`. It is the only user of the Python grammar,
 * and never knows what the code means.
 *
 * `scanner.ts` reduces the source to a skeleton, tree-sitter parses that, `repairs.ts` regroups what the
 * grammar gets wrong, and the `lower…` functions build the nodes, reading names and values from the source.
 */
import type { Parser } from 'web-tree-sitter';
import type { IsCancelled } from '../../base/budget';
import type { Span } from '../../base/span';
import { numeral } from '../../base/text';
import type { Statement } from './ast';
import { parseSkeleton } from './concrete-tree';
import { ParseProblem } from './problem';
import { scan } from './scanner';
import { Source } from './source';
import { lowerBlock } from './statements';

export type * from './ast';
export { children, walk } from './walk';

/** About 50,000 lines, which take a second or two. */
const maxCharacters = 2_000_000;

export interface ParsedModule {
  readonly file: string;
  readonly text: string;
  /** Empty when there are errors, as Python runs none of such a file. */
  readonly body: readonly Statement[];
  /** Empty for valid Python within the limits. Reading stops at the first. */
  readonly errors: readonly ParseError[];
  /** Each from its `#` to the end of the line. Empty when there are errors. */
  readonly comments: readonly Span[];
}

export interface ParseError {
  /** `limit`: the file is not read at all, as it is too large, too deeply nested or in UTF-16. */
  readonly kind: 'syntax' | 'limit';
  readonly at: Span;
  /** A sentence; for a `limit`, what follows the file's name in one. */
  readonly message: string;
}

/** Accepts the syntax of every Python 3 release at once. Throws nothing but `Cancelled`. */
export function parsePython(
  parser: Parser,
  file: string,
  text: string,
  isCancelled: IsCancelled = () => false,
): ParsedModule {
  try {
    if (text.length > maxCharacters) {
      throw new ParseProblem(`has more than ${numeral(maxCharacters)} characters`, { start: 0, end: 0 }, 'limit');
    }
    if (text.startsWith('\uFFFD\uFFFD') && text.includes('\0'))
      throw new ParseProblem('is saved as UTF-16, which Airflow does not load', { start: 0, end: 0 }, 'limit');
    const { skeleton, comments, strings } = scan(text);
    const source = new Source(file, text, strings);
    const body = lowerBlock(source, parseSkeleton(parser, skeleton, text, isCancelled));
    return { file, text, body, errors: [], comments: comments.map((comment) => source.span(comment)) };
  } catch (problem) {
    if (!(problem instanceof ParseProblem)) throw problem;
    const { kind, message, range } = problem;
    const at = { file, start: range.start, end: range.end };
    return { file, text, body: [], errors: [{ kind, at, message }], comments: [] };
  }
}

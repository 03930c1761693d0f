import type { Span } from '../../base/span';
import { numeral } from '../../base/text';
import { ParseProblem, type Range } from './problem';
import type { StringLiteral } from './string-scanner';

/** Lets whoever reads the tree recurse over it. Operator chains are flat, so they count once. */
const maxDepth = 500;

/** The file that is being lowered from tree-sitter's nodes to ours. */
export class Source {
  private depth = 0;

  constructor(
    readonly file: string,
    readonly text: string,
    readonly strings: ReadonlyMap<number, StringLiteral>,
  ) {}

  span(first: Range, last = first): Span {
    return { file: this.file, start: first.start, end: last.end };
  }

  textOf({ start, end }: Range): string {
    return this.text.slice(start, end);
  }

  /** Python compares identifiers in normal form KC. */
  name(identifier: Range): string {
    const name = this.textOf(identifier);
    return /^\w+$/.test(name) ? name : name.normalize('NFKC');
  }

  descend(into: Range): void {
    if (++this.depth <= maxDepth) return;
    throw new ParseProblem(`is nested more than ${numeral(maxDepth)} levels deep`, into, 'limit');
  }

  ascend(levels = 1): void {
    this.depth -= levels;
  }
}

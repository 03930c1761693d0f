import type { Edit, Span } from '../../base/span';
import { beginsLine, endOfLine, indentAt, lineEnding, startOfLine, startOfNextLine } from '../../base/lines';

/** A new item. Lines after its first are indented relative to it. */
export interface Item {
  readonly text: string;
  /** From its `#`. It is written only where the item gets a line to itself. */
  readonly comment?: string;
}

/** What stands around an item. */
interface Surroundings {
  /** The end of the token before it. */
  readonly before: number;
  /** `before`, less a comma that would be left over. */
  readonly start: number;
  /** Past its comma and the spaces after that. */
  readonly after: number;
  readonly hasComma: boolean;
  readonly endsLine: boolean;
}

/** Adds and removes the comma-separated items between two brackets, in the layout that they already have. */
export class Brackets {
  constructor(
    private readonly text: string,
    private readonly comments: readonly Span[],
    /** Both brackets included. */
    private readonly at: Span,
    private readonly items: readonly Span[],
  ) {}

  append(item: Item): Edit[] {
    const { text } = this;
    const last = this.items.at(-1);
    if (!last) return [this.insertion(this.at.start + 1, this.indented(item, this.at.start))];

    const end = this.codeBefore(this.at.end - 1);
    const hasComma = text[end - 1] === ',';
    const written = this.indented(item, last.start) + (hasComma ? ',' : '');
    const comma = hasComma ? '' : ',';
    if (!beginsLine(text, last.start)) return [this.insertion(end, `${comma} ${written}`)];

    const line = this.newLineLike(last.start) + written;
    const lineEnd = endOfLine(text, end);
    if (this.at.end <= lineEnd) return [this.insertion(end, comma + line)];
    // The last item keeps the comment that follows it.
    const kept = text.slice(end, lineEnd);
    return [this.replacement(end, lineEnd, comma + kept + line + remark(item))];
  }

  insertBefore(next: Span, item: Item): Edit[] {
    const gap = beginsLine(this.text, next.start) ? remark(item) + this.newLineLike(next.start) : ' ';
    return [this.insertion(next.start, `${this.indented(item, next.start)},${gap}`)];
  }

  /** The comment that ends the line of an item that has the line to itself. */
  commentOf(item: Span): string | undefined {
    const rest = this.restOfLine(item);
    return beginsLine(this.text, item.start) ? /^[ \t]*,?[ \t]*(#.*)$/.exec(rest)?.[1] : undefined;
  }

  remove(item: Span, comment: 'keep' | 'drop'): Edit[] {
    const { text } = this;
    const [open, close] = [this.at.start + 1, this.at.end - 1];
    const hasComments = this.comments.some(({ start }) => open <= start && start < close);
    if (this.items.length === 1 && !hasComments) return [this.replacement(open, close, '')];

    const next = this.codeAfter(item.end);
    if (text[next] === ',' && next > endOfLine(text, item.end)) return this.removeBeforeLeadingComma(item, next);

    const tail = /^[ \t]*(,?)[ \t]*/.exec(this.restOfLine(item));
    const [before, after] = [this.codeBefore(item.start), item.end + (tail?.[0].length ?? 0)];
    const hasComma = Boolean(tail?.[1]);
    const around = {
      before,
      after,
      hasComma,
      endsLine: after === endOfLine(text, after) || text[after] === '#',
      // Without a comma of its own it is the last, and the one before it becomes that.
      start: !hasComma && text[before - 1] === ',' ? before - 1 : before,
    };
    return beginsLine(text, item.start)
      ? this.removeOpeningLine(item, around, comment)
      : this.removeWithinLine(item, around);
  }

  private removeWithinLine(item: Span, { before, after, start, hasComma, endsLine }: Surroundings): Edit[] {
    const { text } = this;
    // `(a, ITEM, b)` becomes `(a, b)`.
    if (hasComma && !endsLine && after < this.at.end - 1) return [this.replacement(item.start, after, '')];
    const end = hasComma ? text.indexOf(',', item.end) + 1 : item.end;
    // `(ITEM,⏎ b)` becomes `(b)`.
    const isFirst = before === this.at.start + 1;
    if (isFirst && endsLine && text[after] !== '#') return [this.replacement(before, this.spaceAfter(end), '')];
    // `(a, ITEM)` becomes `(a)`.
    return [this.replacement(start, end, '')];
  }

  private removeOpeningLine(item: Span, around: Surroundings, comment: 'keep' | 'drop'): Edit[] {
    const { text } = this;
    const { before, after, start, endsLine } = around;
    const spareComma = start < before ? [this.replacement(start, before, '')] : [];
    // `a,⏎ ITEM,⏎ b` becomes `a,⏎ b`.
    if (endsLine && (text[after] !== '#' || comment === 'drop')) {
      return [...spareComma, this.replacement(startOfLine(text, item.start), startOfNextLine(text, after), '')];
    }
    // `(a,⏎ ITEM)` becomes `(a)`.
    const closesUp = after === this.at.end - 1 && text.slice(before, item.start).trim() === '';
    if (closesUp) return [this.replacement(start, after, '')];
    // `ITEM,  # note` becomes `# note`.
    return [...spareComma, this.replacement(item.start, after, '')];
  }

  private removeBeforeLeadingComma(item: Span, comma: number): Edit[] {
    const end = this.spaceAfter(comma + 1);
    const isBlank = this.spaceAfter(item.end) === comma;
    if (isBlank) return [this.replacement(item.start, end, '')];
    return [this.replacement(item.start, item.end, ''), this.replacement(comma, end, '')];
  }

  /** The start of the first token from `offset`. */
  private codeAfter(offset: number): number {
    const start = this.spaceAfter(offset);
    return /[#\\]/.test(this.text.charAt(start)) ? this.codeAfter(endOfLine(this.text, start)) : start;
  }

  /** The end of the last token before `offset`. */
  private codeBefore(offset: number): number {
    let end = offset;
    for (;;) {
      const comment = this.comments.find((each) => each.start < end && end <= each.end);
      if (comment) end = comment.start;
      else if (/[\s\\]/.test(this.text.charAt(end - 1))) end--;
      else return end;
    }
  }

  private spaceAfter(offset: number): number {
    let end = offset;
    while (/\s/.test(this.text.charAt(end))) end++;
    return end;
  }

  private restOfLine(item: Span): string {
    return this.text.slice(item.end, endOfLine(this.text, item.end));
  }

  private newLineLike(offset: number): string {
    return lineEnding(this.text) + indentAt(this.text, offset);
  }

  private indented({ text }: Item, like: number): string {
    return text.replace(/\r\n?|\n/g, this.newLineLike(like));
  }

  private insertion(offset: number, text: string): Edit {
    return this.replacement(offset, offset, text);
  }

  private replacement(start: number, end: number, text: string): Edit {
    return { at: { file: this.at.file, start, end }, text };
  }
}

function remark({ comment }: Item): string {
  return comment === undefined ? '' : `  ${comment}`;
}

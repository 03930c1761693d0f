import type { Edit, Span } from '../../base/span';
import type { Literal } from '../../model/finding';

/** Named values as they are written: a call's keywords, a dictionary or a YAML mapping. */
export interface ArgumentList {
  /** Whether a `**` brings in more than is written here. */
  readonly hasUnpacking: boolean;
  entry(name: string): Entry | undefined;
  /** `source` is in the list's own language. */
  add(name: string, source: string, comment?: string): Edit[];
  literal(value: Literal): string;
  /** A mapping of one entry, to be the value of another. */
  mapping(name: string, source: string): string;
}

export interface Entry {
  readonly valueAt: Span;
  /** The value, with any further lines indented relative to its first. */
  readonly source: string;
  /** The comment at the end of its line. */
  readonly comment?: string;
  literal(value: Literal): string;
  /** Each of these is empty when the way it is written does not allow it. */
  rename(name: string): Edit[];
  remove(comment: 'keep' | 'drop'): Edit[];
}

export function replaceValue(entry: Entry, value: Literal): Edit[] {
  return [{ at: entry.valueAt, text: entry.literal(value) }];
}

export function setValue(list: ArgumentList, name: string, value: Literal): Edit[] {
  const entry = list.entry(name);
  return entry ? replaceValue(entry, value) : list.add(name, list.literal(value));
}

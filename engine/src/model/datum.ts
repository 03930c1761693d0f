import type { Span } from '../base/span';
import type { Delta, Instant } from './schedule';

/** A Python value as the model keeps it: enough to judge an argument, and no link back to the interpreter. */
export type Datum =
  | { readonly kind: 'none' }
  | { readonly kind: 'bool'; readonly value: boolean }
  | { readonly kind: 'int' | 'float'; readonly value: number }
  | { readonly kind: 'string'; readonly value: string }
  /** A string with unknown parts, such as an f-string; `parts` are the known ones. */
  | { readonly kind: 'partial-string'; readonly parts: readonly string[] }
  | { readonly kind: 'list'; readonly items: readonly Datum[] }
  | { readonly kind: 'dict'; readonly entries: readonly (readonly [key: Datum, value: Datum])[] }
  | { readonly kind: 'instant'; readonly value: Instant }
  | { readonly kind: 'delta'; readonly value: Delta }
  | { readonly kind: 'object'; readonly typeName: string }
  /** `typeName` is there when only the type is known, as for a required environment variable. */
  | { readonly kind: 'unknown'; readonly typeName?: string };

/** One `name=value` of a call, or one `"name": value` of a dictionary that is used as arguments. */
export interface Argument {
  readonly name: string;
  readonly value: Datum;
  /** The keyword or the key. For a positional argument, the argument itself. */
  readonly nameAt: Span;
  /** Where the value is written, followed back through variables and parameters. */
  readonly at: Span;
  /** The places that passed the value on, in the order it travelled. */
  readonly via: readonly Span[];
  /** Why the value is only assumed, as when it is the fallback of `os.getenv`. */
  readonly assumed?: string;
  /** The value is worked out from the clock while the file loads. */
  readonly followsClock?: boolean;
}

export interface Arguments {
  readonly known: readonly Argument[];
  /** False when an unknown `**` or dictionary may hold more. */
  readonly isComplete: boolean;
}

export function argumentNamed({ known }: Arguments, name: string): Argument | undefined {
  return known.find((argument) => argument.name === name);
}

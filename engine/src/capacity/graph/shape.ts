import type { NodeId } from '../../limits';
import type { Part } from './part';

/** The sets of tasks that the graph lets run together in one run, with no limit applied. */
export type Shape =
  /** Every copy that the task has by itself. */
  | { readonly kind: 'task'; readonly node: NodeId }
  /** A set from each of the parts. */
  | { readonly kind: 'all'; readonly parts: readonly Shape[] }
  /** A set from one of the parts: they are stages in series, or outcomes that exclude each other. */
  | { readonly kind: 'one'; readonly parts: readonly Shape[] }
  /** A set for each copy, chosen independently. */
  | { readonly kind: 'times'; readonly copies: number; readonly part: Shape }
  | Tangle;

/** A plain partial order that does not come apart. Its sets are its antichains. */
export interface Tangle {
  readonly kind: 'tangle';
  readonly part: Part;
}

export const nothing: Shape = { kind: 'all', parts: [] };

import type { Node as TreeNode, Parser, Tree, TreeCursor } from 'web-tree-sitter';
import { Cancelled, type IsCancelled } from '../../base/budget';
import { invalidSyntax, type Range } from './problem';
import { repaired } from './repairs';
import type { Skeleton } from './skeleton';

/** A node of tree-sitter's tree, copied out of WebAssembly memory, with offsets into the source. */
export interface Concrete {
  type: string;
  start: number;
  end: number;
  /** The named children. */
  readonly children: Concrete[];
  /** The keywords and punctuation between them. */
  readonly tokens: string[];
  /** How many of its parent's `tokens` precede it. */
  tokensBefore: number;
}

/** Nodes that are always the same token of the skeleton, and its length. A `string` is one only when it is `""`. */
const leafLengths = new Map(
  Object.entries({ integer: 1, true: 4, false: 5, none: 4, ellipsis: 3, string: 2, string_start: 2, string_end: 1 }),
);

/** Throws a `ParseProblem` at the first syntax error. */
export function parseSkeleton(parser: Parser, skeleton: Skeleton, source: string, isCancelled: IsCancelled): Concrete {
  const text = skeleton.finish();
  const tree = parse(parser, text, skeleton, isCancelled);
  const cursor = tree.walk();
  try {
    if (tree.rootNode.hasError) throw invalidSyntax(firstError(tree.rootNode, text, skeleton));
    return copy(cursor, text, skeleton, source);
  } finally {
    cursor.delete();
    tree.delete();
  }
}

/** Recovering from errors is slow, and only the first is wanted. The parser reports once in 100 operations. */
const maxReportsInError = 200;

function parse(parser: Parser, text: string, skeleton: Skeleton, isCancelled: IsCancelled): Tree {
  const offsetsInError: number[] = [];
  const tree = parser.parse(text, null, {
    progressCallback: ({ hasError, currentOffset }) =>
      (hasError && offsetsInError.push(currentOffset) > maxReportsInError) || isCancelled(),
  });
  if (tree) return tree;
  // Otherwise the next parse would resume this one.
  parser.reset();
  if (offsetsInError.length <= maxReportsInError) throw new Cancelled();
  // The parser counts in bytes of UTF-16.
  const start = skeleton.startOf((offsetsInError[0] ?? 0) / 2);
  throw invalidSyntax({ start, end: start });
}

/** From the innermost node that holds the first error to the end of that node or of its line. */
function firstError(root: TreeNode, text: string, skeleton: Skeleton): Range {
  let node = root;
  for (let inner: TreeNode | undefined = root; inner; inner = node.children.find((child) => child.hasError))
    node = inner;
  const start = skeleton.startOf(node.startIndex);
  const lineEnd = text.indexOf('\n', node.startIndex);
  return { start, end: Math.max(start, skeleton.endOf(Math.min(node.endIndex, lineEnd))) };
}

/**
 * Every question to the cursor is a call into WebAssembly, so it is asked as few as possible.
 * Offsets come from stepping through the skeleton, token by token.
 */
function copy(cursor: TreeCursor, text: string, skeleton: Skeleton, source: string): Concrete {
  const ancestors: Concrete[] = [];
  const isNamedById: boolean[] = [];
  const typeById: string[] = [];
  let parent: Concrete = { type: 'module', start: 0, end: source.length, children: [], tokens: [], tokensBefore: 0 };
  let offset = 0;
  if (!cursor.gotoFirstChild()) return parent;
  for (;;) {
    while (text[offset] === ' ' || text[offset] === '\n') offset++;
    const id = cursor.nodeTypeId;
    const type = (typeById[id] ??= cursor.nodeType);
    if ((isNamedById[id] ??= cursor.nodeIsNamed)) {
      const start = skeleton.startOf(offset);
      const node: Concrete = { type, start, end: start, children: [], tokens: [], tokensBefore: parent.tokens.length };
      const isLeaf = type === 'string' ? text[offset] === '"' : type === 'identifier' || leafLengths.has(type);
      if (!isLeaf && cursor.gotoFirstChild()) {
        ancestors.push(parent);
        parent = node;
        continue;
      }
      offset += leafLength(type, text, offset);
      node.end = skeleton.endOf(offset);
      parent.children.push(node);
    } else {
      offset += type.length;
      parent.tokens.push(type);
    }
    while (!cursor.gotoNextSibling()) {
      const grandparent = ancestors.pop();
      if (!grandparent) return parent;
      cursor.gotoParent();
      parent.end = skeleton.endOf(offset);
      grandparent.children.push(repaired(parent, source));
      parent = grandparent;
    }
  }
}

function leafLength(type: string, text: string, offset: number): number {
  const fixed = leafLengths.get(type);
  if (fixed !== undefined) return fixed;
  let end = offset;
  while (text.charAt(end) >= 'a' && text.charAt(end) <= 'z') end++;
  return end - offset;
}

/** A child that the grammar guarantees. A negative index counts from the end. */
export function child(node: Concrete, index = 0): Concrete {
  const found = node.children.at(index);
  if (!found) throw invalidSyntax(node);
  return found;
}

/** The child that directly follows `token`. */
export function childAfter(node: Concrete, token: string): Concrete | undefined {
  return node.children.find((candidate) => tokenBefore(node, candidate) === token);
}

export function tokenBefore(parent: Concrete, node: Concrete): string | undefined {
  return parent.tokens[node.tokensBefore - 1];
}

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

/** How much text tree-sitter gets at a time, and so the most that it reads after an error. */
const chunkLength = 4096;

const leaves = new Set(['identifier', 'integer', 'true', 'false', 'none', 'string_start', 'string_end']);

/** Throws a `ParseProblem` at the first syntax error. */
export function parseSkeleton(parser: Parser, skeleton: Skeleton, source: string, isCancelled: IsCancelled): Concrete {
  const text = skeleton.finish();
  const tree = parseToFirstError(parser, text, isCancelled);
  const cursor = tree.walk();
  try {
    if (tree.rootNode.hasError) throw invalidSyntax(firstError(tree.rootNode, text, skeleton));
    return copy(cursor, text, skeleton, source);
  } finally {
    cursor.delete();
    tree.delete();
  }
}

/** Recovering from errors is slow and its result is not used, so the input ends soon after the first. */
function parseToFirstError(parser: Parser, text: string, isCancelled: IsCancelled): Tree {
  let end = text.length;
  let delivered = 0;
  const read = (offset: number): string => {
    const chunk = text.slice(offset, Math.min(end, offset + chunkLength));
    delivered = Math.max(delivered, offset + chunk.length);
    return chunk;
  };
  const progressCallback = ({ hasError }: { hasError: boolean }): boolean => {
    if (hasError) end = Math.min(end, delivered);
    return isCancelled();
  };
  const tree = parser.parse(read, null, { progressCallback });
  if (tree) return tree;
  // Otherwise the next parse would resume this one.
  parser.reset();
  throw new Cancelled();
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

/** Every question to the cursor is a call into WebAssembly, so it is asked as few as possible. */
function copy(cursor: TreeCursor, text: string, skeleton: Skeleton, source: string): Concrete {
  const ancestors: Concrete[] = [];
  const isNamedById: boolean[] = [];
  const typeById: string[] = [];
  let parent: Concrete = { type: 'module', start: 0, end: source.length, children: [], tokens: [], tokensBefore: 0 };
  if (!cursor.gotoFirstChild()) return parent;
  for (;;) {
    const id = cursor.nodeTypeId;
    const type = (typeById[id] ??= cursor.nodeType);
    if ((isNamedById[id] ??= cursor.nodeIsNamed)) {
      const offset = cursor.startIndex;
      const isLeaf = leaves.has(type) || (type === 'string' && text[offset] === '"');
      const node: Concrete = {
        type,
        start: skeleton.startOf(offset),
        end: skeleton.endOf(isLeaf ? offset + 1 : cursor.endIndex),
        children: [],
        tokens: [],
        tokensBefore: parent.tokens.length,
      };
      if (!isLeaf && cursor.gotoFirstChild()) {
        ancestors.push(parent);
        parent = node;
        continue;
      }
      parent.children.push(node);
    } else {
      parent.tokens.push(type);
    }
    while (!cursor.gotoNextSibling()) {
      const grandparent = ancestors.pop();
      if (!grandparent) return parent;
      cursor.gotoParent();
      grandparent.children.push(repaired(parent, source));
      parent = grandparent;
    }
  }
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

import type { Node, Parser } from 'web-tree-sitter';
import type { Span } from '../../base/span';
import type { Source } from '../workspace';

/** Terraform's syntax as plain data, so that no tree-sitter tree outlives its parse. */
export interface Syntax {
  /** The grammar's name for it; for an operator or a bracket, its text. */
  readonly type: string;
  readonly text: string;
  readonly at: Span;
  readonly children: readonly Syntax[];
}

export interface Block {
  readonly type: string;
  readonly labels: readonly string[];
  /** The block's first word. */
  readonly at: Span;
  readonly body: Body;
}

export interface Body {
  readonly attributes: ReadonlyMap<string, { readonly nameAt: Span; readonly value: Syntax }>;
  readonly blocks: readonly Block[];
}

export interface HclFile extends Body {
  /** The first syntax error. */
  readonly errorAt?: Span;
}

const punctuation = /_(start|end)$|^(comment|[(),.[\]=:?])$/;

/** Far beyond what people write. What lies deeper is unknown, which keeps evaluation within the stack. */
const maxDepth = 200;

export function parseHcl(parser: Parser, source: Source): HclFile {
  const tree = parser.parse(source.text);
  if (!tree) return bodyOf(undefined);
  try {
    const root = lower(tree.rootNode, source, 0);
    const body = bodyOf(root.children.find(({ type }) => type === 'body'));
    return tree.rootNode.hasError ? { ...body, errorAt: spanOf(firstError(tree.rootNode), source) } : body;
  } finally {
    tree.delete();
  }
}

function firstError(node: Node, depth = 0): Node {
  const inner = node.children.find((child) => child.hasError || child.isMissing);
  return inner && depth < maxDepth ? firstError(inner, depth + 1) : node;
}

function spanOf(node: Node, { file }: Source): Span {
  return { file, start: node.startIndex, end: node.endIndex };
}

function lower(node: Node, source: Source, depth: number): Syntax {
  const at = spanOf(node, source);
  if (depth > maxDepth) return { type: 'too-deep', text: '', at, children: [] };
  const children = node.children
    .filter(({ type }) => !punctuation.test(type))
    .map((child) => lower(child, source, depth + 1));
  return { type: node.type, text: source.text.slice(at.start, at.end), at, children };
}

function bodyOf(body: Syntax | undefined): Body {
  const attributes = new Map<string, { nameAt: Span; value: Syntax }>();
  const blocks: Block[] = [];
  for (const { type, children } of body?.children ?? []) {
    const [name, ...rest] = children;
    if (!name) continue;
    if (type === 'attribute' && rest[0]) attributes.set(name.text, { nameAt: name.at, value: rest[0] });
    if (type !== 'block') continue;
    const labels = rest.filter((part) => part.type !== 'body').map(({ text }) => text.replaceAll('"', ''));
    blocks.push({ type: name.text, labels, at: name.at, body: bodyOf(rest.find((part) => part.type === 'body')) });
  }
  return { attributes, blocks };
}

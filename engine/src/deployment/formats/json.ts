import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { declared } from '../../base/fact';
import type { Span } from '../../base/span';
import type { Source } from '../workspace';
import { type Parsed, type Tree, unlessTooDeep } from './tree';

export function parseJson(source: Source): Parsed {
  return unlessTooDeep(source.file, () => parse(source));
}

function parse({ file, text }: Source): Parsed {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { disallowComments: true });
  const [error] = errors;
  if (root && !error) return { tree: lower(root, file) };
  const cause = error
    ? printParseErrorCode(error.error)
        .replace(/\B[A-Z]/g, ' $&')
        .toLowerCase()
    : 'empty';
  const start = error?.offset ?? 0;
  const at = { file, start, end: start + (error?.length ?? 0) };
  return { error: { message: `This is not valid JSON (${cause}).`, at } };
}

function lower(node: Node, file: string): Tree {
  const at = spanOf(node, file);
  const children = node.children ?? [];
  if (node.type === 'null') return { kind: 'nothing', at };
  if (node.type === 'array') return { kind: 'list', items: children.map((child) => lower(child, file)), at };
  if (node.type !== 'object') return { kind: 'scalar', value: declared(String(node.value), at), at };
  const entries = children.flatMap(({ children: [key, value] = [] }) =>
    key && value ? [{ key: String(key.value), keyAt: spanOf(key, file), value: lower(value, file) }] : [],
  );
  // Of a repeated key, Python keeps the last.
  return { kind: 'mapping', entries: [...new Map(entries.map((entry) => [entry.key, entry])).values()], at };
}

function spanOf({ type, offset, length }: Node, file: string): Span {
  const quotes = type === 'string' ? 1 : 0;
  return { file, start: offset + quotes, end: offset + length - quotes };
}

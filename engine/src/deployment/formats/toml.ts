import { type AST, ParseError, parseTOML } from 'toml-eslint-parser';
import { declared } from '../../base/fact';
import { type Span, startOfFile } from '../../base/span';
import type { Source } from '../workspace';
import { type Entry, type Parsed, type Tree, unlessTooDeep } from './tree';

/** Arrays of tables are read as one table. */
export function parseToml(source: Source): Parsed {
  return unlessTooDeep(source.file, () => parse(source));
}

function parse({ file, text }: Source): Parsed {
  try {
    const table = new Table(startOfFile(file));
    for (const node of parseTOML(text).body[0].body) {
      const owner = node.type === 'TOMLTable' ? table.within(node.key.keys) : table;
      for (const pair of node.type === 'TOMLTable' ? node.body : [node]) owner.set(pair);
    }
    return { tree: table.tree };
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    const at = { file, start: error.index, end: error.index };
    return { error: { message: `This is not valid TOML: ${error.message.replace(/\.?$/, '.')}`, at } };
  }
}

type Key = AST.TOMLBare | AST.TOMLQuoted;

export function nameOfKey(key: Key): string {
  return key.type === 'TOMLBare' ? key.name : key.value;
}

class Table {
  readonly tree: Tree;
  private readonly entries: Entry[] = [];
  private readonly children = new Map<string, Table>();

  constructor(private readonly at: Span) {
    this.tree = { kind: 'mapping', entries: this.entries, at };
  }

  within([key, ...rest]: readonly Key[]): Table {
    if (!key) return this;
    let child = this.children.get(nameOfKey(key));
    if (!child) {
      child = new Table(this.spanOf(key));
      this.children.set(nameOfKey(key), child);
      this.entries.push({ key: nameOfKey(key), keyAt: child.at, value: child.tree });
    }
    return child.within(rest);
  }

  set({ key: { keys }, value }: AST.TOMLKeyValue): void {
    const last = keys.at(-1);
    if (!last) return;
    this.within(keys.slice(0, -1)).entries.push({
      key: nameOfKey(last),
      keyAt: this.spanOf(last),
      value: this.lower(value),
    });
  }

  private lower(node: AST.TOMLContentNode): Tree {
    const at = this.spanOf(node);
    if (node.type === 'TOMLArray') return { kind: 'list', items: node.elements.map((item) => this.lower(item)), at };
    if (node.type === 'TOMLValue') {
      // `2.10` is a version, and the number 2.1 is another.
      return { kind: 'scalar', value: declared(node.kind === 'float' ? node.number : String(node.value), at), at };
    }
    const table = new Table(at);
    for (const pair of node.body) table.set(pair);
    return table.tree;
  }

  private spanOf(node: Key | AST.TOMLContentNode): Span {
    const quotes = 'style' in node ? (node.multiline ? 3 : 1) : 0;
    return { file: this.at.file, start: node.range[0] + quotes, end: node.range[1] - quotes };
  }
}

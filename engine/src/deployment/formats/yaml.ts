import { type Alias, type Document, isAlias, isMap, isScalar, isSeq, type Node, type YAMLMap } from 'yaml';
import { declared } from '../../base/fact';
import { type Span, startOfFile } from '../../base/span';
import { parseYamlDocuments } from '../../base/yaml';
import { excessOf, type Source } from '../workspace';
import { passedThrough, templatedValue } from './text';
import { entriesOf, type Entry, type Parsed, type Tree, unlessTooDeep } from './tree';

/** The first document. `offset` says where the text starts in its file, for YAML inside a string. */
export function parseYaml(source: Source, offset = 0): Parsed {
  return withinLimits(source, () => {
    const documents = documentsOf(source);
    return parse(source, offset, documents.find(({ contents }) => isMap(contents) || isSeq(contents)) ?? documents[0]);
  });
}

/** Every document. */
export function parseYamlStream(source: Source): Parsed[] {
  return [withinLimits(source, () => documentsOf(source).map((document) => parse(source, 0, document)))].flat();
}

function withinLimits<T>(source: Source, read: () => T): T | Parsed {
  const excess = excessOf(source.text);
  if (excess) return { error: { message: `The file cannot be read: ${excess}.`, at: startOfFile(source.file) } };
  return unlessTooDeep(source.file, read);
}

function documentsOf({ text }: Source): readonly Document.Parsed[] {
  // Repeated keys are left to the tools: Helm accepts them, and the last one wins.
  return parseYamlDocuments(text, { uniqueKeys: false, prettyErrors: false, logLevel: 'silent' });
}

function parse(source: Source, offset: number, document: Document.Parsed | undefined): Parsed {
  const [error] = document?.errors ?? [];
  if (error) {
    const at = { file: source.file, start: offset + error.pos[0], end: offset + error.pos[1] };
    return { error: { message: `This is not valid YAML (${error.code.toLowerCase().replaceAll('_', ' ')}).`, at } };
  }
  const lowering = new Lowering(source, offset);
  const tree = lowering.lower(document?.contents, startOfFile(source.file));
  const at = lowering.danglingAlias;
  return at ? { error: { message: 'This alias has no anchor before it.', at } } : { tree };
}

/** An alias shares its anchor's tree, so nested aliases cost no more than the text that spells them. */
class Lowering {
  danglingAlias?: Span;
  private readonly anchors = new Map<string, Tree>();

  constructor(
    private readonly source: Source,
    private readonly offset: number,
  ) {}

  lower(node: unknown, fallback: Span): Tree {
    if (isAlias(node)) return this.follow(node);
    if (!isMap(node) && !isSeq(node) && !isScalar(node)) return { kind: 'nothing', at: fallback };
    const at = this.spanOf(node);
    const placed = { at, tag: node.tag, replaces: node.tag === '!reset' || node.tag === '!override' };
    let tree: Tree;
    if (node.tag === '!reset' || (isScalar(node) && node.value === null)) tree = { kind: 'nothing', ...placed };
    else if (isMap(node) && node.flow && this.source.text.startsWith('{{', node.range?.[0]))
      tree = { kind: 'scalar', value: templatedValue(at), ...placed };
    else if (isMap(node)) tree = { kind: 'mapping', entries: this.entries(node, at), ...placed };
    else if (isSeq(node)) tree = { kind: 'list', items: node.items.map((item) => this.lower(item, at)), ...placed };
    else tree = { kind: 'scalar', value: declared(String(node.value), at), ...placed };
    if (node.anchor) this.anchors.set(node.anchor, tree);
    return tree;
  }

  private follow(alias: Alias): Tree {
    const at = this.spanOf(alias);
    const tree = this.anchors.get(alias.source);
    if (!tree) this.danglingAlias ??= at;
    if (tree?.kind === 'scalar') return { kind: 'scalar', value: passedThrough(tree.value, at), at };
    return tree ?? { kind: 'nothing', at };
  }

  private entries(map: YAMLMap, at: Span): Entry[] {
    const own: Entry[] = [];
    const merged = new Set<Entry>();
    for (const pair of map.items) {
      const keyAt = this.lower(pair.key, at).at;
      const value = this.lower(pair.value, keyAt);
      const key = isScalar(pair.key) ? (pair.key.source ?? '') : '';
      if (key !== '<<') own.push({ key, keyAt, value });
      else for (const entry of entriesOf(value.kind === 'list' ? value.items : [value])) merged.add(entry);
    }
    const lastOfEach = new Map(own.map((entry) => [entry.key, entry]));
    return [...lastOfEach.values(), ...own.filter((entry) => lastOfEach.get(entry.key) !== entry), ...merged];
  }

  private spanOf(node: Node): Span {
    const [start = 0, end = 0] = node.range ?? [];
    const quotes = isScalar(node) && node.type?.startsWith('QUOTE') ? 1 : 0;
    return { file: this.source.file, start: this.offset + start + quotes, end: this.offset + end - quotes };
  }
}

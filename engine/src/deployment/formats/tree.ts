import { type Fact, valueOf } from '../../base/fact';
import { type Span, startOfFile } from '../../base/span';
import type { Variable } from '../deployment';
import { strongest } from './text';

/** A value of YAML, JSON, TOML or Terraform, so that readers need not care which. */
export type Tree = Mapping | List | Scalar | Nothing;

interface Placed {
  /** A quoted value's span leaves the quotes out. */
  readonly at: Span;
  /** A YAML tag, such as CloudFormation's `!Ref`. */
  readonly tag?: string;
  /** Compose's `!reset` and `!override`: it hides what weaker files say. */
  readonly replaces?: boolean;
}

export interface Mapping extends Placed {
  readonly kind: 'mapping';
  /** Strongest first: a key that overrides a merged one comes before it. */
  readonly entries: readonly Entry[];
  /** It may have more entries, which are not known. */
  readonly isOpen?: boolean;
}

export interface Entry {
  readonly key: string;
  readonly keyAt: Span;
  readonly value: Tree;
}

export interface List extends Placed {
  readonly kind: 'list';
  readonly items: readonly Tree[];
}

/** Any single value as text. Whatever could not be worked out is an unknown scalar. */
export interface Scalar extends Placed {
  readonly kind: 'scalar';
  readonly value: Fact<string>;
}

export interface Nothing extends Placed {
  readonly kind: 'nothing';
}

export type Parsed =
  | { readonly tree: Tree; readonly error?: undefined }
  /** The message never quotes the file, which may hold secrets. */
  | { readonly tree?: undefined; readonly error: { readonly message: string; readonly at: Span } };

/** The same place in several files that are merged, strongest first. */
export type Layers = readonly Tree[];

export function dig(layers: Layers, ...path: readonly string[]): Layers {
  let current = layers;
  for (const key of path) {
    const found = current.flatMap((tree) => entriesOf([tree]).find((entry) => entry.key === key)?.value ?? []);
    const last = found.findIndex(({ replaces }) => replaces);
    current = last < 0 ? found : found.slice(0, last + 1);
  }
  return current;
}

export function entriesOf(layers: Layers): Entry[] {
  return layers.flatMap((tree) => (tree.kind === 'mapping' ? tree.entries : []));
}

export function keysOf(layers: Layers): string[] {
  return [...new Set(entriesOf(layers).map(({ key }) => key))];
}

/** The items of the strongest list, as lists replace one another. */
export function itemsOf(layers: Layers): readonly Tree[] {
  return layers[0]?.kind === 'list' ? layers[0].items : [];
}

export function factAt(layers: Layers, ...path: readonly string[]): Fact<string> | undefined {
  const found = dig(layers, ...path);
  if (found[0]?.kind !== 'scalar') return undefined;
  return strongest(found.flatMap((tree) => (tree.kind === 'scalar' ? [tree.value] : [])));
}

export function textAt(layers: Layers, ...path: readonly string[]): string | undefined {
  return valueOf(factAt(layers, ...path));
}

/** Helm reads YAML 1.1, in which `yes` and `on` are true. */
export function flagAt(layers: Layers, ...path: readonly string[]): boolean | undefined {
  const text = textAt(layers, ...path);
  return text === undefined ? undefined : /^(true|yes|on|y|1)$/i.test(text);
}

/** The entries of a mapping that hold single values. */
export function variablesOf(layers: Layers): Variable[] {
  return entriesOf(layers).flatMap(({ key, keyAt, value }) =>
    value.kind === 'scalar' ? [{ name: key, nameAt: keyAt, value: value.value, valueAt: value.at }] : [],
  );
}

/** Parsers recurse, so a file that nests deeper than the stack allows is refused rather than taking down the rest. */
export function unlessTooDeep<T>(file: string, parse: () => T): T | Parsed {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return { error: { message: 'This file is nested too deeply to read.', at: startOfFile(file) } };
  }
}

/** Mappings that lead along `path` to `leaf`. */
export function nested(path: readonly string[], leaf: Tree): Tree {
  const { at } = leaf;
  return path.reduceRight<Tree>((value, key) => ({ kind: 'mapping', entries: [{ key, keyAt: at, value }], at }), leaf);
}

/** The objects that `kustomize build` would give, as far as they bear on Airflow's limits. */
import { basename, dirname, join } from 'node:path/posix';
import { groupBy } from '../../base/collections';
import { declared, type Gap } from '../../base/fact';
import type { Variable } from '../deployment';
import { partAt, type Written } from '../formats/text';
import { dig, type Entry, itemsOf, keysOf, type Layers, nested, textAt, type Tree } from '../formats/tree';
import { parseYaml } from '../formats/yaml';
import { embedded } from '../formats/yaml-commands';
import { type Source, sourceAt, sourcesAt, type ProjectFiles } from '../workspace';
import { loadEnvFile } from './env-files';
import { isWorkload, keyOf, mayBeManifest, type Resource, resourcesIn, resourcesOf } from './manifests';

export interface Built {
  readonly resources: readonly Resource[];
  /** Its own file, and those of its bases. */
  readonly files: readonly string[];
  /** The entries of `images`, the strongest first. */
  readonly images: readonly Tree[];
  /** A patch that may change a limit, and is not read. */
  readonly unread?: Gap;
}

const fileNames = ['kustomization.yaml', 'kustomization.yml'];

export function isKustomization({ file }: Source): boolean {
  return fileNames.includes(basename(file));
}

/** How many files one build may go through, which also ends a loop of them. */
const maxBuilds = 64;

/** A component works on what its user has `gathered`. */
export function build(
  workspace: ProjectFiles,
  source: Source,
  gathered: readonly Resource[] = [],
  room = { left: maxBuilds },
): Built {
  const own: Layers = room.left-- > 0 ? [parseYaml(source).tree ?? []].flat() : [];
  const listed = (...keys: string[]): Tree[] => keys.flatMap((key) => itemsOf(dig(own, key)));
  const pathsOf = (...keys: string[]): string[] =>
    listed(...keys).map((item) => join(dirname(source.file), textAt([item]) ?? ''));
  const kustomizationsIn = (folders: readonly string[]): Source[] =>
    sourcesAt(
      workspace,
      folders.flatMap((folder) => fileNames.map((name) => join(folder, name))),
    );

  const paths = pathsOf('resources', 'bases');
  const bases = kustomizationsIn(paths).map((base) => build(workspace, base, [], room));
  let resources = merged([
    ...listed('configMapGenerator').map((item) => generate(workspace, item)),
    ...sourcesAt(workspace, paths).filter(mayBeManifest).flatMap(resourcesOf),
    ...bases.flatMap((base) => base.resources),
    ...gathered,
  ]);
  for (const component of kustomizationsIn(pathsOf('components'))) {
    const built = build(workspace, component, resources, room);
    resources = [...built.resources];
    bases.unshift(built);
  }
  let unread = bases.find((base) => base.unread)?.unread;

  const patches = [
    ...listed('patchesStrategicMerge', 'patches', 'patchesJson6902').flatMap((item) => patchesOf(workspace, item)),
    ...listed('replicas').map((item): Patch => ({
      name: textAt([item], 'name'),
      layers: dig([item], 'count').map((count) => nested(['spec', 'replicas'], count)),
    })),
  ];
  for (const patch of patches) {
    unread ??= patch.unread;
    resources = resources.flatMap((resource) => patched(resource, patch));
  }
  const [prefix = '', suffix = ''] = [textAt(own, 'namePrefix'), textAt(own, 'nameSuffix')];
  return {
    resources: resources.map((each) =>
      isWorkload(each) ? { ...each, fullName: prefix + (each.fullName ?? each.name) + suffix } : each,
    ),
    files: [source.file, ...bases.flatMap(({ files }) => files)],
    images: [...listed('images'), ...bases.flatMap(({ images }) => images)],
    unread,
  };
}

/** Objects of one name become layers of one, the first the strongest. */
function merged(resources: readonly Resource[]): Resource[] {
  return [...groupBy(resources, keyOf).values()].map((alike) => ({
    ...alike[0],
    layers: alike.flatMap(({ layers }) => layers),
  }));
}

function generate(workspace: ProjectFiles, item: Tree): Resource {
  const folder = dirname(item.at.file);
  const texts = (key: string): Written[] =>
    itemsOf(dig([item], key)).map((each) => ({ text: textAt([each]) ?? '', at: each.at }));
  const literals = texts('literals').map((written): Variable => {
    const [, name = '', quote = '', value = ''] = /^([^=]*)=(["']?)(.*)\2$/s.exec(written.text) ?? [];
    const start = name.length + 1 + quote.length;
    const valueAt = partAt(written, start, start + value.length);
    return { name, nameAt: partAt(written, 0, name.length), value: declared(value, valueAt), valueAt };
  });
  const files = texts('files').flatMap(({ text, at }): Variable[] => {
    const [key, path = text] = text.includes('=') ? text.split('=') : [];
    const source = sourceAt(workspace, join(folder, path));
    if (!source) return [];
    const valueAt = { file: source.file, start: 0, end: source.text.length };
    return [{ name: key ?? basename(path), nameAt: at, value: declared(source.text, valueAt), valueAt }];
  });
  const envs = texts('envs').flatMap(({ text }) => loadEnvFile(workspace, join(folder, text)).variables);
  const entries = [...literals, ...files, ...envs].map(({ name, nameAt, value, valueAt }): Entry => ({
    key: name,
    keyAt: nameAt,
    value: { kind: 'scalar', value, at: valueAt },
  }));
  const data: Tree = { kind: 'mapping', entries, at: item.at, replaces: textAt([item], 'behavior') === 'replace' };
  return { kind: 'ConfigMap', name: textAt([item], 'name') ?? '', layers: [nested(['data'], data)] };
}

/** It applies to every object of that kind and name, and to any where it gives neither. */
interface Patch {
  readonly kind?: string;
  readonly name?: string;
  readonly layers: Layers;
  readonly unread?: Gap;
}

function patchesOf(workspace: ProjectFiles, item: Tree): Patch[] {
  const [path, inline] = item.kind === 'scalar' ? [[item], [item]] : [dig([item], 'path'), dig([item], 'patch')];
  const file = sourceAt(workspace, join(dirname(item.at.file), textAt(path) ?? ''));
  const target = dig([item], 'target');
  const name = textAt(target, 'name');
  const isByPattern = /[*|[]/.test(name ?? '') || keysOf(target).some((key) => key.endsWith('Selector'));
  const mayLimit = /AIRFLOW_|airflow\.cfg|replicas|concurrency|\/(env|envFrom|args|command)\b/i.test(
    file?.text ?? textAt(inline) ?? '',
  );
  const unread: Gap | undefined = mayLimit
    ? { affects: 'size', reason: 'This patch is not read, and may change the limits.', at: item.at }
    : undefined;
  if (isByPattern) return [{ layers: [], unread }];
  return (file ? resourcesOf(file) : resourcesIn(embedded(workspace, inline))).map((own) => {
    const aim = target.length > 0 ? { kind: textAt(target, 'kind'), name } : own;
    if (own.layers[0]?.kind !== 'list') return { ...aim, layers: own.layers };
    const layers = itemsOf(own.layers).toReversed().map(layerOfOperation);
    return {
      ...aim,
      layers: layers.filter((layer) => !!layer),
      unread: layers.includes(undefined) ? unread : undefined,
    };
  });
}

/** An operation of a JSON patch, unless it removes something or reaches into a list. */
function layerOfOperation(operation: Tree): Tree | undefined {
  const path = textAt([operation], 'path')?.split('/').slice(1) ?? [];
  const [value] = dig([operation], 'value');
  const sets = ['add', 'replace'].includes(textAt([operation], 'op') ?? '');
  return value && sets && !path.some((key) => /^(\d+|-)$/.test(key))
    ? nested(path, { ...value, replaces: true })
    : undefined;
}

function patched(resource: Resource, { kind = resource.kind, name = resource.name, layers }: Patch): Resource[] {
  if (kind !== resource.kind || (name !== resource.name && name !== resource.fullName)) return [resource];
  return textAt(layers, '$patch') === 'delete' ? [] : [{ ...resource, layers: [...layers, ...resource.layers] }];
}

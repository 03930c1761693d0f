import { dirname, resolve } from 'node:path/posix';
import { groupBy, memoised } from '../../base/collections';
import { declared } from '../../base/fact';
import { isWithin } from '../../base/files';
import { startOfFile } from '../../base/span';
import { isTemplate, pathsOfKind } from '../candidates';
import type { Description, PoolSource } from '../deployment';
import { type Block, type HclFile, parseHcl } from '../formats/hcl';
import { evaluate, evaluateBody, type Names } from '../formats/hcl-values';
import { parseJson } from '../formats/json';
import { dig, entriesOf, factAt, itemsOf, type Layers, type Parsed, textAt, type Tree } from '../formats/tree';
import { shortPath, type Source, sourcesAt, type ProjectFiles } from '../workspace';
import { describeHostedAstro } from './astro';
import type { Image } from './dockerfile';
import { presumedImage } from './images';
import { describeComposer, describeMwaa } from './managed';
import { poolOfMapping, poolSource } from './pool-exports';
import { guarded, unreadable } from './unreadable';

const mentionsAirflow =
  /resource\s+"(aws_mwaa_environment|google_composer_environment|astro_deployment|airflow_pool)"|source\s*=\s*"[^".][^"]*(mwaa|\/composer\/|-composer)/;

const invalid = 'This is not valid Terraform.';

/** How many locals may lead to one another. */
const maxChain = 50;

/** How deep modules may call modules. */
const maxDepth = 4;

/** One instance of a resource that matters to us, with its arguments worked out. */
interface Instance {
  readonly type: string;
  /** Its place in the configuration, such as `module.airflow.this`. */
  readonly address: string;
  readonly tree: Tree;
}

export interface TerraformFindings {
  readonly descriptions: readonly Description[];
  readonly poolSources: readonly PoolSource[];
}

/** One deployment for each environment resource and each set of variable files that can be applied to it. */
export function readTerraform(workspace: ProjectFiles, images: readonly Image[]): TerraformFindings {
  const modules = new Modules(workspace);
  const poolSources: PoolSource[] = [];
  const describeRoot = (folder: string): Description[] =>
    variableSets(workspace, modules, folder).flatMap(({ file, parsed }) => {
      const values = parsed.flatMap(({ tree }) => tree ?? []);
      const error = parsed.find((each) => each.error)?.error;
      const instances = modules.instances(folder, values, '', []);
      const pools = instances.flatMap(({ type, tree }) => (type === 'airflow_pool' ? poolOfMapping(tree) : []));
      const ownPools = pools[0] && !error ? [poolSource(pools[0].nameAt.file, pools)] : [];
      const found = instances.flatMap((instance) =>
        describe(workspace, images, instance).map((each) => ({ each, instance })),
      );
      if (found.length === 0) poolSources.push(...ownPools);
      return found.map(({ each, instance }) => {
        const own = instance.tree.at.file;
        const main = file ?? (dirname(own) === folder ? own : (modules.callerIn(folder) ?? own));
        const name = shortPath(workspace, main) + (found.length > 1 ? `#${instance.address}` : '');
        if (error) return { ...unreadable(workspace, 'managed', main, error), name };
        const sources = [main, ...each.sources, ...values.map(({ at }) => at.file), ...modules.variableFiles(folder)];
        return { ...each, name, sources: [...new Set(sources)], poolSources: ownPools };
      });
    });
  const descriptions = modules
    .roots()
    .flatMap((folder) => guarded(workspace, 'managed', modules.firstFileIn(folder), () => describeRoot(folder)));
  return { descriptions: [...descriptions, ...modules.unreadable()], poolSources };
}

function describe(
  workspace: ProjectFiles,
  images: readonly Image[],
  { type, tree }: Instance,
): Omit<Description, 'name'>[] {
  if (type === 'aws_mwaa_environment') return [describeMwaa(tree)];
  if (type === 'google_composer_environment') return [describeComposer(tree)];
  return type === 'astro_deployment' ? describeHostedAstro([tree], presumedImage(workspace, images, tree.at.file)) : [];
}

/** Terraform loads `terraform.tfvars` and `*.auto.tfvars` by itself; any other file is one choice of `-var-file`. */
function variableSets(
  workspace: ProjectFiles,
  modules: Modules,
  folder: string,
): { file?: string; parsed: Parsed[] }[] {
  const isNear = (path: string): boolean =>
    isWithin(folder, path) && (dirname(path) === folder || !modules.has(dirname(path)));
  const paths = pathsOfKind(workspace, 'terraformValues').filter((path) => isNear(path) && !isTemplate(path));
  const parse = (source: Source): Parsed => {
    if (source.file.endsWith('.json')) return parseJson(source);
    const body = parseHcl(workspace.grammars.terraform, source);
    return body.errorAt
      ? { error: { message: invalid, at: body.errorAt } }
      : { tree: evaluateBody(body, startOfFile(source.file), () => undefined) };
  };
  const valuesOf = (files: readonly string[]): Parsed[] => sourcesAt(workspace, files).map(parse);
  const own = paths.filter((path) => dirname(path) === folder);
  const automatic = [
    ...own
      .filter((path) => /\.auto\.tfvars(\.json)?$/.test(path))
      .sort()
      .reverse(),
    ...own.filter((path) => /\/terraform\.tfvars(\.json)?$/.test(path)),
  ];
  const shared = valuesOf(automatic);
  const chosen = paths.filter((path) => !automatic.includes(path) && !/backend/.test(path.slice(folder.length)));
  return chosen.length > 0
    ? chosen.map((file) => ({ file, parsed: [...valuesOf([file]), ...shared] }))
    : [{ parsed: shared }];
}

/** The project's Terraform folders. Only those that lead to Airflow are parsed. */
class Modules {
  private readonly sources: ReadonlyMap<string, readonly Source[]>;
  private readonly parsed = new Map<string, readonly HclFile[]>();
  private readonly relevant = new Set<string>();
  private readonly called = new Set<string>();

  constructor(private readonly workspace: ProjectFiles) {
    this.sources = groupBy(sourcesAt(workspace, pathsOfKind(workspace, 'terraform')), ({ file }) => dirname(file));
    for (const [folder, sources] of this.sources) {
      if (sources.some(({ text }) => mentionsAirflow.test(text))) this.relevant.add(folder);
    }
    for (const callee of this.relevant) {
      for (const [folder, sources] of this.sources) {
        if (folder === callee || !sources.some((source) => localModulesOf(source).includes(callee))) continue;
        this.relevant.add(folder);
        this.called.add(callee);
      }
    }
  }

  has(folder: string): boolean {
    return this.sources.has(folder);
  }

  roots(): string[] {
    return [...this.relevant].filter((folder) => !this.called.has(folder) && this.errorIn(folder) === undefined);
  }

  firstFileIn(folder: string): string {
    return this.sources.get(folder)?.[0]?.file ?? folder;
  }

  callerIn(folder: string): string | undefined {
    return this.sources
      .get(folder)
      ?.find((source) => localModulesOf(source).some((callee) => this.relevant.has(callee)))?.file;
  }

  variableFiles(folder: string): string[] {
    return this.blocksOf(folder).flatMap(({ type, at }) => (type === 'variable' || type === 'locals' ? [at.file] : []));
  }

  unreadable(): Description[] {
    return [...this.relevant].flatMap((folder) => {
      const at = this.errorIn(folder);
      return at ? [unreadable(this.workspace, 'managed', at.file, { message: invalid, at })] : [];
    });
  }

  instances(folder: string, inputs: Layers, prefix: string, callers: readonly string[]): Instance[] {
    if (callers.includes(folder) || this.errorIn(folder)) return [];
    const blocks = this.blocksOf(folder);
    const names = namesOf(blocks, inputs);
    return blocks.flatMap((block) => {
      const origin = block.type === 'module' ? block.body.attributes.get('source') : undefined;
      const source = origin && textAt([evaluate(origin.value, names)]);
      const callee = source?.startsWith('.') ? resolve(folder, source) : undefined;
      const type =
        block.type === 'resource' ? block.labels[0] : callee === undefined ? resourceOfModule(source) : undefined;
      const isFollowed = callee !== undefined && this.relevant.has(callee) && callers.length < maxDepth;
      if (!isFollowed && !mentionsAirflow.test(`resource "${type ?? ''}"`)) return [];
      return copiesOf(block, names).flatMap(({ suffix, tree }) => {
        const address = `${prefix}${block.labels.at(-1) ?? ''}${suffix}`;
        return isFollowed
          ? this.instances(callee, [tree], `${address}.`, [...callers, folder])
          : [{ type: type ?? '', address, tree }];
      });
    });
  }

  /** Only an error in a file about Airflow counts: the grammar may lag behind Terraform elsewhere. */
  private errorIn(folder: string): HclFile['errorAt'] {
    const sources = this.sources.get(folder) ?? [];
    return this.filesOf(folder).find(
      ({ errorAt }, index) => errorAt && mentionsAirflow.test(sources[index]?.text ?? ''),
    )?.errorAt;
  }

  private filesOf(folder: string): readonly HclFile[] {
    return memoised(this.parsed, folder, () =>
      (this.sources.get(folder) ?? []).map((source) => parseHcl(this.workspace.grammars.terraform, source)),
    );
  }

  private blocksOf(folder: string): Block[] {
    return this.filesOf(folder).flatMap(({ blocks }) => blocks);
  }
}

function localModulesOf({ file, text }: Source): string[] {
  return [...text.matchAll(/\bsource\s*=\s*"(\.[^"]*)"/g)].map(([, path = '']) => resolve(dirname(file), path));
}

/** The registry's modules for MWAA and Composer name their inputs after the resource's arguments. */
function resourceOfModule(source = ''): string | undefined {
  if (source.includes('mwaa')) return 'aws_mwaa_environment';
  return /\/composer\/|-composer/.test(source) ? 'google_composer_environment' : undefined;
}

function namesOf(blocks: readonly Block[], inputs: Layers): Names {
  const defaults = new Map(
    blocks
      .filter(({ type }) => type === 'variable')
      .map(({ labels, body }) => [labels[0], body.attributes.get('default')]),
  );
  const locals = new Map(blocks.filter(({ type }) => type === 'locals').flatMap(({ body }) => [...body.attributes]));
  const known = new Map<string, Tree | undefined>();
  let depth = 0;
  const names: Names = (namespace, name) => {
    const key = `${namespace}.${name}`;
    if (known.has(key) || depth >= maxChain) return known.get(key);
    // A local that refers to itself finds this, and is unknown.
    known.set(key, undefined);
    const written = namespace === 'var' ? defaults.get(name) : namespace === 'local' ? locals.get(name) : undefined;
    depth++;
    const candidates = [
      ...(namespace === 'var' ? dig(inputs, name) : []),
      ...(written ? [evaluate(written.value, names)] : []),
    ];
    depth--;
    const [tree] = candidates;
    known.set(key, tree?.kind === 'scalar' ? { ...tree, value: factAt(candidates) ?? tree.value } : tree);
    return known.get(key);
  };
  return names;
}

/** The block once for each item of its `for_each`, and not at all when its `count` is 0. */
function copiesOf({ body, at }: Block, names: Names): { suffix: string; tree: Tree }[] {
  const given = (name: string): Layers =>
    [body.attributes.get(name) ?? []].flat().map(({ value }) => evaluate(value, names));
  if (textAt(given('count')) === '0') return [];
  const [over] = given('for_each');
  if (over?.kind !== 'mapping' && over?.kind !== 'list') return [{ suffix: '', tree: evaluateBody(body, at, names) }];
  const items = [
    ...itemsOf([over]).map((item) => ({ key: item, value: item })),
    ...entriesOf([over])
      .toReversed()
      .map(({ key, keyAt, value }) => ({
        key: { kind: 'scalar', value: declared(key, keyAt), at: keyAt } as const,
        value,
      })),
  ];
  return items.map((item) => ({
    suffix: `[${textAt([item.key]) ?? ''}]`,
    tree: evaluateBody(body, at, (namespace, name) =>
      namespace === 'each' ? (name === 'key' ? item.key : item.value) : names(namespace, name),
    ),
  }));
}

import { basename, dirname, join, relative } from 'node:path/posix';
import { isWithin, foldersUpFrom } from '../base/files';
import type { Deployment, Description } from './deployment';

/** In the order of preference: an answer about production matters most. */
const stages = {
  production: /^(prod|production|prd|live)$/,
  unnamed: /^$/,
  staging: /^(staging|stage|stg|uat|qa|preprod|pre|nonprod|non|sandbox)$/,
  development: /^(dev|develop|development|local|localhost|debug)$/,
  sample: /^(tests?|testing|unittests|ci|e2e|fixtures?|examples?|samples?|docs?|demo|old|backup|bak)$/,
};

export type Stage = keyof typeof stages;

const stageOrder = Object.keys(stages) as Stage[];

/** What the words of a path or a name say that it is for. `tests/prod.env` is a test. */
export function stageOf(name: string): Stage {
  const words = name.toLowerCase().match(/[a-z\d]+/g) ?? [];
  return stageOrder.findLast((stage) => words.some((word) => stages[stage].test(word))) ?? 'unnamed';
}

export function stageRank(stage: Stage): number {
  return stageOrder.indexOf(stage);
}

/** The folders of a project that hold Python, and so which DAGs a configuration file may be about. */
export class Scopes {
  readonly folders = new Set<string>();
  private readonly dagsFolders: readonly string[];

  constructor(
    private readonly root: string,
    paths: readonly string[],
  ) {
    for (const folder of new Set(paths.filter((path) => path.endsWith('.py')).map((path) => dirname(path)))) {
      for (const each of foldersUpFrom(folder)) if (isWithin(root, each)) this.folders.add(each);
    }
    this.dagsFolders = [...this.folders].filter((folder) => basename(folder) === 'dags');
  }

  /** The nearest folder above the file that has a `dags` of its own and holds `mounted`; else the root. */
  of(file: string, mounted: readonly string[] = []): string {
    const isScope = (folder: string): boolean =>
      this.folders.has(join(folder, 'dags')) && mounted.every((source) => isWithin(folder, source));
    return foldersUpFrom(dirname(file)).find(isScope) ?? this.root;
  }

  /** How many `dags` folders it governs. Scopes of one breadth are about the same DAGs, however deep they lie. */
  breadth(scope: string): number {
    return this.dagsFolders.filter(
      (folder) => isWithin(scope, folder) && !/\/tests?\//.test(folder.slice(scope.length)),
    ).length;
  }

  /** The stage of a file or a deployment's name, by its words below `scope`. */
  stageWithin(scope: string, name: string): Stage {
    return stageOf(relative(scope, name.startsWith('/') ? name : join(this.root, name)));
  }
}

const kindOrder: readonly Description['kind'][] = [
  'server',
  'managed',
  'chart',
  'manifests',
  'compose',
  'astro',
  'files',
  'leftover',
  'none',
];

export interface Standing {
  readonly deployment: Deployment;
  readonly breadth: number;
  readonly stage: Stage;
  /** Its image is of another major release than the code asks for, so it is probably out of use. */
  readonly isStale: boolean;
}

/** The default first. For one file that is the closest deployment, and for the whole project the widest. */
export function ranked(standings: readonly Standing[], closeness: 'closest' | 'widest'): Deployment[] {
  const keysOf = ({ deployment: { kind, name }, breadth, stage, isStale }: Standing): number[] => {
    const unreality = stage === 'sample' ? 3 : kind === 'none' ? 2 : kind === 'leftover' ? 1 : 0;
    const distance = closeness === 'closest' ? breadth : -breadth;
    const depth = name.split('/').length;
    return [unreality, distance, Number(isStale), stageRank(stage), kindOrder.indexOf(kind), depth, name.length];
  };
  return standings
    .map((standing) => ({ standing, keys: keysOf(standing) }))
    .sort((a, b) => a.keys.map((key, index) => key - (b.keys[index] ?? 0)).find((difference) => difference !== 0) ?? 0)
    .map(({ standing }) => standing.deployment);
}

import { dirname } from 'node:path/posix';
import { locateDagFile } from '../../airflow';
import { readText } from '../../base/files';
import { defaultPool, type Environment, type Pool } from '../../model/environment';
import { Cells } from '../cache/cell';
import type { Choices } from './choices';
import { load } from './load';
import type { Sources } from './sources';

/** The pools that DAG files and scripts create. */
export class CodePools {
  private readonly creators = new Cells((file) =>
    mayCreatePool(file.slice(this.sources.host.root.length), readText(this.sources.files, file) ?? ''),
  );

  constructor(
    private readonly sources: Sources,
    private readonly choices: Choices,
  ) {}

  addedTo(environment: Environment, pythonFiles: readonly string[]): Environment {
    const created = pythonFiles
      .filter((file) => this.creators.get(file))
      .flatMap((file) => this.createdBy(file, environment))
      .filter(({ name }) => !isStated(environment.pools.get(name)));
    if (created.length === 0) return environment;
    return {
      ...environment,
      pools: new Map([...environment.pools, ...created.map((pool) => [pool.name, pool] as const)]),
      poolList: environment.poolList === 'none' ? 'partial' : environment.poolList,
    };
  }

  private createdBy(file: string, environment: Environment): readonly Pool[] {
    const { files, host } = this.sources;
    const asScript = { dagsFolder: dirname(file), importRoots: [dirname(file), host.root] };
    const location = locateDagFile({ file, root: host.root, files, environment }) ?? asScript;
    return load({ file, location, environment }, this.sources, this.choices).pools;
  }
}

/** Only a filter: the interpreter decides. */
function mayCreatePool(file: string, text: string): boolean {
  const isTest = /\/tests?\/|test[^/]*$/i.test(file) && /^(def|class) +test/im.test(text);
  return text.includes('airflow') && /\bPool\(|\bcreate_(or_update_)?pool\(/.test(text) && !isTest;
}

/** Configuration beats code, except for a `default_pool` that is only there by default. */
function isStated(pool: Pool | undefined): boolean {
  return pool !== undefined && (pool.nameAt !== undefined || pool.name !== defaultPool);
}

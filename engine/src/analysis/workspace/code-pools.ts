import { dirname } from 'node:path/posix';
import { locateDagFile } from '../../airflow';
import { readText } from '../../base/files';
import { type CreatedPools, mentionsPoolCommand, poolsSetByTask } from '../../deployment';
import { isPartlyUnknown } from '../../model/dag';
import { defaultPool, type Environment, type Pool } from '../../model/environment';
import { Cells } from '../cache/cell';
import type { Choices } from './choices';
import { load } from './load';
import type { Sources } from './sources';

const runsPoolCommand = /\b(system|run|call|check_output|Popen)\([^)]{0,80}\bpools?["',\s]+(set|import)\b/;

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
    const all = pythonFiles
      .filter((file) => this.creators.get(file))
      .flatMap((file) => this.createdBy(file, environment));
    const created = all.flatMap(({ pools }) => pools).filter(({ name }) => !isStated(environment.pools.get(name)));
    const opensList = environment.poolList === 'complete' && all.some(({ isOpen }) => isOpen);
    if (created.length === 0 && !opensList) return environment;
    return {
      ...environment,
      pools: new Map([...environment.pools, ...created.map((pool) => [pool.name, pool] as const)]),
      poolList: opensList || environment.poolList === 'none' ? 'partial' : environment.poolList,
    };
  }

  private createdBy(file: string, environment: Environment): CreatedPools[] {
    const { files, host } = this.sources;
    const asScript = { dagsFolder: dirname(file), importRoots: [dirname(file), host.root] };
    const location = locateDagFile({ file, root: host.root, files, environment }) ?? asScript;
    const { pools, worlds } = load({ file, location, environment }, this.sources, this.choices);
    const tasks = worlds.flatMap(({ dags }) => dags).flatMap((dag) => dag.tasks);
    const named = pools.filter(({ name }) => !isPartlyUnknown(name));
    const text = readText(files, file) ?? '';
    // Neither a task's function nor another program is run, so the pools that they create are not seen.
    const isUnseen =
      (pools.length === 0 && /\bcreate_(or_update_)?pool\(|\bPool\(\s*pool=/.test(text)) || runsPoolCommand.test(text);
    return [...tasks.flatMap(poolsSetByTask), { pools: named, isOpen: isUnseen || named.length < pools.length }];
  }
}

/** Only a filter: the interpreter decides. */
function mayCreatePool(file: string, text: string): boolean {
  const isTest = /\/tests?\/|test[^/]*$/i.test(file) && /^(def|class) +test/im.test(text);
  const creates =
    /\bPool\(|\bcreate_(or_update_)?pool\(/.test(text) || mentionsPoolCommand.test(text) || runsPoolCommand.test(text);
  return text.includes('airflow') && creates && !isTest;
}

/** Configuration beats code, except for a `default_pool` that is only there by default. */
function isStated(pool: Pool | undefined): boolean {
  return pool !== undefined && (pool.nameAt !== undefined || pool.name !== defaultPool);
}

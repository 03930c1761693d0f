import { dirname } from 'node:path/posix';
import { isDeepStrictEqual } from 'node:util';
import { locateDagFile } from '../../airflow';
import { isWithin, readText } from '../../base/files';
import { nearMiss } from '../../base/near-miss';
import { code, series } from '../../base/text';
import type { Version } from '../../base/version';
import { deploymentsFor, readProject, resolveEnvironment, type Deployment, type ProjectConfig } from '../../deployment';
import { lastOfAirflow2, newestKnown } from '../../facts/releases';
import { defaultPool, type Environment, type Pool } from '../../model/environment';
import { UsageError } from '../api';
import { Cell, Cells } from '../cache/cell';
import type { Choices } from './choices';
import { load } from './load';
import type { Sources } from './sources';

/** Which deployment governs a file, and what it comes to under each release that it may run. */
export class Environments {
  private readonly projectConfig = new Cell(() => this.readConfig());
  /** An edit elsewhere in the configuration leaves these equal, and so leaves their DAGs alone. */
  private readonly resolved = new Cells((key) => this.resolve(key), isDeepStrictEqual);
  private readonly withCodePools = new Cells((key) => this.addCodePools(key), isDeepStrictEqual);
  private readonly governing = new Cells((file) => this.keysOf(this.active(file)), isDeepStrictEqual);
  private readonly signs = new Cells((file) => signsIn(readText(this.sources.files, file) ?? ''), isDeepStrictEqual);
  private readonly usesSdk = new Cells((scope) =>
    this.pythonFiles(scope).some((file) => this.signs.get(file).importsSdk),
  );

  constructor(
    private readonly sources: Sources,
    private readonly choices: Choices,
  ) {}

  config(): ProjectConfig {
    return this.projectConfig.get();
  }

  /** The deployment that the user chose, where it applies; else the default for this file or for the project. */
  active(file?: string): Deployment {
    const config = this.config();
    const chosen = this.choices.get('environment');
    const isUnknown = chosen !== undefined && !config.deployments.some(({ name }) => name === chosen);
    if (isUnknown && !this.choices.get('toleratesUnknownEnvironment')) {
      const names = [...new Set(config.deployments.map(({ name }) => name))];
      const meant = nearMiss(chosen, names);
      const help = meant ? `Did you mean ${code(meant)}?` : `This project has ${series(names.map(code))}.`;
      throw new UsageError(`There is no environment ${code(chosen)}. ${help}`);
    }
    const available = deploymentsFor(config, file);
    const deployment = available.find(({ name }) => name === chosen) ?? available[0];
    if (!deployment) throw new Error('A project always has a deployment.');
    return deployment;
  }

  /** Newest first. With nothing to go by, both major versions are candidates. */
  versionsOf(deployment: Deployment): readonly [Version, ...Version[]] {
    const stated = this.choices.version() ?? deployment.version?.value;
    if (stated) return [stated];
    return this.usesSdk.get(deployment.scope) ? [newestKnown] : [newestKnown, lastOfAirflow2];
  }

  /** The deployment under each candidate release. */
  of(deployment: Deployment): Environment[] {
    return this.keysOf(deployment).map((key) => this.withCodePools.get(key));
  }

  /** For each candidate release: what the file's code sees, and the same with the pools that code creates. */
  governingFile(file: string): { readonly forCode: Environment; readonly whole: () => Environment }[] {
    return this.governing
      .get(file)
      .map((key) => ({ forCode: this.resolved.get(key), whole: () => this.withCodePools.get(key) }));
  }

  private readConfig(): ProjectConfig {
    const { files, host } = this.sources;
    return readProject({ root: host.root, files, paths: this.sources.paths(), grammars: host.grammars });
  }

  private keysOf(deployment: Deployment): string[] {
    return this.versionsOf(deployment).map((version) => JSON.stringify([deployment.name, deployment.scope, version]));
  }

  private resolve(key: string): Environment {
    const [name, scope, version] = JSON.parse(key) as [string, string, Version];
    const all = this.config().standings.map(({ deployment }) => deployment);
    // A key can outlive its deployment by a moment, while those who asked for it find out that it is gone.
    const deployment = all.find((each) => each.name === name && each.scope === scope) ?? this.active();
    return resolveEnvironment(deployment, { version, overrides: this.choices.overrides() });
  }

  private addCodePools(key: string): Environment {
    const [, scope] = JSON.parse(key) as [string, string];
    const environment = this.resolved.get(key);
    const created = this.pythonFiles(scope)
      .filter((file) => this.signs.get(file).mayCreatePool)
      .flatMap((file) => this.poolsCreatedBy(file, environment))
      .filter(({ name }) => !isStated(environment.pools.get(name)));
    if (created.length === 0) return environment;
    return {
      ...environment,
      pools: new Map([...environment.pools, ...created.map((pool) => [pool.name, pool] as const)]),
      poolList: environment.poolList === 'none' ? 'partial' : environment.poolList,
    };
  }

  private poolsCreatedBy(file: string, environment: Environment): readonly Pool[] {
    const { files, host } = this.sources;
    const asScript = { dagsFolder: dirname(file), importRoots: [dirname(file), host.root] };
    const location = locateDagFile({ file, root: host.root, files, environment }) ?? asScript;
    return load({ file, location, environment }, this.sources, this.choices).pools;
  }

  private pythonFiles(scope: string): string[] {
    return this.sources.paths().filter((path) => path.endsWith('.py') && isWithin(scope, path));
  }
}

function signsIn(text: string): { readonly importsSdk: boolean; readonly mayCreatePool: boolean } {
  return {
    // An indented import may be one arm of a `try` that serves both major versions.
    importsSdk: /^(from|import) +airflow\.sdk\b/m.test(text),
    mayCreatePool:
      text.includes('airflow') &&
      /\bPool\(|\bcreate_(or_update_)?pool\(/.test(text) &&
      !/^(def|class) +test/im.test(text),
  };
}

/** Configuration beats code, except for a `default_pool` that is only there by default. */
function isStated(pool: Pool | undefined): boolean {
  return pool !== undefined && (pool.nameAt !== undefined || pool.name !== defaultPool);
}

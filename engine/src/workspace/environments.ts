import { basename } from 'node:path/posix';
import { isDeepStrictEqual } from 'node:util';
import { getOrInsert } from '../base/collections';
import { isWithinFolder, readText } from '../base/files';
import { suggestSpelling } from '../base/spelling-suggestion';
import { code, formatList } from '../base/text';
import type { AirflowVersion } from '../base/version';
import {
  deploymentsForFile,
  readProjectConfig,
  resolveEnvironment,
  type Deployment,
  type ProjectConfig,
} from '../deployment';
import { lastAirflow2Release, newestKnownRelease } from '../facts/releases';
import type { DagLoadEnvironment, Environment } from '../model/environment';
import { UsageError } from './host';
import { type CacheCell, CacheCellMap } from './cache/cell';
import type { TrackedOptions } from './tracked-options';
import { CodeCreatedPoolFinder } from './code-created-pools';
import { trackedCodeEnvironment } from './tracked-code-environment';
import { reportInternalError } from './internal-errors';
import type { SourceFileStore } from './sources';

interface ProjectConfigWithErrors {
  readonly config: ProjectConfig;
  readonly internalErrors: ReadonlyMap<string, string>;
}

/** Finds the deployment that applies to a file, and resolves it to an environment for each candidate release. */
export class EnvironmentResolver {
  private readonly projectConfig: CacheCell<ProjectConfigWithErrors>;
  /** Compared by value, so a config edit that leaves an environment unchanged does not re-evaluate its DAGs. */
  private readonly resolved = new CacheCellMap((key) => this.resolve(key), isDeepStrictEqual);
  private readonly codeViews = new Map<string, DagLoadEnvironment>();
  private readonly withCodePools = new CacheCellMap((key) => this.addCodePools(key), isDeepStrictEqual);
  private readonly activeFor = new CacheCellMap((file) => this.choose(file));
  private readonly keysByFile = new CacheCellMap((file) => this.keysOf(this.active(file)), isDeepStrictEqual);
  private readonly importsSdk = new CacheCellMap((file) => this.findsSdkImport(file));
  private readonly usesSdk = new CacheCellMap((scope) =>
    this.pythonFiles(scope).some((file) => this.importsSdk.get(file)),
  );
  private readonly codePools: CodeCreatedPoolFinder;

  constructor(
    private readonly sources: SourceFileStore,
    private readonly userOptions: TrackedOptions,
  ) {
    this.projectConfig = sources.results.storedCells('configuration', () => this.readConfig()).cellFor('');
    this.codePools = new CodeCreatedPoolFinder(sources, userOptions);
    sources.results.addInput('environment', this.withCodePools, { isDerived: true });
    sources.results.addInput('environment keys', this.keysByFile, { isDerived: true });
  }

  config(): ProjectConfig {
    return this.projectConfig.get().config;
  }

  /** For each config file, a sentence on the internal error that dagcap hit while reading it. */
  internalErrors(): ReadonlyMap<string, string> {
    return this.projectConfig.get().internalErrors;
  }

  /** The deployment that the user chose, where it applies; else the default for this file or for the project. */
  active(file?: string): Deployment {
    return file === undefined ? this.choose() : this.activeFor.get(file);
  }

  private choose(file?: string): Deployment {
    const config = this.config();
    const chosen = this.userOptions.get('environment');
    const isUnknown = chosen !== undefined && !config.deployments.some(({ name }) => name === chosen);
    if (isUnknown && !this.userOptions.get('toleratesUnknownEnvironment')) {
      const names = [...new Set(config.deployments.map(({ name }) => name))];
      const meant = suggestSpelling(chosen, names);
      const help = meant ? `Did you mean ${code(meant)}?` : `This project has ${formatList(names.map(code))}.`;
      throw new UsageError(`There is no environment ${code(chosen)}. ${help}`);
    }
    const available = deploymentsForFile(config, file);
    const deployment = available.find(({ name }) => name === chosen) ?? available[0];
    if (!deployment) throw new Error('A project always has a deployment.');
    return deployment;
  }

  /** The candidate Airflow versions, newest first. If nothing indicates the version, both majors are candidates. */
  versionsOf(deployment: Deployment): readonly [AirflowVersion, ...AirflowVersion[]] {
    const stated = this.userOptions.version() ?? deployment.version?.value;
    if (stated) return [stated];
    return this.usesSdk.get(deployment.scope) ? [newestKnownRelease] : [newestKnownRelease, lastAirflow2Release];
  }

  /** The deployment's resolved environment under each candidate Airflow release. */
  forDeployment(deployment: Deployment): Environment[] {
    return this.keysOf(deployment).map((key) => this.withCodePools.get(key));
  }

  /** For each candidate release: the environment that DAG code can read, and the full one with code-created pools. */
  forFile(file: string): { readonly forCode: DagLoadEnvironment; readonly whole: () => Environment }[] {
    return this.keysByFile.get(file).map((key) => ({
      forCode: getOrInsert(this.codeViews, key, () =>
        trackedCodeEnvironment(() => this.resolved.get(key), key, this.sources.results),
      ),
      whole: () => this.withCodePools.get(key),
    }));
  }

  private readConfig(): ProjectConfigWithErrors {
    const { files, host } = this.sources;
    const { root, grammars } = host;
    const internalErrors = new Map<string, string>();
    const onReaderError = (file: string, error: unknown): void => {
      internalErrors.set(file, reportInternalError(`reading ${code(basename(file))}`, error, host));
    };
    const config = readProjectConfig({ root, files, paths: this.sources.paths(), grammars, onReaderError });
    return { config, internalErrors };
  }

  private keysOf(deployment: Deployment): string[] {
    return this.versionsOf(deployment).map((version) => JSON.stringify([deployment.name, deployment.scope, version]));
  }

  private resolve(key: string): Environment {
    const [name, scope, version] = JSON.parse(key) as [string, string, AirflowVersion];
    const all = this.config().standings.map(({ deployment }) => deployment);
    // A cached key may still be refreshed just after its deployment is deleted, so fall back to the active one.
    const deployment = all.find((each) => each.name === name && each.scope === scope) ?? this.active();
    return resolveEnvironment(deployment, { version, overrides: this.userOptions.overrides() });
  }

  private addCodePools(key: string): Environment {
    const [, scope] = JSON.parse(key) as [string, string];
    return this.codePools.addedTo(this.resolved.get(key), this.pythonFiles(scope));
  }

  /** Only a top-level `airflow.sdk` import implies Airflow 3; one inside a `try` may support both major versions. */
  private findsSdkImport(file: string): boolean {
    if (!/^(from|import) +airflow\.sdk\b/m.test(readText(this.sources.files, file) ?? '')) return false;
    const module = this.sources.module(file);
    if (module?.errors.length !== 0) return true;
    return module.body.some((node) => {
      const names =
        node.kind === 'Import' ? node.names.map(({ name }) => name) : node.kind === 'ImportFrom' ? [node.module] : [];
      return names.some((name) => /^airflow\.sdk\b/.test(name ?? ''));
    });
  }

  private pythonFiles(scope: string): string[] {
    return this.sources.paths().filter((path) => path.endsWith('.py') && isWithinFolder(scope, path));
  }
}

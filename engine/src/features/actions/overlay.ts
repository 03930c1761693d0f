import { stopIfCancelled } from '../../base/budget';
import { groupBy } from '../../base/collections';
import { overlayFileTexts, readText, type Files } from '../../base/files';
import { applyEdits, type Edit } from '../../base/span';
import type { AirflowVersion } from '../../base/version';
import type { Deployment, ProjectConfig } from '../../deployment';
import type { Environment } from '../../model/environment';
import type { AnalysisOptions } from '../api';
import type { AnalysedDagFile } from '../../workspace/answers/analysed-dags';
import { withoutDependencyTracking } from '../../workspace/cache/cell';
import { TrackedOptions } from '../../workspace/tracked-options';
import { DagFileIndex } from '../../workspace/dag-files';
import { EnvironmentResolver } from '../../workspace/environments';
import { SourceFileStore } from '../../workspace/sources';
import type { AnalysisWorkspace } from '../../workspace/workspace';

export interface OverlayChanges {
  readonly edits: readonly Edit[];
  /** The DAG files to analyse again. The rest keep their results. */
  readonly dagFiles: ReadonlySet<string>;
  readonly touchesConfiguration: boolean;
}

/**
 * A temporary workspace with some edits applied. It reuses the parent's results for whatever they leave unchanged,
 * without registering as a dependent, since the parent's cache would then keep every overlay in memory.
 */
export function createEditedWorkspace(
  parent: AnalysisWorkspace,
  { edits, dagFiles, touchesConfiguration }: OverlayChanges,
): AnalysisWorkspace {
  const { snapshot, host } = parent.sources;
  const byFile = [...groupBy(edits, ({ at }) => at.file)];
  const texts = new Map(byFile.map(([file, own]) => [file, applyEdits(readText(snapshot, file) ?? '', own)]));
  const userOptions = new TrackedOptions(parent.userOptions.peek());
  const sources = new SourceFileStore(
    { ...host, files: overlayFileTexts(untrackedFileView(parent.sources), texts) },
    userOptions,
    parent.sources,
  );
  const environments = touchesConfiguration
    ? new EnvironmentResolver(sources, userOptions)
    : new ResolverDelegatingToParent(parent.environments, sources, userOptions);
  const workspace = { userOptions, sources, environments };
  return { ...workspace, dagFiles: new OverlayDagFileIndex(parent.dagFiles, dagFiles, workspace) };
}

/** A temporary workspace with the same files but other options, such as another environment. */
export function workspaceWithOptions(parent: AnalysisWorkspace, options: AnalysisOptions): AnalysisWorkspace {
  const { host } = parent.sources;
  const userOptions = new TrackedOptions(options);
  const sources = new SourceFileStore(
    { ...host, files: untrackedFileView(parent.sources) },
    userOptions,
    parent.sources,
  );
  const environments = new ResolverWithParentConfig(parent.environments, sources, userOptions);
  return { userOptions, sources, environments, dagFiles: new DagFileIndex(sources, environments, userOptions) };
}

/** Checks for cancellation on each read, as re-reading the configuration has no step budget that would check it. */
function untrackedFileView({ snapshot: files, host }: SourceFileStore): Files {
  const interruptibly = <T>(read: () => T): T => {
    stopIfCancelled(host);
    return withoutDependencyTracking(read);
  };
  return {
    read: (path) => interruptibly(() => files.read(path)),
    list: (path) => interruptibly(() => files.list(path)),
    kindOf: (path) => withoutDependencyTracking(() => files.kindOf(path)),
    realPath: (path) => withoutDependencyTracking(() => files.realPath(path)),
  };
}

class ResolverWithParentConfig extends EnvironmentResolver {
  constructor(
    protected readonly parent: EnvironmentResolver,
    sources: SourceFileStore,
    userOptions: TrackedOptions,
  ) {
    super(sources, userOptions);
  }

  override config(): ProjectConfig {
    return withoutDependencyTracking(() => this.parent.config());
  }

  override internalErrors(): ReadonlyMap<string, string> {
    return withoutDependencyTracking(() => this.parent.internalErrors());
  }
}

class ResolverDelegatingToParent extends ResolverWithParentConfig {
  override versionsOf(deployment: Deployment): readonly [AirflowVersion, ...AirflowVersion[]] {
    return withoutDependencyTracking(() => this.parent.versionsOf(deployment));
  }

  override forDeployment(deployment: Deployment): Environment[] {
    return withoutDependencyTracking(() => this.parent.forDeployment(deployment));
  }

  override forFile(file: string): ReturnType<EnvironmentResolver['forFile']> {
    const environments = withoutDependencyTracking(() => this.parent.forFile(file).map(({ whole }) => whole()));
    return environments.map((environment) => ({ forCode: environment, whole: () => environment }));
  }
}

class OverlayDagFileIndex extends DagFileIndex {
  constructor(
    private readonly parent: DagFileIndex,
    private readonly filesToReanalyse: ReadonlySet<string>,
    { sources, environments, userOptions }: Omit<AnalysisWorkspace, 'dagFiles'>,
  ) {
    super(sources, environments, userOptions);
  }

  override list(paths?: readonly string[]): readonly string[] {
    return withoutDependencyTracking(() => this.parent.list(paths));
  }

  override analyse(file: string): AnalysedDagFile | undefined {
    return this.filesToReanalyse.has(file)
      ? super.analyse(file)
      : withoutDependencyTracking(() => this.parent.analyse(file));
  }
}

import {
  type ResolvedAction,
  code,
  catchInternalError,
  findProjectRoot,
  type ProjectHost,
  isWithinFolder,
  type DagCodeLens,
  type FileLocation,
  type AnalysisOptions,
  overlayFileTexts,
  type Project,
  type FindingReport,
  type TextEdit,
  untitledFolder,
  UsageError,
  type DagViewRequest,
  readText,
  type WorkspaceViewRequest,
} from '../../../engine/src/features';
import { filterByBaseline } from '../baseline';
import { limitHeapGrowth, withHeapGrowthAsAtStart, withRoomToSimulate } from '../heap';
import { relativePath, toNativePath } from '../paths';
import { clockOptions, ProjectRegistry, type ProjectScope } from '../projects';
import type {
  BackfillParams,
  DagViewParams,
  PlanParams,
  WorkspaceViewParams,
  ProjectOverview,
  RequestRefusal,
  EditorSettings,
  ProjectStatus,
  ViewRequests,
} from '../protocol';
import { enginePathToUri } from '../uris';
import { catchUsageErrorAsRefusal, buildProjectOverview, parseBackfillDays, parseViewDate } from '../views';
import { disabledFolderRefusal } from './forwarded-queries';
import { isWatchedByClient, type EditorSetup, type WorkerUpdate } from './messages';
import { PolledFiles } from './polled-files';

/** One sweep over every DAG file of the workspace. Any update starts a new one, which finds most work cached. */
interface WorkspacePass {
  readonly scopes: readonly ProjectScope[];
  readonly steps: readonly { readonly project: Project; readonly file: string }[];
  done: number;
}

interface VisibleReports {
  readonly reports: readonly FindingReport[];
  /** Errors that belong to no source line, such as a baseline that cannot be read. */
  readonly problems: readonly string[];
}

/** How long `advance` works before it reports progress. */
const workSliceMilliseconds = 100;

/** Files of installed libraries, which "Go to Definition" may open, belong to no project. */
const installedLibraryPattern = /\/(site|dist)-packages\//;

/** The editor's folders and unsaved buffers, and the engine's projects over them. */
export class EditorWorkspace {
  private setup: EditorSetup | undefined;
  private pass: WorkspacePass | undefined;
  /** Outlives an interruption, so that the change in a project that was finished is still reported. */
  private hasNewContention = false;
  private readonly lastSearches = new Map<string, { key: string; pass: WorkspacePass; value: unknown }>();
  private readonly buffers = new Map<string, string>();
  private readonly disk = new PolledFiles((file) => this.setup !== undefined && isWatchedByClient(this.setup, file));
  private readonly projects: ProjectRegistry;

  constructor(
    services: Pick<ProjectHost, 'grammars' | 'isCancelled' | 'pause' | 'resultStore'>,
    private readonly saveCompiledCode: () => void,
  ) {
    const linkTo = ({ file, line }: FileLocation): string => `${enginePathToUri(file)}#L${line}`;
    const host = { ...services, files: overlayFileTexts(this.disk, this.buffers), linkTo };
    this.projects = new ProjectRegistry(host, (root) => this.optionsFor(root));
  }

  apply(update: WorkerUpdate): void {
    this.pass = undefined;
    if (update.kind === 'setup') {
      this.setup = update.setup;
      this.projects.reconfigure();
      return;
    }
    if (update.kind === 'buffer' && update.text === undefined) this.buffers.delete(update.file);
    else if (update.kind === 'buffer') this.buffers.set(update.file, update.text ?? '');
    if (update.kind === 'buffer') this.projects.reconfigure();
    for (const project of this.projects.all) project.invalidate(update.kind === 'disk' ? update.paths : [update.file]);
  }

  /** Changes on disk that the client does not report. */
  poll(): readonly string[] {
    return this.disk.changes();
  }

  advance(): { readonly done: number; readonly total: number } {
    const pass = this.currentPass();
    limitHeapGrowth();
    const deadline = performance.now() + workSliceMilliseconds;
    for (let step = pass.steps[pass.done]; step && performance.now() < deadline; step = pass.steps[++pass.done]) {
      step.project.prepare(step.file);
    }
    return { done: pass.done, total: pass.steps.length };
  }

  check(): VisibleReports {
    const parts = this.currentPass().scopes.map(({ project, paths, owns }) =>
      catchInternalError(
        `checking ${toNativePath(project.root)}`,
        () =>
          this.shown(
            project.check(paths).filter(({ at }) => owns(at.file)),
            project,
          ),
        (problem) => ({ reports: [], problems: [problem] }),
      ),
    );
    return { reports: parts.flatMap(({ reports }) => reports), problems: parts.flatMap(({ problems }) => problems) };
  }

  /** Returns whether a lens or a view would now read differently. */
  refreshContention(): boolean {
    for (const { project } of this.currentPass().scopes) if (project.refreshContention()) this.hasNewContention = true;
    const { hasNewContention } = this;
    this.hasNewContention = false;
    return hasNewContention;
  }

  saveResults(): void {
    const projects = this.projects.all.filter(({ root }) => this.settingsOf(root)?.cache);
    for (const project of projects) project.saveResults();
    if (projects.length > 0) withHeapGrowthAsAtStart(this.saveCompiledCode);
  }

  checkAlone(file: string): readonly FindingReport[] {
    const project = this.projectOf(file);
    return project ? this.shown(project.checkAlone(file), project).reports : [];
  }

  status(file: string): ProjectStatus | null {
    const project = this.projectOf(file);
    if (!project) return null;
    const { active, available } = project.environments(file);
    const chosen = this.settingsOf(project.root)?.environment;
    const isMissing = chosen && !available.some(({ name }) => name === chosen);
    return {
      root: toNativePath(project.root),
      active,
      available: available.map(({ name, sources }) => ({
        name,
        sources: sources.map((source) => relativePath(project.root, source)),
      })),
      problem: isMissing ? `There is no environment ${code(chosen)} here.` : this.shown([], project).problems[0],
    };
  }

  lenses(file: string): readonly DagCodeLens[] {
    return this.settingsOf(file)?.codeLens ? (this.projectOf(file)?.lenses(file) ?? []) : [];
  }

  fixAll(file: string): readonly TextEdit[] {
    return this.projectOf(file)?.fixAll([file], 'safe').edits ?? [];
  }

  overview(): readonly ProjectOverview[] {
    return this.currentPass()
      .scopes.map(buildProjectOverview)
      .filter(({ dags, files }) => dags.length + files.length > 0);
  }

  day(params: WorkspaceViewParams): ViewRequests['day']['result'] {
    return this.aboutProject(params, (project, request) => project.dayView(request));
  }

  week(params: WorkspaceViewParams): ViewRequests['week']['result'] {
    return this.remember(['week', params], () =>
      this.aboutProject(params, (project, request) => project.weekView(request)),
    );
  }

  plan({ maxWait, mode, ...params }: PlanParams): ViewRequests['plan']['result'] {
    return this.remember(['plan', params, maxWait, mode], () =>
      this.aboutProject(params, (project, request) => project.planDeployment({ ...request, maxWait, mode })),
    );
  }

  backfill({ file, from, to, dagId, duration, maxWait }: BackfillParams): ViewRequests['backfill']['result'] {
    return this.aboutProject({ root: this.projectOf(file)?.root ?? '', duration }, (project, request) =>
      project.planBackfill({ ...request, ...parseBackfillDays(from, to), dagId, maxWait }),
    );
  }

  applyWorkspaceValues(params: WorkspaceViewParams): ResolvedAction | RequestRefusal {
    return this.aboutProject(params, (project, request) => project.applyWorkspaceValues(request));
  }

  /** As the editor has them, with the names that mark a value in them as secret. A missing file is empty. */
  readFiles(files: readonly string[]): {
    readonly texts: readonly string[];
    readonly sensitiveNames: readonly string[];
  } {
    return {
      texts: files.map((file) => readText(this.projects.files, file) ?? ''),
      sensitiveNames: this.projects.all.flatMap((project) => project.extraSensitiveNames()),
    };
  }

  dagView(params: DagViewParams): ViewRequests['dagView']['result'] {
    return catchUsageErrorAsRefusal(() => this.aboutDag(params, (project, request) => project.dagView(request)));
  }

  applySliderValues(params: DagViewParams): ResolvedAction | RequestRefusal {
    return catchUsageErrorAsRefusal(() =>
      this.aboutDag(params, (project, request) => project.applySliderValues(request)),
    );
  }

  /** The page asks again after each stage of an analysis, and a search is too slow to repeat for the same files. */
  private remember<T>(question: readonly [kind: string, ...unknown[]], answer: () => T): T {
    const [[kind], key, pass] = [question, JSON.stringify(question), this.currentPass()];
    const last = this.lastSearches.get(kind);
    if (last?.key === key && last.pass === pass) return last.value as T;
    const value = answer();
    this.lastSearches.set(kind, { key, pass, value });
    return value;
  }

  private aboutProject<T>(
    { root, date, ...request }: WorkspaceViewParams,
    answer: (project: Project, request: WorkspaceViewRequest) => T,
  ): T | RequestRefusal {
    const scope = this.currentPass().scopes.find(({ project }) => project.root === root);
    if (!scope) return disabledFolderRefusal;
    return catchUsageErrorAsRefusal(() =>
      withRoomToSimulate(() =>
        answer(scope.project, {
          ...request,
          paths: scope.paths,
          date: date === undefined ? date : parseViewDate(date),
        }),
      ),
    );
  }

  /** If the file has just one DAG, that one is used whatever its id, so the view survives while the id is edited. */
  private aboutDag<T>(
    { file, ...request }: DagViewParams,
    answer: (project: Project, request: DagViewRequest) => T,
  ): T | RequestRefusal {
    const project = this.projectOf(file);
    if (!project) return disabledFolderRefusal;
    const [only, another] = project.overview([file]).dags;
    return answer(project, { ...request, paths: [file], dagId: only && !another ? only.id : request.dagId });
  }

  private currentPass(): WorkspacePass {
    if (this.pass) return this.pass;
    // Refreshes the `now` option, so that counts of catch-up runs follow the clock.
    this.projects.reconfigure();
    const folders = (this.setup?.folders ?? []).map(({ path }) => path);
    const loneFiles = [...this.buffers.keys()].filter((file) => !this.folderOf(file));
    const entries = [...folders, ...loneFiles].filter((entry) => this.projectOf(entry));
    const untitled = [...this.buffers.keys()].filter((file) => isWithinFolder(untitledFolder, file));
    const scopes = this.projects.scopes(entries).map((scope) => {
      return {
        ...scope,
        paths: [...scope.paths, ...untitled.filter((file) => this.projectOf(file) === scope.project)],
      };
    });
    const inUse = [...entries, ...this.buffers.keys()].flatMap((file) => this.projectOf(file) ?? []);
    this.projects.closeAllBut(new Set([...inUse, ...scopes.map(({ project }) => project)]));
    const steps = scopes.flatMap(({ project, dagFiles }) => dagFiles.map((file) => ({ project, file })));
    this.pass = { scopes, steps, done: 0 };
    return this.pass;
  }

  /** Without what the baseline accepts, and without closed files where the user wants only open ones. */
  private shown(reports: readonly FindingReport[], { root }: Project): VisibleReports {
    const isWanted = ({ at }: FindingReport): boolean =>
      this.buffers.has(at.file) || this.settingsOf(root)?.diagnosticMode === 'workspace';
    try {
      return { reports: filterByBaseline(reports, root, this.projects.files).fresh.filter(isWanted), problems: [] };
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return { reports: reports.filter(isWanted), problems: [error.message] };
    }
  }

  projectOf(file: string): Project | undefined {
    if (!this.settingsOf(file)?.enable || installedLibraryPattern.test(file)) return undefined;
    return this.projects.projectContaining(file, (this.folderOf(file) ?? this.folderBeside(file))?.path ?? file);
  }

  private folderOf(file: string): EditorSetup['folders'][number] | undefined {
    if (isWithinFolder(untitledFolder, file)) return this.setup?.folders.find(({ settings }) => settings.enable);
    const holders = this.setup?.folders.filter(({ path }) => isWithinFolder(path, file));
    return holders?.sort((a, b) => b.path.length - a.path.length)[0];
  }

  /** A workspace folder, such as `dags/`, whose project root lies above it and contains `file`. */
  private folderBeside(file: string): EditorSetup['folders'][number] | undefined {
    return this.setup?.folders.find(({ path }) => isWithinFolder(findProjectRoot(this.projects.files, path), file));
  }

  private settingsOf(file: string): EditorSettings | undefined {
    return (this.folderOf(file) ?? this.folderBeside(file) ?? this.setup)?.settings;
  }

  private optionsFor(root: string): AnalysisOptions {
    const settings = this.settingsOf(root);
    const minute = 60_000;
    return {
      ...clockOptions(Math.floor(Date.now() / minute) * minute),
      ignoresStoredResults: !settings?.cache,
      environment: settings?.environment || undefined,
      toleratesUnknownEnvironment: true,
      severities: settings?.diagnosticSeverityOverrides,
      openFiles: [...this.buffers.keys()],
      allowsOutsideRoots: this.setup?.isTrusted,
    };
  }
}

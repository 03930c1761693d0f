import { relative } from 'node:path/posix';
import { isDeepStrictEqual } from 'node:util';
import { stopIfCancelled } from '../../base/budget';
import { uniqueBy } from '../../base/collections';
import { code } from '../../base/text';
import { effectiveValuesPerProcess, type Deployment } from '../../deployment';
import type { EditIntent } from '../../fixes';
import type { Environment } from '../../model/environment';
import type { Finding } from '../../model/finding';
import type { AnalysisOptions } from '../api';
import { FindingCollector } from '../findings/finding-collector';
import type { AnalysisWorkspace } from '../../workspace/workspace';
import {
  findChangedDagsAndTasks,
  hasNewImportError,
  pairWorldsAcrossEdit,
  isSchedulingUnchanged,
  findExtraFinding,
} from './before-and-after';
import { TextualImportIndex } from './textual-import-index';
import { workspaceWithOptions, type OverlayChanges } from './overlay';

/** A workspace and its findings, for one choice of environment and Airflow release. */
interface WorkspaceWithFindings {
  readonly workspace: AnalysisWorkspace;
  readonly findings: FindingCollector;
}

type WorkspaceBeforeAndAfter = readonly [before: WorkspaceWithFindings, after: WorkspaceWithFindings];

/** Proves that some edits change nothing in any environment, under any release that the project names. */
export class SafeFixProver {
  private otherStates: readonly WorkspaceWithFindings[] | undefined;
  private importers: TextualImportIndex | undefined;

  constructor(
    private readonly workspace: AnalysisWorkspace,
    private readonly findings: FindingCollector,
  ) {}

  /** A sentence on the first behaviour that would change, if any. `after` is the project with `changes` applied. */
  findBehaviourChange(changes: OverlayChanges, intent: EditIntent, after: WorkspaceWithFindings): string | undefined {
    const { touchesConfiguration, dagFiles } = changes;
    const edited = after.workspace;
    const own = [{ workspace: this.workspace, findings: this.findings }, after] as const;
    if (!isDeepStrictEqual(environmentNames(this.workspace), environmentNames(edited)))
      return 'The edit would change which environments the project has.';
    const danger =
      describeDagBehaviourChange(own, dagFiles, intent) ??
      (touchesConfiguration
        ? describeConfigBehaviourChange(own, this.workspace.environments.config().deployments)
        : undefined);
    if (danger !== undefined) return danger;

    this.otherStates ??= this.optionsForEveryEnvironment().map((options) =>
      withFindingCollector(workspaceWithOptions(this.workspace, options)),
    );
    if (this.otherStates.length === 0) return undefined;
    this.importers ??= new TextualImportIndex(this.workspace.sources);
    const pythonFiles = changes.edits.map(({ at }) => at.file).filter((file) => file.endsWith('.py'));
    const reached = [...new Set([...dagFiles, ...this.importers.transitiveImportersOf(pythonFiles)])];
    for (const before of this.otherStates) {
      const { environments, userOptions } = before.workspace;
      const states = [before, withFindingCollector(workspaceWithOptions(edited, userOptions.peek()))] as const;
      const deployments = environments
        .config()
        .deployments.filter(({ name }) => name === userOptions.peek().environment);
      const files = reached.filter(
        (file) => deployments.includes(environments.active(file)) && !this.isAlreadyProvedFor(before.workspace, file),
      );
      const found =
        (touchesConfiguration ? describeConfigBehaviourChange(states, deployments) : undefined) ??
        describeDagBehaviourChange(states, files, intent);
      if (found !== undefined) return found;
    }
    return undefined;
  }

  /** Options for each environment under each Airflow release that a project file, or the user, names for it. */
  private optionsForEveryEnvironment(): AnalysisOptions[] {
    const options = this.workspace.userOptions.peek();
    const chosen = this.workspace.userOptions.version();
    const userOptions = this.workspace.environments.config().deployments.flatMap(({ name, version }) => {
      const named = version ? [version, ...version.others].map(({ value }) => value) : [];
      const releases = [...named, ...(chosen || !version ? [chosen] : [])];
      return releases.map((airflowVersion) => ({ ...options, environment: name, airflowVersion, overrides: [] }));
    });
    const distinct = uniqueBy(userOptions, ({ environment, airflowVersion }) => `${environment} ${airflowVersion}`);
    // A single environment and release was already proved by the caller, unless what-if overrides were in effect.
    return distinct.length === 1 && !options.overrides?.length ? [] : distinct;
  }

  /** Whether the user's current options give the file the same environment and releases, so it is already proved. */
  private isAlreadyProvedFor(other: AnalysisWorkspace, file: string): boolean {
    const [own, theirs] = [this.workspace, other].map(({ environments, userOptions }) => {
      const deployment = environments.active(file);
      return [deployment.name, environments.versionsOf(deployment), userOptions.overrides()];
    });
    return isDeepStrictEqual(own, theirs);
  }
}

function withFindingCollector(workspace: AnalysisWorkspace): WorkspaceWithFindings {
  return { workspace, findings: new FindingCollector(workspace) };
}

function environmentNames({ environments }: AnalysisWorkspace): string[] {
  return environments.config().deployments.map(({ name }) => name);
}

function describeDagBehaviourChange(
  [before, after]: WorkspaceBeforeAndAfter,
  files: Iterable<string>,
  intent: EditIntent,
): string | undefined {
  const { host } = before.workspace.sources;
  for (const file of files) {
    stopIfCancelled(host);
    const analysed = before.workspace.dagFiles.analyse(file);
    const environment = analysed?.analyses[0]?.environment;
    if (!analysed || !environment) continue;
    const name = code(relative(host.root, file));
    const pairs = pairWorldsAcrossEdit(analysed, after.workspace.dagFiles.analyse(file));
    if (!pairs) return `${name} would be read differently ${inEnvironmentPhrase(environment)}.`;
    for (const pair of pairs) {
      const where = inEnvironmentPhrase(pair[0].environment);
      if (hasNewImportError(pair)) return `${name} would fail to import ${where}.`;
      if (hasNewImportError([pair[1], pair[0]]))
        return `${name} fails to import ${where}, and the fix could start its DAGs there. Fix it with that environment selected.`;
      if (!findChangedDagsAndTasks(pair, intent) || !isSchedulingUnchanged(pair))
        return `The DAGs of ${name} would change ${where}.`;
    }
    const danger = describeNewFinding(before.findings.ofDagFile(file), after.findings.ofDagFile(file), environment);
    if (danger !== undefined) return danger;
  }
  return undefined;
}

/** Compares settings only: if they and a DAG file's text are unchanged, the DAGs that it builds are unchanged too. */
function describeConfigBehaviourChange(
  [before, after]: WorkspaceBeforeAndAfter,
  deployments: readonly Deployment[],
): string | undefined {
  const [old, fresh] = [before.workspace.environments, after.workspace.environments];
  for (const deployment of deployments) {
    const edited = fresh.config().deployments[old.config().deployments.indexOf(deployment)] ?? deployment;
    for (const [index, environment] of old.forDeployment(deployment).entries()) {
      const { version } = environment;
      const name = firstChangedSettingName(
        effectiveValuesPerProcess(deployment, version),
        effectiveValuesPerProcess(edited, version),
      );
      if (name !== undefined) return `The value of ${code(name)} would change ${inEnvironmentPhrase(environment)}.`;
      if (serialiseEnvironmentValues(environment) !== serialiseEnvironmentValues(fresh.forDeployment(edited)[index]))
        return `The limits or the folders would change ${inEnvironmentPhrase(environment)}.`;
    }
  }
  const [environment] = old.forDeployment(old.active());
  return environment && describeNewFinding(before.findings.ofSettings(), after.findings.ofSettings(), environment);
}

function firstChangedSettingName(
  before: readonly ReadonlyMap<string, string>[],
  after: readonly ReadonlyMap<string, string>[],
): string | undefined {
  const names = new Set([...before, ...after].flatMap((values) => [...values.keys()]));
  const valuesOf = (processes: typeof before, name: string): unknown => processes.map((values) => values.get(name));
  return [...names].find((name) => !isDeepStrictEqual(valuesOf(before, name), valuesOf(after, name)));
}

/** The fields that say where or how a value is written, which is all that a safe edit may change. */
const provenanceFieldNames = new Set(['via', 'shadows', 'gap', 'because', 'written', 'problems', 'homes', 'env']);

/** A place in a file, such as `at` or `versionAt`, moves with any edit above it. */
const spanFieldName = /^at$|At$/;

function serialiseEnvironmentValues(environment: Environment | undefined): string {
  return JSON.stringify([environment], (key, field: unknown) => {
    if (provenanceFieldNames.has(key) || spanFieldName.test(key)) return undefined;
    return field instanceof Map ? [...field] : field;
  });
}

function describeNewFinding(
  before: readonly Finding[],
  after: readonly Finding[],
  environment: Environment,
): string | undefined {
  const finding = findExtraFinding(after, before);
  return finding && `There would be a new finding of ${code(finding.rule)} ${inEnvironmentPhrase(environment)}.`;
}

function inEnvironmentPhrase({ name, version, sources }: Environment): string {
  return sources.length > 0 ? `in environment ${code(name)} (Airflow ${version})` : `under Airflow ${version}`;
}

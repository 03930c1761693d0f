import { stopIfCancelled } from '../../base/budget';
import { suggestSpelling } from '../../base/spelling-suggestion';
import { code } from '../../base/text';
import { configuredRuleSeverities } from '../../deployment';
import { hasBehaviour } from '../../facts/behaviour';
import type { Finding } from '../../model/finding';
import {
  runEnvironmentRules,
  runWorldRules,
  ruleCatalogue,
  type RuleGuard,
  syntaxError,
  syntaxErrorMessage,
} from '../../rules';
import { CacheCell, CacheCellMap } from '../../workspace/cache/cell';
import { internalErrorFinding } from '../../workspace/internal-errors';
import type { AnalysisWorkspace } from '../../workspace/workspace';
import { intersectFindings } from './intersect-findings';
import { CrossDagChecks } from './cross-dag-checks';
import { runRulesCatchingErrors } from './rule-failures';
import { findMissingDagFolders, findUnlistableDagFolders } from './unread-folders';

/** Runs the rules and keeps the findings that hold in every world. Suppressions and user severities apply later. */
export class FindingCollector {
  private readonly byFile = new CacheCellMap((file) =>
    runRulesCatchingErrors(this.workspace.sources.host, file, (guard) => this.checkFile(file, guard)),
  );
  private readonly settings = new CacheCell(() => [
    ...this.checkDeployments(),
    ...this.checkProjectFile(),
    ...Array.from(this.workspace.environments.internalErrors(), ([file, reason]) => internalErrorFinding(file, reason)),
  ]);
  private readonly configuration = new CacheCell(() => [
    ...this.ofSettings(),
    ...problemsToErrorFindings('invalid-setting', findMissingDagFolders(this.workspace)),
    ...problemsToErrorFindings('unread-file', findUnlistableDagFolders(this.workspace)),
  ]);

  /** Remedies refer to the DAGs and tasks of this process, so they are not stored. */
  private readonly byFileWithoutRemedies: CacheCellMap<readonly Finding[]>;

  readonly acrossDags: CrossDagChecks;

  constructor(private readonly workspace: AnalysisWorkspace) {
    this.acrossDags = new CrossDagChecks(workspace);
    this.byFileWithoutRemedies = workspace.sources.results.storedCells('findings', (file) =>
      this.ofDagFile(file).map((finding) => ({ ...finding, remedies: [], joinedKeys: undefined })),
    );
  }

  /** The findings from evaluating this DAG file, including those located in the files that it imports. */
  ofDagFile(file: string): readonly Finding[] {
    return this.byFile.get(file);
  }

  /** Enough to report them. These may come from an earlier run. */
  ofDagFileWithoutRemedies(file: string): readonly Finding[] {
    return this.byFileWithoutRemedies.get(file);
  }

  /** The syntax error of an open file whose other findings still come from its last text that parsed. */
  ofUnparsedBuffer(file: string): readonly Finding[] {
    const { sources, dagFiles, environments } = this.workspace;
    const error = sources.bufferSyntaxError(file);
    if (error?.kind !== 'syntax') return [];
    const isLoaded = dagFiles.isDagFile(file) || dagFiles.lastAnalysed().some(({ modules }) => modules.has(file));
    const [version] = environments.versionsOf(environments.active(file));
    if (!isLoaded || (error.mayBePython2 && hasBehaviour('runsOnPython2', version))) return [];
    return problemsToErrorFindings(syntaxError.id, [{ at: error.at, message: syntaxErrorMessage(error.message) }]);
  }

  /** The part of `ofConfiguration` that needs no search of the DAG folders. */
  ofSettings(): readonly Finding[] {
    return this.settings.get();
  }

  ofConfiguration(): readonly Finding[] {
    return this.configuration.get();
  }

  /** Call once every DAG file has been checked. */
  forgetUnused(): void {
    this.byFileWithoutRemedies.forgetUnused();
    this.byFile.forgetUnused();
  }

  private checkFile(file: string, guard: RuleGuard): readonly Finding[] {
    const now = (): number => this.workspace.userOptions.checkedAt();
    const { analyses = [], internalErrors = [] } = this.workspace.dagFiles.analyse(file) ?? {};
    if (internalErrors.length > 0) return internalErrors.map((reason) => internalErrorFinding(file, reason));
    const findings = intersectFindings(
      analyses.map((analysis) => {
        stopIfCancelled(this.workspace.sources.host);
        const ids = new Set(analysis.dags.map(({ dag }) => dag.id));
        return {
          findings: runWorldRules({ ...analysis, now }, guard),
          canVeto: ({ dags }) => dags.length === 0 || dags.some((id) => ids.has(id)),
        };
      }),
    );
    // An unreadable file must fail the check, unlike a file that merely has code that dagcap cannot evaluate.
    const isUnopened = this.workspace.sources.snapshot.read(file).kind === 'unreadable';
    return isUnopened ? findings.map((finding) => ({ ...finding, severity: 'error' })) : findings;
  }

  /** Checks every environment unless one is chosen, as a production mistake matters while a local one is active. */
  private checkDeployments(): readonly Finding[] {
    const { environments, userOptions, sources } = this.workspace;
    const deployments =
      userOptions.get('environment') === undefined ? environments.config().deployments : [environments.active()];
    const file = deployments[0]?.sources[0] ?? sources.host.root;
    return runRulesCatchingErrors(sources.host, file, (guard) =>
      intersectFindings(
        deployments.flatMap((deployment) =>
          environments.forDeployment(deployment).map((environment) => ({
            findings: runEnvironmentRules(environment, guard),
            // A leftover deployment (config files that nothing uses) never vetoes a finding such as `unmounted-config`.
            // A pulled server vetoes only findings in its own file, not in those of the deployment it is based on.
            canVeto: ({ at }) =>
              deployment.kind === 'server'
                ? at.file === environment.sources[0]
                : deployment.kind !== 'leftover' && environment.sources.includes(at.file),
          })),
        ),
      ),
    );
  }

  private checkProjectFile(): Finding[] {
    const { deployments, problems } = this.workspace.environments.config();
    const ids = ruleCatalogue.map(({ id }) => id);
    const strangers = deployments
      .flatMap((deployment) => [...configuredRuleSeverities(deployment)])
      .filter(([name]) => !ids.includes(name));
    return problemsToErrorFindings('invalid-setting', [
      ...problems,
      ...strangers.map(([name, { at }]) => ({ at, message: unknownRuleMessage(name) })),
    ]);
  }
}

function problemsToErrorFindings(
  rule: string,
  problems: readonly Pick<Finding, 'at' | 'message' | 'subject'>[],
): Finding[] {
  const bare = { related: [], frames: [], dags: [], remedies: [] };
  return problems.map(({ at, message, subject }) => ({ rule, severity: 'error', message, at, subject, ...bare }));
}

export function unknownRuleMessage(name: string): string {
  const meant = suggestSpelling(
    name,
    ruleCatalogue.map(({ id }) => id),
  );
  return `There is no rule ${code(name)}.${meant ? ` Did you mean ${code(meant)}?` : ''}`;
}

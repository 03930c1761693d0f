import { nearMiss } from '../../base/near-miss';
import { code } from '../../base/text';
import { rulesOf } from '../../deployment';
import type { Finding } from '../../model/finding';
import { checkEnvironment, checkWorld, ruleCatalogue } from '../../rules';
import { Cell, Cells } from '../cache/cell';
import { orFailure } from '../workspace/failure';
import type { Workspace } from '../workspace/workspace';
import { agreed } from './agreement';
import { Crossing } from './crossing';

/** Runs the rules. What comes out is certain, but not yet suppressed, re-graded or merged. */
export class Findings {
  private readonly byFile = new Cells((file) => orFailure('checking this file', file, () => this.checkFile(file)));
  private readonly configuration = new Cell(() => [...this.checkDeployments(), ...this.checkProjectFile()]);

  readonly acrossDags: Crossing;

  constructor(private readonly workspace: Workspace) {
    this.acrossDags = new Crossing(workspace);
  }

  /** What loading this file shows, wherever the values are written. */
  ofDagFile(file: string): readonly Finding[] {
    return this.byFile.get(file);
  }

  ofConfiguration(): readonly Finding[] {
    return this.configuration.get();
  }

  /** Call once every DAG file has been checked. */
  forgetUnused(): void {
    this.byFile.forgetUnused();
  }

  private checkFile(file: string): readonly Finding[] {
    const now = (): number => this.workspace.choices.get('now');
    const readings = this.workspace.dagFiles.analyse(file)?.readings ?? [];
    return agreed(
      readings.map((reading) => {
        const ids = new Set(reading.dags.map(({ dag }) => dag.id));
        return {
          findings: checkWorld({ ...reading, now }),
          isAbout: ({ dags }) => dags.length === 0 || dags.some((id) => ids.has(id)),
        };
      }),
    );
  }

  /** Every environment's files are checked, since a slip in production's matters while a laptop is selected. */
  private checkDeployments(): readonly Finding[] {
    const { environments, choices } = this.workspace;
    const deployments =
      choices.get('environment') === undefined ? environments.config().deployments : [environments.active()];
    return agreed(
      deployments.flatMap((deployment) =>
        environments.of(deployment).map((environment) => ({
          findings: checkEnvironment(environment),
          // Files that no deployment takes up cannot speak against the finding that none does.
          // Nor can a server speak for the files of its base.
          isAbout: ({ at }) =>
            deployment.kind === 'server'
              ? at.file === environment.sources[0]
              : deployment.kind !== 'leftover' && environment.sources.includes(at.file),
        })),
      ),
    );
  }

  private checkProjectFile(): Finding[] {
    const { deployments, problems } = this.workspace.environments.config();
    const ids = ruleCatalogue.map(({ id }) => id);
    const strangers = deployments
      .flatMap((deployment) => [...rulesOf(deployment)])
      .filter(([name]) => !ids.includes(name));
    return [...problems, ...strangers.map(([name, { at }]) => ({ at, message: noSuchRule(name) }))].map(
      ({ at, message }) => ({
        rule: 'invalid-setting',
        severity: 'error',
        message,
        at,
        related: [],
        frames: [],
        dags: [],
        remedies: [],
      }),
    );
  }
}

export function noSuchRule(name: string): string {
  const meant = nearMiss(
    name,
    ruleCatalogue.map(({ id }) => id),
  );
  return `There is no rule ${code(name)}.${meant ? ` Did you mean ${code(meant)}?` : ''}`;
}

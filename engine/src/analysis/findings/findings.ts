import { groupBy } from '../../base/collections';
import { nearMiss } from '../../base/near-miss';
import { startOfFile } from '../../base/span';
import { code } from '../../base/text';
import { rulesOf, type Deployment } from '../../deployment';
import type { Finding } from '../../model/finding';
import { checkEnvironment, checkProject, checkWorld, ruleCatalogue } from '../../rules';
import { conditionsOfExistence, gapsBetween } from '../answers/differences';
import { dagsOf, type AnalysedFile } from '../answers/readings';
import { Cell, Cells } from '../cache/cell';
import { contained } from '../workspace/failure';
import type { Workspace } from '../workspace/workspace';
import { agreed } from './agreement';

/** Runs the rules. What comes out is certain, but not yet suppressed, re-graded or merged. */
export class Findings {
  private readonly byFile = new Cells((file) => orFailure('checking this file', file, () => this.checkFile(file)));
  private readonly configuration = new Cell(() => [...this.checkDeployments(), ...this.checkProjectFile()]);
  private readonly crossing = new Cell(() => this.checkTogether());

  constructor(private readonly workspace: Workspace) {}

  /** What loading this file shows, wherever the values are written. */
  ofDagFile(file: string): readonly Finding[] {
    return this.byFile.get(file);
  }

  ofConfiguration(): readonly Finding[] {
    return this.configuration.get();
  }

  /** These need every DAG file. */
  acrossDags(): readonly Finding[] {
    return this.crossing.get();
  }

  /** The same if they have been asked for before, so that nobody waits for a first pass over the project. */
  acrossDagsIfBegun(): readonly Finding[] {
    return this.crossing.peek() ? this.acrossDags() : [];
  }

  /** Call once every DAG file has been checked. */
  forgetUnused(): void {
    this.byFile.forgetUnused();
  }

  private checkFile(file: string): readonly Finding[] {
    const now = this.workspace.choices.get('now');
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

  private checkTogether(): Finding[] {
    const { dagFiles, environments } = this.workspace;
    const governed = groupBy(dagFiles.all(), ({ file }) => environments.active(file));
    return [...governed].flatMap(([deployment, files]) => orFailure('comparing the DAGs of this deployment', files[0].file, () => this.checkDeployed(deployment, files)));
  }

  private checkDeployed(deployment: Deployment, files: readonly AnalysedFile[]): readonly Finding[] {
    const dags = files.flatMap(dagsOf);
    const isShapeOpen = (gap: { readonly affects: string }): boolean => gap.affects !== 'schedule';
    const certain = dags.filter(
      (dag) => !gapsBetween(dag.variants).some(isShapeOpen) && conditionsOfExistence(dag).length === 0,
    );
    const isComplete =
      certain.length === dags.length &&
      files.every(({ readings }) => readings.every(({ world }) => world.gaps.length === 0));
    return agreed(
      this.workspace.environments.of(deployment).map((environment) => {
        const deployed = certain.map(
          ({ variants }) =>
            (variants.find(({ reading }) => reading.environment === environment) ?? variants[0]).deployed,
        );
        return { findings: checkProject({ dags: deployed, environment, isComplete }, this.workspace.sources.host.isCancelled), isAbout: () => true };
      }),
    );
  }
}

function orFailure(doing: string, file: string, check: () => readonly Finding[]): readonly Finding[] {
  return contained(doing, check, (message) => [
    { rule: 'unread-file', severity: 'info', message, at: startOfFile(file), related: [], frames: [], dags: [], remedies: [] },
  ]);
}

export function noSuchRule(name: string): string {
  const meant = nearMiss(
    name,
    ruleCatalogue.map(({ id }) => id),
  );
  return `There is no rule ${code(name)}.${meant ? ` Did you mean ${code(meant)}?` : ''}`;
}

// Finds the DAGs that a question is about, and refuses a question that could only get a misleading answer.
import { nearMiss } from '../base/near-miss';
import { code, series } from '../base/text';
import { strayOverride } from '../deployment';
import type { Dag } from '../model/dag';
import { headOfDag } from './answers/places';
import { dagsOf, type AnalysedDag } from './answers/readings';
import { UsageError, type DagRequest } from './api';
import { plainVoice } from './wording/voice';
import type { Workspace } from './workspace/workspace';

/** An answer that left out part of what the user stated would look right and be wrong. */
export function refuseFaultyOptions(workspace: Workspace): void {
  const { environments, sources } = workspace;
  const [problem] = environments.config().problems;
  if (problem) throw new UsageError(`${plainVoice(sources)(problem.at)}: ${problem.message}`);
  refuseStrayOverride(workspace);
}

export function refuseStrayOverride({ choices, dagFiles }: Workspace): void {
  const everyDag = (): Dag[] => dagFiles.all().flatMap(({ readings }) => readings.flatMap(({ world }) => world.dags));
  const stray = strayOverride(choices.overrides(), everyDag);
  if (stray) throw new UsageError(`${code(stray.name)} names no DAG or task of this project.`);
}

export function dagsBelow({ dagFiles }: Workspace, paths: readonly string[] | undefined): AnalysedDag[] {
  return dagFiles
    .list(paths)
    .flatMap((file) => dagFiles.analyse(file) ?? [])
    .flatMap(dagsOf);
}

export function dagsNamed(id: string, dags: readonly AnalysedDag[]): [AnalysedDag, ...AnalysedDag[]] {
  const idOf = ({ variants }: AnalysedDag): string => variants[0].deployed.dag.id;
  const [first, ...others] = dags.filter((dag) => idOf(dag) === id);
  if (first) return [first, ...others];
  const meant = nearMiss(id, dags.map(idOf));
  throw new UsageError(`There is no DAG ${code(id)}.${meant ? ` Did you mean ${code(meant)}?` : ''}`);
}

export function theDag(workspace: Workspace, { paths, dagId }: Omit<DagRequest, 'runs'>): AnalysedDag {
  refuseFaultyOptions(workspace);
  const named = dagsNamed(dagId, dagsBelow(workspace, paths));
  if (named.every(({ source }) => source === named[0].source)) return named[0];
  const places = named.map(({ variants }) => plainVoice(workspace.sources)(headOfDag(variants[0].deployed.dag)));
  throw new UsageError(`Several files make a DAG ${code(dagId)}: ${series(places)}. Give the path of one.`);
}

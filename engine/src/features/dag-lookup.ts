// Finds the DAGs that a request names, and rejects a request whose result would be misleading.
import { groupBy, weakMemo } from '../base/collections';
import { suggestSpelling } from '../base/spelling-suggestion';
import { code, formatList } from '../base/text';
import { findUnmatchedOverride } from '../deployment';
import type { Dag } from '../model/dag';
import { dagDefinitionSpan } from '../workspace/answers/definition-spans';
import { analysedDagsInFile, type AnalysedDag, type AnalysedDagFile } from '../workspace/answers/analysed-dags';
import { UsageError, type SingleDagRequest } from './api';
import { plainLocationFormatter } from '../wording/location-formatter';
import type { AnalysisWorkspace } from '../workspace/workspace';

/** Throws on a bad `dagcap.toml` or override, since ignoring it would give a plausible but wrong result. */
export function throwIfOptionsInvalid(workspace: AnalysisWorkspace): void {
  const { environments, sources } = workspace;
  const [problem] = environments.config().problems;
  if (problem) throw new UsageError(`${plainLocationFormatter(sources)(problem.at)}: ${problem.message}`);
  throwIfOverrideUnmatched(workspace);
}

export function throwIfOverrideUnmatched({ userOptions, dagFiles }: AnalysisWorkspace): void {
  const everyDag = (): Dag[] => dagFiles.all().flatMap(({ analyses }) => analyses.flatMap(({ world }) => world.dags));
  const stray = findUnmatchedOverride(userOptions.overrides(), everyDag);
  if (stray) throw new UsageError(`${code(stray.name)} names no DAG or task of this project.`);
}

export function listDagsUnderPaths(workspace: AnalysisWorkspace, paths: readonly string[] | undefined): AnalysedDag[] {
  return analyseFiles(workspace, paths).flatMap(analysedDagsInFile);
}

function analyseFiles({ dagFiles }: AnalysisWorkspace, paths: readonly string[] | undefined): AnalysedDagFile[] {
  return dagFiles.list(paths).flatMap((file) => dagFiles.analyse(file) ?? []);
}

const idOf = ({ variants }: AnalysedDag): string => variants[0].deployed.dag.id;

/** A report looks up each DAG of a file, which may make thousands. */
const dagsOfFileById = weakMemo((file: AnalysedDagFile) => groupBy(analysedDagsInFile(file), idOf));

export function requireDagsWithId(id: string, dags: readonly AnalysedDag[]): [AnalysedDag, ...AnalysedDag[]] {
  const [first, ...others] = dags.filter((dag) => idOf(dag) === id);
  if (first) return [first, ...others];
  const meant = suggestSpelling(id, dags.map(idOf));
  throw new UsageError(`There is no DAG ${code(id)}.${meant ? ` Did you mean ${code(meant)}?` : ''}`);
}

export function requireSingleDag(
  workspace: AnalysisWorkspace,
  { paths, dagId }: Omit<SingleDagRequest, 'runs'>,
): AnalysedDag {
  throwIfOptionsInvalid(workspace);
  const found = analyseFiles(workspace, paths).flatMap((file) => dagsOfFileById(file).get(dagId) ?? []);
  const named = requireDagsWithId(dagId, found.length > 0 ? found : listDagsUnderPaths(workspace, paths));
  if (named.every(({ source }) => source === named[0].source)) return named[0];
  const places = named.map(({ variants }) =>
    plainLocationFormatter(workspace.sources)(dagDefinitionSpan(variants[0].deployed.dag)),
  );
  throw new UsageError(`Several files make a DAG ${code(dagId)}: ${formatList(places)}. Give the path of one.`);
}

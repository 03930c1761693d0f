import { groupBy, weakMemo } from '../../base/collections';
import type { AirflowVersion } from '../../base/version';
import type { World } from '../../model/dag';
import type { Environment } from '../../model/environment';
import type { DeployedDag } from '../../rules/deployed-dag';
import type { SourceFileStore } from '../sources';

/** A DAG file, evaluated once for each candidate Airflow release and each outcome of its unknown conditions. */
export interface AnalysedDagFile {
  readonly file: string;
  /** Never empty. The newest candidate release comes first. */
  readonly analyses: readonly WorldAnalysis[];
  /** The Python files that were read, this one included. */
  readonly modules: ReadonlySet<string>;
  /** The other files that the code opened. */
  readonly dataFiles: ReadonlySet<string>;
  /** A sentence for each internal error that dagcap hit while reading the file. */
  readonly internalErrors: readonly string[];
}

/** One world (one outcome of a file's unknown conditions) under one candidate Airflow release. */
export interface WorldAnalysis {
  readonly world: World;
  readonly environment: Environment;
  readonly dags: readonly DeployedDag[];
  /** Under `assumesRenames`, the old argument names whose faults were taken out of `world`. */
  readonly pendingRenames?: readonly string[];
}

/** A DAG as it is in one world under one Airflow release. */
export interface DagVariant {
  readonly analysis: WorldAnalysis;
  readonly deployed: DeployedDag;
}

/** A DAG with its variant from each world and release in which it exists. */
export interface AnalysedDag {
  readonly source: AnalysedDagFile;
  readonly variants: readonly [DagVariant, ...DagVariant[]];
}

export const analysedDagsInFile = weakMemo((source: AnalysedDagFile): readonly AnalysedDag[] => {
  const keyed = source.analyses.flatMap((analysis) =>
    [...groupBy(analysis.dags, ({ dag }) => dag.id).values()].flatMap((namesakes) =>
      namesakes.map((deployed, index) => ({ key: `${index}:${deployed.dag.id}`, analysis, deployed })),
    ),
  );
  return [...groupBy(keyed, ({ key }) => key).values()].map((variants) => ({ source, variants }));
});

/** Whether the analysis used an older text of some file, because the current text has a syntax error. */
export function isAnalysisStale({ modules }: AnalysedDagFile, sources: SourceFileStore): boolean {
  return [...modules].some((file) => sources.isStale(file));
}

/** The releases that the file may be meant for, newest first. */
export function candidateVersionsOfFile({ analyses }: AnalysedDagFile): AirflowVersion[] {
  return [...new Set(analyses.map(({ environment }) => environment.version))];
}

/** A DAG's arguments as they take effect: its own, or else the configuration's. */
import type { Fact } from '../base/fact';
import type { Dag } from './dag';
import type { Environment } from './environment';

export function maxActiveTasksOf(dag: Dag, { settings }: Environment): Fact<number> {
  return dag.maxActiveTasks ?? settings.maxActiveTasksPerDag;
}

export function maxActiveRunsOf(dag: Dag, { settings }: Environment): Fact<number> {
  return dag.maxActiveRuns ?? settings.maxActiveRunsPerDag;
}

export function catchupOf(dag: Dag, { settings }: Environment): Fact<boolean> {
  return dag.catchup ?? settings.catchupByDefault;
}

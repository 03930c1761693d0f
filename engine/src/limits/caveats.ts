import { uniqueBy } from '../base/collections';
import { placeOf, valueOf } from '../base/fact';
import { code, count } from '../base/text';
import { holds } from '../facts/behaviour';
import type { Dag } from '../model/dag';
import type { Environment } from '../model/environment';
import type { KnownBug } from './known-bugs';
import type { Placed } from './order';
import type { ConditionalCaveat, Workload } from './problem';
import { runKindOf } from './runs';
import { needsFailure } from './trigger-rules';

export function bugCaveats(bugs: readonly KnownBug[], { version }: Environment, runs: number): ConditionalCaveat[] {
  const relevant = bugs.filter(({ limit, isDeclared }) => limit !== 'max_active_runs' || isDeclared || runs > 1);
  return uniqueBy(relevant, ({ effect }) => effect).map(({ effect, fixedIn, at }) => ({
    message: `Airflow ${version} ${effect}; this is fixed in ${fixedIn}.`,
    at,
  }));
}

/** A full run gets its whole DAG left out of the scheduler's next query, once its backlog fills a batch. */
export function hiddenRuns(dag: Dag, environment: Environment, workload: Workload): ConditionalCaveat[] {
  const { version, settings } = environment;
  if (!holds('fullRunHidesLaterRuns', version) || Math.min(workload.runs, workload.activeRuns.size) < 2) return [];
  const size = valueOf(dag.maxActiveTasks ?? settings.maxActiveTasksPerDag);
  const batch = valueOf(settings.maxTisPerQuery) || valueOf(settings.parallelism);
  if (size === undefined || batch === undefined) return [];
  const message =
    `Airflow ${version} rarely reaches this peak: while a full run has ${count(batch, 'task')} or more waiting, ` +
    'the scheduler does not look at later runs.';
  return [{ message, when: { binds: 'max_active_tasks', fromDemand: size + batch } }];
}

export function ignoredPast(dag: Dag, environment: Environment, workload: Workload): ConditionalCaveat[] {
  const waiting = dag.tasks.find((task) => valueOf(task.dependsOnPast));
  if (!waiting || workload.runs < 2 || workload.nodes.some(({ previous }) => previous.length > 0)) return [];
  const runs =
    runKindOf(dag, environment) === 'manual'
      ? 'triggered runs of a DAG with catch-up on'
      : 'runs that an asset triggers, as they have no logical date';
  return [{ message: `\`depends_on_past\` does not hold back ${runs}.`, at: placeOf(waiting.dependsOnPast) }];
}

export function failureHandlers(graph: readonly Placed[]): ConditionalCaveat[] {
  const handlers = graph.filter(
    ({ task, parents }) => task.takesSlot && parents.length > 0 && needsFailure(valueOf(task.triggerRule)),
  );
  const first = handlers[0]?.task;
  if (!first) return [];
  const subject =
    handlers.length === 1
      ? `${code(first.id)} runs only after a failure and is`
      : `${code(first.id)} and ${count(handlers.length - 1, 'other task')} run only after a failure and are`;
  return [{ message: `${subject} not counted.`, at: placeOf(first.triggerRule) }];
}

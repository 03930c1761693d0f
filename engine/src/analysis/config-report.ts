import { groupBy } from '../base/collections';
import { mapFact, placeOf, type Fact } from '../base/fact';
import { printable } from '../base/text';
import type { Environment } from '../model/environment';
import type { ConfigReport, ConfigRow } from './api';
import { refuseFaultyOptions } from './lookup';
import { summaryOf } from './wording/environment';
import { originOf } from './wording/limits';
import { plainVoice } from './wording/voice';
import type { Workspace } from './workspace/workspace';

type Value = string | number | boolean;

/** Every value that an answer can rest on. None is a secret. */
export function configReport(workspace: Workspace, file: string | undefined): ConfigReport {
  const { environments, sources } = workspace;
  refuseFaultyOptions(workspace);
  const voice = plainVoice(sources);
  const deployment = environments.active(file);
  const row = ([name, fact]: readonly [string, Fact<Value>]): ConfigRow => {
    const at = placeOf(fact);
    return {
      name,
      value:
        fact.kind === 'unknown' ? 'unknown' : fact.value === Infinity ? 'unlimited' : printable(String(fact.value)),
      origin: fact.kind === 'unknown' ? `${voice(fact.gap.at)}: ${fact.gap.reason}` : originOf(fact, voice),
      assumed: fact.kind === 'assumed',
      at: at && sources.locate(at),
      overrides: fact.kind === 'declared' ? fact.shadows.map((shadow) => sources.locate(shadow)) : [],
    };
  };
  const readings = environments
    .of(deployment)
    .flatMap((environment) =>
      [...namedFacts(environment)].map((fact) => ({ version: environment.version, own: row(fact) })),
    );
  // With no version to go by, a default may differ between Airflow 2 and 3.
  const rows = [...groupBy(readings, ({ own }) => own.name).values()].map((alike) => {
    const [{ own: first }] = alike;
    const value = alike.map(({ version, own }) => `${own.value} on ${version}`).join(', ');
    return alike.every(({ own }) => own.value === first.value) ? first : { ...first, value };
  });
  return { environment: summaryOf(workspace, deployment, voice), rows };
}

function* namedFacts({
  settings,
  executors,
  schedulers,
  workers,
  pools,
}: Environment): Iterable<readonly [string, Fact<Value>]> {
  if (executors) yield ['core.executor', mapFact(executors, (each) => each.map(({ names }) => names[0]).join(', '))];
  yield ['core.parallelism', settings.parallelism];
  yield ['core.max_active_tasks_per_dag', settings.maxActiveTasksPerDag];
  yield ['core.max_active_runs_per_dag', settings.maxActiveRunsPerDag];
  yield ['schedulers', schedulers];
  for (const { name, count, concurrency, queues } of workers) {
    yield [`workers:${name}`, count];
    yield [`workers:${name} concurrency`, concurrency];
    yield [`workers:${name} queues`, mapFact(queues, (each) => each.join(', '))];
  }
  for (const { name, size } of pools.values()) yield [`pool:${name}`, size];
  yield ['core.max_map_length', settings.maxMapLength];
  yield ['core.default_timezone', settings.defaultTimezone];
  yield ['core.default_task_weight_rule', settings.defaultTaskWeightRule];
  yield ['core.dag_discovery_safe_mode', settings.dagDiscoverySafeMode];
  yield ['core.dag_ignore_file_syntax', settings.dagIgnoreFileSyntax];
  yield ['scheduler.max_tis_per_query', settings.maxTisPerQuery];
  yield ['scheduler.catchup_by_default', settings.catchupByDefault];
  yield ['scheduler.create_cron_data_intervals', settings.createCronDataIntervals];
  yield ['operators.default_queue', settings.defaultQueue];
  yield ['operators.default_deferrable', settings.defaultDeferrable];
}

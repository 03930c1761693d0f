import { assumed, type Fact, type Gap, mapFact, placeOf, valueOf } from '../../base/fact';
import { holds } from '../../facts/behaviour';
import { keyOf, nameIn } from '../../facts/settings';
import { type UsedName, usedNames, usedSettings } from '../../facts/settings-used';
import type { Executor, Settings } from '../../model/environment';
import { type Deployment, emptyProcess, type Process } from '../deployment';
import { toExecutors } from './executors';
import type { Precedence } from './precedence';
import { converted, toBoolean, toInteger } from '../formats/scalars';
import { asRead, refusalOf } from './values';

/** The processes whose value of a setting counts, the one that we report first. */
export function readersOf(deployment: Deployment, name: UsedName): Process[] {
  const { scheduler, parser = scheduler, workers, otherProcesses = [] } = deployment;
  const workerProcesses = workers?.map(({ process }) => process) ?? [];
  switch (usedSettings[name].reader) {
    case 'scheduler':
      return [scheduler];
    case 'parser':
      return [parser];
    case 'worker':
      return workerProcesses.length > 0 ? workerProcesses : [scheduler];
    case 'any':
      return [parser, scheduler, ...workerProcesses, ...otherProcesses];
  }
}

/** A setting's value, or unknown with the way to state it. */
export function typedSetting<T>(
  precedence: Precedence,
  processes: readonly Process[],
  name: UsedName,
  convert: (text: string) => T | undefined,
  affects?: Gap['affects'],
): Fact<T> {
  const { version } = precedence;
  const process = processes.find((each) => precedence.setValue(each, name)) ?? processes[0];
  const accepted = (text: string): T | undefined =>
    refusalOf(name, text, version) ? undefined : convert(asRead(name, text, version));
  const text = precedence.value(process ?? emptyProcess, name);
  const fact = converted(text, accepted, keyOf(nameIn(name, version) ?? name), affects);
  return fact.kind === 'unknown' ? { ...fact, gap: { ...fact.gap, needs: { kind: 'setting', name } } } : fact;
}

export function resolveSettings(
  deployment: Deployment,
  precedence: Precedence,
  executors: Fact<readonly Executor[]> | undefined,
): Settings {
  const read = <T>(name: UsedName, convert: (text: string) => T | undefined, affects?: Gap['affects']): Fact<T> =>
    typedSetting(precedence, readersOf(deployment, name), name, convert, affects);
  const isUnlimited = (size: number): boolean => size === 0 && holds('zeroParallelismIsUnlimited', precedence.version);
  const isLocalKubernetes = valueOf(executors)?.some(({ kind }) => kind === 'local-kubernetes');
  return {
    parallelism: mapFact(read('core.parallelism', toInteger), (size) => (isUnlimited(size) ? Infinity : size)),
    maxActiveTasksPerDag: read('core.max_active_tasks_per_dag', toInteger),
    maxActiveRunsPerDag: read('core.max_active_runs_per_dag', toInteger),
    maxMapLength: read('core.max_map_length', toInteger),
    maxTisPerQuery: read('scheduler.max_tis_per_query', toInteger),
    catchupByDefault: read('scheduler.catchup_by_default', toBoolean, 'schedule'),
    createCronDataIntervals: read('scheduler.create_cron_data_intervals', toBoolean, 'schedule'),
    defaultTimezone: read('core.default_timezone', String, 'schedule'),
    defaultQueue: read('operators.default_queue', String),
    defaultDeferrable: read('operators.default_deferrable', toBoolean),
    defaultTaskWeightRule: read('core.default_task_weight_rule', String),
    kubernetesQueue: read(`${isLocalKubernetes ? 'local' : 'celery'}_kubernetes_executor.kubernetes_queue`, String),
    dagDiscoverySafeMode: read('core.dag_discovery_safe_mode', toBoolean),
    dagIgnoreFileSyntax: read('core.dag_ignore_file_syntax', String),
  };
}

export function resolveExecutors(
  deployment: Deployment,
  precedence: Precedence,
): Fact<readonly Executor[]> | undefined {
  const { scheduler, workers = [], isWhole, isStandalone } = deployment;
  const parse = (text: string): Executor[] => toExecutors(text, precedence.version);
  if (!isWhole && !precedence.setValue(scheduler, 'core.executor')) {
    // The default of Airflow 2 runs one task at a time, which is too much to conclude from files that we cannot see.
    const hasWorkers = workers.some(({ executor }) => executor === 'celery') || precedence.statedValue('workers');
    return hasWorkers ? assumed(parse('CeleryExecutor'), 'there are Celery workers') : undefined;
  }
  const executors = typedSetting(precedence, [scheduler], 'core.executor', parse);
  const kind = valueOf(executors)?.[0]?.kind;
  const isReplaced = isStandalone && kind !== undefined && kind !== 'local' && kind !== 'sequential';
  return isReplaced && !precedence.statedValue('core.executor')
    ? assumed(parse('LocalExecutor'), '`airflow standalone` runs tasks itself')
    : executors;
}

export function writtenValues(deployment: Deployment, precedence: Precedence): Map<UsedName, Fact<string>> {
  const values = usedNames.flatMap((name) => {
    const [fact] = readersOf(deployment, name).flatMap((process) => precedence.setValue(process, name) ?? []);
    return fact && placeOf(fact) ? [[name, fact] as const] : [];
  });
  // Changing a server's report would change nothing on the server.
  return new Map(deployment.kind === 'server' ? [] : values);
}

import { assumed, type Fact, mapFact, placeOf, unknown, valueOf } from '../../base/fact';
import { startOfFile } from '../../base/span';
import type { Executor, Workers } from '../../model/environment';
import type { Deployment, WorkerSet } from '../deployment';
import { strongest, unknownValue } from '../formats/text';
import { usesWorkers } from './executors';
import type { Precedence } from './precedence';
import { typedSetting } from './settings';
import { converted, toAutoscaleMaximum, toInteger } from '../formats/scalars';

/** `statedCounts` holds `workers` and `workers:NAME`. A name that no set has adds one, which serves that queue. */
export function resolveWorkers(
  deployment: Deployment,
  precedence: Precedence,
  executors: Fact<readonly Executor[]> | undefined,
  statedCounts: ReadonlyMap<string, Fact<string>>,
): Workers[] {
  const kinds = (['celery', 'edge'] as const).filter((kind) => usesWorkers(valueOf(executors) ?? [], kind));
  const sets = kinds.flatMap((kind) => {
    const described = deployment.workers?.filter(({ executor }) => executor === kind) ?? [];
    return described.length > 0 ? described : [unseenWorkers(deployment, kind, executors)];
  });
  const [first] = sets;
  if (!first) return [];
  for (const [key, count] of statedCounts) {
    const name = /^workers:(.+)/s.exec(key)?.[1];
    if (name === undefined || sets.some((set) => set.name === name)) continue;
    sets.push({ name, executor: first.executor, process: first.process, count, queues: mapFact(count, () => name) });
  }
  const main = sets.find(({ queues }) => !queues) ?? first;
  return sets.map((set) => {
    const stated = [statedCounts.get(`workers:${set.name}`), set === main ? statedCounts.get('workers') : undefined];
    const count = strongest([...stated.filter((fact) => fact !== undefined), set.count]) ?? set.count;
    const queues = set.queues ?? precedence.value(set.process, 'operators.default_queue');
    return {
      name: set.name,
      executor: set.executor,
      count: counted(count, set === main ? 'workers' : `workers:${set.name}`),
      concurrency: concurrencyOf(set, precedence),
      queues: mapFact(queues, (list) => list.split(',').map((queue) => queue.trim())),
    };
  });
}

/** A number of workers or schedulers. `name` is its key in `dagcap.toml`. */
export function counted(fact: Fact<string>, name: string): Fact<number> {
  const count = converted(fact, (text) => (text.includes('-') ? undefined : toInteger(text)), name);
  return count.kind === 'unknown' ? unknown({ ...count.gap, needs: { kind: 'setting', name } }) : count;
}

function unseenWorkers(
  { scheduler, sources, scope }: Deployment,
  executor: 'celery' | 'edge',
  executors: Fact<unknown> | undefined,
): WorkerSet {
  const at = placeOf(executors) ?? startOfFile(sources[0] ?? scope);
  return {
    name: executor === 'celery' ? 'default' : 'edge',
    executor,
    process: scheduler,
    count: unknownValue('No file says how many workers there are.', at),
  };
}

export type WorkerFlags = Omit<WorkerSet, 'name' | 'count'>;

/** The autoscale range in force, which replaces the worker's concurrency even when that is a flag. */
export function autoscaleOf(set: WorkerFlags, precedence: Precedence): Fact<string> | undefined {
  const name = 'celery.worker_autoscale';
  const range = precedence.statedValue(name) ?? set.autoscale ?? precedence.setValue(set.process, name);
  return set.executor === 'celery' && valueOf(range) !== '' ? range : undefined;
}

function concurrencyOf(set: WorkerSet, precedence: Precedence): Fact<number> {
  const name = `${set.executor}.worker_concurrency` as const;
  const configured = typedSetting(precedence, [set.process], name, toInteger);
  if (precedence.statedValue(name) && !precedence.statedValue('celery.worker_autoscale')) return configured;
  const autoscale = autoscaleOf(set, precedence);
  const ranked = [
    autoscale && converted(autoscale, toAutoscaleMaximum, 'worker_autoscale'),
    set.concurrency && converted(set.concurrency, toInteger, '--concurrency'),
    configured,
  ];
  const concurrency = strongest(ranked.filter((fact) => fact !== undefined)) ?? configured;
  if (concurrency.kind === 'unknown' || concurrency.value > 0) return concurrency;
  const reason = 'A worker with a concurrency of 0 runs one task for each of its processors.';
  return unknown({ affects: 'size', reason, at: concurrency.at ?? startOfFile(''), needs: { kind: 'setting', name } });
}

export function resolveSchedulers({ schedulers }: Deployment, precedence: Precedence): Fact<number> {
  const ranked = [precedence.statedValue('schedulers'), schedulers].filter((fact) => fact !== undefined);
  return counted(strongest(ranked) ?? assumed('1', 'one scheduler'), 'schedulers');
}

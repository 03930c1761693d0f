import { nearMiss } from '../../base/near-miss';
import type { Version } from '../../base/version';
import { holds } from '../../facts/behaviour';
import type { Executor } from '../../model/environment';
import type { Refusal } from './values';

const kinds: ReadonlyMap<string, Executor['kind']> = new Map([
  ['SequentialExecutor', 'sequential'],
  ['LocalExecutor', 'local'],
  ['CeleryExecutor', 'celery'],
  ['KubernetesExecutor', 'kubernetes'],
  ['CeleryKubernetesExecutor', 'celery-kubernetes'],
  ['LocalKubernetesExecutor', 'local-kubernetes'],
  ['EdgeExecutor', 'edge'],
]);

/** Reads `[core] executor` as `ExecutorLoader` does: `Name`, `module.Class` or `alias:either`, joined by commas. */
export function toExecutors(text: string, version: Version): Executor[] {
  // What follows a `;` belongs to teams.
  const [global = ''] = text.split(';');
  return global.split(',').map((entry) => {
    const parts = entry.split(':').map((part) => part.trim());
    const path = parts.at(-1) ?? '';
    const className = path.slice(path.lastIndexOf('.') + 1);
    const isAirflows = path === className || path.startsWith('airflow.');
    const kind = (isAirflows ? kinds.get(className) : undefined) ?? 'other';
    if (kind === 'sequential' && !holds('hasSequentialExecutor', version)) {
      return { kind: 'local', names: ['LocalExecutor'] };
    }
    return { kind, names: [...new Set([className, ...parts])] };
  });
}

export function executorRefusal(text: string, version: Version): Refusal | undefined {
  const executors = toExecutors(text, version);
  if (executors.length > 1 && !holds('allowsSeveralExecutors', version)) {
    return { reason: 'this release takes only one executor' };
  }
  for (const { names } of executors) {
    const [className = ''] = names;
    if (!/^\w+$/.test(className) || /^[^=]*;[^=]*$/.test(text)) return { reason: 'it does not name an executor' };
    const meant = names.length === 1 ? executorMeantBy(className) : undefined;
    if (meant) return { reason: 'no executor has this name', meant: text.replace(className, meant) };
    // Only a module's path can name a class that is not Airflow's.
    if (names.length === 1 && !className.endsWith('Executor')) return { reason: 'no executor has this name' };
  }
  return undefined;
}

function executorMeantBy(name: string): string | undefined {
  const inFull = `${name}Executor`.toLowerCase();
  return (
    [...kinds.keys()].find((known) => known.toLowerCase() === inFull) ??
    (kinds.has(name) ? undefined : nearMiss(name, kinds.keys()))
  );
}

export function usesWorkers(executors: readonly Executor[], workers: 'celery' | 'edge'): boolean {
  return executors.some(({ kind }) => kind.startsWith(workers));
}

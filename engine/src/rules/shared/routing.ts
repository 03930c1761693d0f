import { valueOf } from '../../base/fact';
import type { Environment, Executor, Workers } from '../../model/environment';
import type { Task } from '../../model/task';

/** The kind of executor that runs the task, with a combined one resolved by the task's queue. */
export function executorOf(task: Task, { executors, settings }: Environment): Executor['kind'] | undefined {
  const listed = valueOf(executors) ?? [];
  const chosen = task.executor
    ? listed.find(({ names }) => names.some((name) => name === valueOf(task.executor)))
    : listed[0];
  if (chosen?.kind !== 'celery-kubernetes' && chosen?.kind !== 'local-kubernetes') return chosen?.kind;
  const [queue, podQueue] = [valueOf(task.queue), valueOf(settings.kubernetesQueue)];
  if (queue === undefined || podQueue === undefined) return undefined;
  if (queue === podQueue) return 'kubernetes';
  return chosen.kind === 'celery-kubernetes' ? 'celery' : 'local';
}

/** The standing workers of the task's executor, whatever queues they serve. */
export function workersOf(task: Task, environment: Environment): Workers[] {
  const executor = executorOf(task, environment);
  return environment.workers.filter((workers) => workers.executor === executor);
}

import { valueOf } from '../../base/fact';
import { code } from '../../base/text';
import { holds } from '../../facts/behaviour';
import type { Environment } from '../../model/environment';
import type { Task } from '../../model/task';
import type { TaskTopic } from './targets';

export function meaningOfMaxActiveTasks(name: string, { version }: Environment): string {
  const scope = holds('maxActiveTasksIsPerRun', version)
    ? '**each run** by itself'
    : '**all runs** of the DAG together';
  return `In Airflow ${version}, ${code(name)} caps the queued and running tasks of ${scope}.`;
}

export const meaningOfMaxActiveRuns =
  '`max_active_runs` caps the runs that are active together. A manual trigger is still accepted, and waits as `queued`.';

export function meaningOfTaskArgument(topic: TaskTopic, task: Task, environment: Environment): string {
  switch (topic) {
    case 'pool':
      return `A pool's slots are shared by all DAGs. ${deferredInPool(task, environment)}`.trim();
    case 'pool_slots':
      return '`pool_slots` counts against the pool alone. A task that does not fit is passed over by lighter ones, whatever its priority.';
    case 'max_active_tis_per_dag':
      return 'This caps the copies of each task by itself, over all runs and map indexes. It does not cap different tasks together: a pool does.';
    case 'max_active_tis_per_dagrun':
      return task.repeats.length > 0
        ? 'This caps the map indexes of each task within one run.'
        : 'This caps the map indexes of a task within one run, so it does nothing for a task that is not mapped.';
    case 'depends_on_past':
      return '`depends_on_past` makes a task wait for itself in the previous run. Runs still overlap, a step apart.';
    case 'wait_for_downstream':
      return '`wait_for_downstream` makes a task wait for itself and its direct successors in the previous run. Runs still overlap, two steps apart.';
    case 'trigger_rule':
      return meaningOfTriggerRule(valueOf(task.triggerRule));
  }
}

function deferredInPool(task: Task, { pools }: Environment): string {
  if (valueOf(task.waits) !== 'deferred') return '';
  const keepsSlot = valueOf(pools.get(valueOf(task.pool) ?? '')?.includeDeferred);
  if (keepsSlot === undefined) return 'A deferred task keeps its slot only if the pool has `include_deferred`.';
  return keepsSlot ? 'This one counts deferred tasks too.' : 'This one stops counting a task once it defers.';
}

function meaningOfTriggerRule(rule: string | undefined): string {
  if (rule === undefined) return 'The trigger rule is not known.';
  if (rule === 'always' || rule === 'dummy')
    return `With ${code(rule)} the task waits for nothing, so it can run beside its own ancestors.`;
  if (rule.startsWith('one_'))
    return `With ${code(rule)} one parent can let the task start, so it can run beside the others.`;
  return `With ${code(rule)} the task starts only after all its parents have ended or been skipped.`;
}

/** Cluster policies: the functions of `airflow_local_settings` that may change or drop what a file builds. */
import { holds } from '../facts/behaviour';
import { Bag, Module, Unknown, type Value } from '../python';
import type { Builder } from './builder/builder';
import type { DagNode, TaskNode } from './builder/nodes';
import { exceptionClass } from './library';

/** What `task_instance_mutation_hook` can change that the scheduler acts on. */
const instanceFields = ['pool', 'pool_slots', 'queue', 'priority_weight', 'executor'];

/** Applies the policies in Airflow's order, and returns the DAGs that they do not skip. */
export function applyPolicies(builder: Builder, dags: readonly DagNode[], file: string): DagNode[] {
  const { py, version } = builder;
  if (dags.length === 0) return [];
  const settings = py.importModule('airflow_local_settings');
  if (!(settings instanceof Module)) return [...dags];
  const policy = (name: string): Value | undefined => settings.attributes.get(name)?.value;
  const hasDagPolicy = holds('hasDagPolicy', version);
  const [dagPolicy, taskPolicy] = hasDagPolicy
    ? [policy('dag_policy'), policy('task_policy')]
    : [undefined, policy('policy')];
  const mutationHook = policy('task_instance_mutation_hook');
  const unread = [settings.attributes.rest, dagPolicy, taskPolicy, mutationHook].find(
    (value) => value instanceof Unknown,
  );
  const run = (callee: Value | undefined, argument: Value): void => {
    if (callee !== undefined && !(callee instanceof Unknown)) py.call(callee, [argument]);
  };

  return dags.filter((dag) => {
    if (unread)
      dag.gaps.push(builder.gapFor('pool', `A cluster policy depends on ${unread.cause.subject}.`, unread.cause));
    py.at = dag.site.nameAt;
    dag.settings.set('fileloc', { value: file });
    builder.openDags.push(dag);
    const isKept = py.catching(exceptionClass('AirflowClusterPolicySkipDag'), () => {
      run(dagPolicy, dag.object);
      for (const task of [...dag.tasks]) run(taskPolicy, task.object);
      for (const task of mutationHook === undefined ? [] : dag.tasks)
        mutateInstance(builder, task, (instance) => run(mutationHook, instance));
      return true;
    });
    builder.openDags.pop();
    return isKept ?? false;
  });
}

function mutateInstance({ py }: Builder, task: TaskNode, hook: (instance: Value) => void): void {
  const instance = new Bag('TaskInstance', {
    task: task.object,
    operator: py.getAttribute(task.object, 'task_type').value,
  });
  for (const name of ['task_id', 'dag_id', ...instanceFields])
    instance.attributes.set(name, py.getAttribute(task.object, name));
  const before = instance.attributes.save();
  hook(instance);
  for (const name of instanceFields) {
    const held = instance.attributes.get(name);
    if (held && held !== before.get(name)) task.settings.set(name, held);
  }
}

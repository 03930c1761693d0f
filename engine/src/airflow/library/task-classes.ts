/** The class that code sees for a mapped or a decorated task, which is not the operator that it stands for. */
import { type Instance, PyClass, type Python, type Unknown } from '../../python';
import type { TaskNode } from '../builder/nodes';
import { taskOf } from './registry';

/** The class of every mapped task, which is no `BaseOperator`. */
export const mappedOperator = new PyClass('MappedOperator', { isPartial: true });
const decoratedMappedOperator = new PyClass('DecoratedMappedOperator', { bases: [mappedOperator] });

/** Airflow's own variants of `@task`, each with the operator behind it and its own class. Any other is a provider's. */
export const taskVariants = [
  { variant: 'python', operator: 'PythonOperator', own: '_PythonDecoratedOperator' },
  { variant: 'virtualenv', operator: 'PythonVirtualenvOperator', own: '_PythonVirtualenvDecoratedOperator' },
  { variant: 'external_python', operator: 'ExternalPythonOperator', own: '_PythonExternalDecoratedOperator' },
  { variant: 'branch', operator: 'BranchPythonOperator', own: '_BranchPythonDecoratedOperator' },
  {
    variant: 'branch_virtualenv',
    operator: 'BranchPythonVirtualenvOperator',
    own: '_BranchPythonVirtualenvDecoratedOperator',
  },
  {
    variant: 'branch_external_python',
    operator: 'BranchExternalPythonOperator',
    own: '_BranchExternalPythonDecoratedOperator',
  },
  { variant: 'short_circuit', operator: 'ShortCircuitOperator', own: '_ShortCircuitDecoratedOperator' },
  { variant: 'sensor', operator: 'PythonSensor', own: 'DecoratedSensorOperator' },
  { variant: 'bash', operator: 'BashOperator', own: '_BashDecoratedOperator' },
];

/** `task.task_type`, which for a mapped task names the class of its copies. */
export function taskTypeOf(py: Python, { spec: { site, operators } }: TaskNode): string | Unknown {
  const [name] = operators;
  const found = site.form === 'decorator' ? taskVariants.find(({ operator }) => operator === name)?.own : name;
  return found ?? py.unknown('the class behind a task decorator', { knownType: 'str' });
}

export function classOfTask(instance: Instance, py: Python): PyClass | Unknown | undefined {
  const task = taskOf(instance);
  const isDecorated = task?.spec.site.form === 'decorator';
  if (task?.spec.expansion) return isDecorated ? decoratedMappedOperator : mappedOperator;
  if (!isDecorated) return undefined;
  const name = taskTypeOf(py, task);
  return typeof name === 'string' ? new PyClass(name, { bases: [instance.type] }) : py.derive(name);
}

/** An operator's class may make a setting such as `pool` a property. Airflow then schedules by what that gives. */
import { schedulingArguments } from '../../facts/arguments';
import { Instance, Property, type PyClass, PyFunction, type Python } from '../../python';
import type { Builder } from '../builder/builder';
import type { TaskNode } from '../builder/nodes';

const namesByClass = new WeakMap<PyClass, readonly string[]>();

function propertiesOf({ object, spec }: TaskNode): readonly string[] {
  if (!(object instanceof Instance) || object.type.isNative || spec.expansion) return [];
  const isOwn = (name: string): boolean => {
    const member = object.type.lookUp(name)?.value;
    return member instanceof Property && member.getter instanceof PyFunction;
  };
  const names = namesByClass.get(object.type) ?? schedulingArguments.task.filter(isOwn);
  namesByClass.set(object.type, names);
  return names;
}

/** `BaseOperator.__init__` assigns each setting, which runs the setter. `base` holds the defaults. */
export function writeOwnProperties(py: Python, task: TaskNode, base: PyClass): void {
  for (const name of propertiesOf(task))
    py.setAttribute(task.object, name, task.settings.get(name) ?? base.lookUp(name) ?? py.unknown('a default'));
}

/** Call once nothing more can change a task. */
export function readOwnProperties({ py, tasks }: Builder): void {
  for (const task of tasks) {
    for (const name of propertiesOf(task)) {
      try {
        task.settings.set(name, py.getAttribute(task.object, name));
      } catch (thrown) {
        task.settings.set(name, { value: py.recover(thrown) });
      }
    }
  }
}

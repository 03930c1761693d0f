/** Enums of strings, such as `TriggerRule`, whose members code may compare with `is`. */
import { holds } from '../../facts/behaviour';
import { triggerRules } from '../../facts/trigger-rules';
import { Instance, known, method, PyClass, type Python, type Traced, unwrap, type Value } from '../../python';
import { builderOf, classFor, taskOf } from './registry';

/** The task SDK has a class of its own beside Airflow's. Their members are equal, but not identical. */
export function triggerRuleClass(py: Python, isSdks: boolean): PyClass {
  return classFor(py, isSdks ? 'sdk.TriggerRule' : 'TriggerRule', () =>
    stringEnum('TriggerRule', triggerRules, isSdks),
  );
}

/** `task.trigger_rule`. `BaseOperator.__init__` turns its argument into a member; `partial` and assignment do not. */
export function triggerRuleOf(py: Python, operator: Instance): Traced {
  const written = operator.attributes.get('trigger_rule');
  const held = written ?? { value: 'all_success' };
  const spec = taskOf(operator)?.spec;
  const isArgument =
    spec &&
    !spec.expansion &&
    [spec.own, ...spec.defaults].some((layer) => layer.known.get('trigger_rule') === written);
  const name = unwrap(held.value);
  if (typeof name !== 'string' || (written && !isArgument)) return held;
  const type = triggerRuleClass(py, holds('sdkHasOwnTriggerRule', builderOf(py).version));
  return { ...held, value: type.lookUp(name.toUpperCase())?.value ?? held.value };
}

/** An enum of strings, whose members are their own names in lower case. */
export function stringEnum(name: string, values: readonly string[], printsName = false): PyClass {
  const print = (value: Value): Value =>
    printsName && typeof value === 'string' ? `${name}.${value.toUpperCase()}` : value;
  const type: PyClass = new PyClass(name, {
    isPartial: true,
    members: { __str__: method('__str__', (self) => print(unwrap(self))) },
    hooks: {
      construct: (_type, call) => type.lookUp(call.string(0).toUpperCase()) ?? call.value(0),
      getItem: (_type, key, py) => py.getAttribute(type, known(py.str(key))),
    },
  });
  for (const value of values) {
    const member = new Instance(type, value);
    member.attributes.set('value', { value }).set('name', { value: value.toUpperCase() });
    type.attributes.set(value.toUpperCase(), { value: member });
  }
  return type;
}

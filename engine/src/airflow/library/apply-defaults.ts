/** What Airflow does to the `__init__` of an operator's subclass. */
import { holds } from '../../facts/behaviour';
import { fn, isVariadic, method, type PyClass, PyFunction, PyObject, type Python, type Value } from '../../python';
import { builderOf } from './registry';
import { keywordsOf } from './support';
import { groupObject } from './task-groups';
import { functionIn, MergedDefaults, placementOf } from './tasks';

export interface Parameters {
  readonly names: ReadonlySet<string>;
  readonly takesAny: boolean;
}

export const parametersOfInit = new WeakMap<PyObject, Parameters>();

/** A subclass's `__init__` is handed the DAG, the group and the defaults that it has parameters for (`_apply_defaults`). */
function applyingDefaults(init: Value, { names, takesAny }: Parameters): PyObject {
  return method(
    '__init__',
    (self, call, py) => {
      const builder = builderOf(py);
      const placement = placementOf(builder, keywordsOf(call));
      const defaults = new MergedDefaults(placement);
      const keywords = new Map(call.keywords);
      const positional = new Set([...names].slice(0, call.positional.length + 1));
      for (const name of names) {
        const fallback = defaults.get(name);
        if (fallback && !keywords.has(name) && !positional.has(name)) keywords.set(name, fallback);
      }
      const hand = (name: string, value: Value | undefined): void => {
        if (value !== undefined && (takesAny || names.has(name)) && !positional.has(name))
          keywords.set(name, { value });
      };
      hand('dag', placement.dag?.object);
      hand('task_group', placement.group && groupObject(builder, placement.group));
      hand('default_args', defaults);
      return py.invoke(init, call.with([{ value: self }, ...call.positional], keywords));
    },
    { __wrapped__: init },
  );
}

const decorated = new WeakSet<PyObject>();

export const applyDefaults = fn('apply_defaults', (call) => {
  const init = call.value(0);
  if (init instanceof PyObject) decorated.add(init);
  return init;
});

export function wrapInit(type: PyClass, py: Python): void {
  const init = type.attributes.get('__init__')?.value;
  if (!(init instanceof PyFunction)) return;
  const parameters = parametersOf(functionIn(py, init) ?? init);
  const isWrapped = decorated.has(init) || holds('everyOperatorAppliesDefaults', builderOf(py).version);
  const value = isWrapped ? applyingDefaults(init, parameters) : init;
  parametersOfInit.set(value, parameters);
  type.attributes.set('__init__', { value });
}

function parametersOf({ node: { parameters } }: PyFunction): Parameters {
  return {
    names: new Set(parameters.filter((parameter) => !isVariadic(parameter)).map(({ name }) => name)),
    takesAny: parameters.some(({ role }) => role === 'var-keyword'),
  };
}

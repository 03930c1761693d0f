/** `BaseOperator`, what it does to its subclasses, and `partial`. */
import { code } from '../../base/text';
import { releasesTaking } from '../../facts/arguments';
import {
  type Call,
  ClassLevelMethod,
  extend,
  fn,
  Instance,
  isVariadic,
  type Keyed,
  list,
  List,
  method,
  methodOf,
  type Methods,
  NamespaceDict,
  type NativeFunction,
  Property,
  PyClass,
  PyFunction,
  PyObject,
  type Python,
  type Result,
  set,
  tuple,
  Unknown,
  type Value,
} from '../../python';
import { defaultPool } from '../../model/environment';
import type { Site } from '../../model/task';
import type { Builder } from '../builder/builder';
import { relativesOn } from '../builder/edits';
import { shownId } from '../builder/ids';
import { type Expansion, type Keywords, merged, type TaskNode } from '../builder/nodes';
import type { Side } from '../builder/wiring';
import { triggerRuleOf } from './enums';
import { relativeIds, viewProperty } from './internals';
import { writeOwnProperties } from './own-properties';
import { builderOf, dagOf, taskOf } from './registry';
import { dependOn, enterSetupBlock, XComArg } from './results';
import { asInstance, constructing, keywordsOf, membersFor, siteOf, unsetParameters, withParametersOf } from './support';
import { classOfTask, taskTypeOf } from './task-classes';
import { groupObject } from './task-groups';
import { createTask, functionIn, MergedDefaults, type Placement, placementOf, type TaskRequest } from './tasks';
import { wiringMethods } from './wiring';

export function initialiseTask(
  builder: Builder,
  instance: Instance,
  call: Call,
  signature: TaskRequest['signature'],
): TaskNode {
  const given = keywordsOf(call);
  const existing = taskOf(instance);
  if (existing) return existing;
  const task = createTask(builder, {
    instance,
    given,
    signature,
    site: siteOf(builder, instance, call),
    placement: placementOf(builder, given),
  });
  writeOwnProperties(builder.py, task, baseOperator);
  return task;
}

export const initialiser = (signature: TaskRequest['signature']): NativeFunction =>
  method('__init__', (self, call, py) => {
    initialiseTask(builderOf(py), asInstance(py, self), call, signature);
    return null;
  });

interface Parameters {
  readonly names: ReadonlySet<string>;
  readonly takesAny: boolean;
}

const noParameters: Parameters = { names: new Set(), takesAny: false };
const parametersOfInit = new WeakMap<PyObject, Parameters>();

/** What an operator's `__init__` takes besides the arguments of `BaseOperator`; `undefined` when it is not read. */
export function ownParametersOf(type: PyClass): Parameters | undefined {
  const init = type.lookUp('__init__')?.value;
  if (init === baseOperator.lookUp('__init__')?.value) return noParameters;
  return init instanceof PyObject ? parametersOfInit.get(init) : undefined;
}

/** A subclass's `__init__` is handed the DAG, the group and the defaults that it has parameters for (`_apply_defaults`). */
function applyingDefaults(init: Value, { node }: PyFunction): Value {
  const names = new Set(node.parameters.filter((parameter) => !isVariadic(parameter)).map(({ name }) => name));
  const takesAny = node.parameters.some(({ role }) => role === 'var-keyword');
  const wrapped = method(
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
  parametersOfInit.set(wrapped, { names, takesAny });
  return wrapped;
}

/** `isOpen`: there may be more. */
function templateFieldsOf(py: Python, { type, attributes }: Instance): { names: string[]; isOpen: boolean } {
  const fields = (attributes.get('template_fields') ?? type.lookUp('template_fields'))?.value;
  if (fields === undefined || fields instanceof Property) return { names: [], isOpen: true };
  const { items, rest } = extend(py, new List([]), typeof fields === 'string' ? list([fields]) : fields);
  // Names that follow the unknown ones of a base class have no place in the list, and are kept with its rest.
  const found = new Set<Value | undefined>([...items.map(({ value }) => value), rest]);
  for (const each of found) if (each instanceof Unknown) each.details.inputs?.forEach((input) => found.add(input));
  py.budget.tick(found.size >> 2);
  return {
    names: [...found].filter((name) => typeof name === 'string'),
    isOpen: rest !== undefined,
  };
}

/** Template fields of the Bash, Python, SQL, Docker and Kubernetes operators, which subclasses often fill by assignment. */
const usualFields =
  'arguments bash_command cmds command env env_vars environment op_args op_kwargs parameters sql'.split(' ');

/** Of the arguments of `BaseOperator`, only `params` is some operators' template field. */
const mayBeTemplated = (name: string): boolean => name === 'params' || releasesTaking('task', name).length === 0;

/** The values in which a result makes an edge: template fields, which for a provider's operator may be any argument. */
function templatedValues(py: Python, instance: Instance, given: Keywords): Value[] {
  const { names, isOpen } = templateFieldsOf(py, instance);
  const named = [...names, ...(isOpen ? usualFields : [])].flatMap((name) => instance.attributes.get(name) ?? []);
  const others = isOpen ? [...given.known] : [];
  return [...named, ...others.filter(([name]) => mayBeTemplated(name)).map(([, held]) => held)].map(
    ({ value }) => value,
  );
}

/** Operators whose `__init__` has returned. */
const finished = new WeakSet<Instance>();

export function wireResults(instance: Instance, builder: Builder): void {
  const task = taskOf(instance);
  finished.add(instance);
  if (task)
    dependOn(builder, task, templatedValues(builder.py, instance, merged(...task.spec.defaults, task.spec.own)));
}

/** `BaseOperator.__setattr__`. */
function wireAssigned(instance: Instance, name: string, value: Value, py: Python): void {
  const task = taskOf(instance);
  if (task && (name === 'is_setup' || name === 'is_teardown')) {
    // Wiring turns on a task's role, so that cannot be left open.
    const builder = builderOf(py);
    builder.willBuild();
    task.settings.set(name, { ...task.settings.get(name), value: builder.py.decide(value) });
  }
  if (!task || !finished.has(instance)) return;
  if (name === 'task_id') {
    task.dag?.gaps.push({
      affects: 'tasks',
      reason: `The code changes the id of ${code(shownId(task.id))}.`,
      at: py.at,
    });
  }
  if (!(value instanceof PyObject)) return;
  const { names, isOpen } = templateFieldsOf(py, instance);
  if (isOpen || names.includes(name)) dependOn(builderOf(py), task, [value]);
}

/** The operators that come with Airflow or one of its providers. */
export const airflowClasses = new WeakSet<PyClass>();

/** What `Operator.partial(...)` gives. */
class OperatorPartial extends PyObject {
  readonly typeName = 'OperatorPartial';

  constructor(
    readonly type: PyClass,
    readonly given: Keywords,
    readonly site: Site,
    readonly placement: Placement,
  ) {
    super();
  }

  override getAttribute(_py: Python, name: string): Result | undefined {
    return methodOf(partialMethods, this, name);
  }
}

export function expansionOf(call: Call): Expansion {
  const unknown = call.moreKeywords ? [{ value: call.moreKeywords }] : [];
  const inputs: Keyed[] = [...call.positional, ...call.keywords.values(), ...unknown];
  return { inputs, at: call.site.at };
}

export function keywordSetsOf(call: Call): Expansion {
  return { inputs: [call.traced(0, 'kwargs')], at: call.site.at };
}

/** A mapped task's `__init__` does not run until the task does, so only what `partial` was given counts. */
function expand({ type, given, site, placement }: OperatorPartial, expansion: Expansion, py: Python): Instance {
  const builder = builderOf(py);
  const instance = new Instance(type);
  const signature = airflowClasses.has(type) ? 'provider' : 'unknown';
  const task = createTask(builder, { instance, site, given, placement, expansion, signature });
  dependOn(builder, task, [...expansion.inputs.map(({ value }) => value), ...templatedValues(py, instance, given)]);
  return instance;
}

const partialMethods: Methods<OperatorPartial> = {
  expand: (self, call, py) => expand(self, expansionOf(call), py),
  expand_kwargs: (self, call, py) => expand(self, keywordSetsOf(call), py),
};

function partial(call: Call, py: Python): Result {
  const builder = builderOf(py);
  const type = call.value(0);
  const given = keywordsOf(call);
  if (!(type instanceof PyClass)) return py.unknown('`partial`');
  return new OperatorPartial(type, given, builder.siteOf('partial', call.site), placementOf(builder, given));
}

const objectsOf = (tasks: Iterable<TaskNode>): Value => list([...tasks].map(({ object }) => object));
const idsOf = ({ ids }: Builder, tasks: Iterable<TaskNode>): ReturnType<typeof set> =>
  set([...tasks].map(({ id }) => ids.toText(id)));

const sideIn = (call: Call): Side => (call.flag(0, 'upstream') ? 'upstream' : 'downstream');

const idsProperty = (side: Side): Property => viewProperty(taskOf, (builder, task) => relativeIds(builder, task, side));

function allRelatives(task: TaskNode, call: Call, { py }: Builder): Set<TaskNode> {
  const side = sideIn(call);
  const found = new Set(relativesOn(task, side));
  for (const each of found) for (const relative of relativesOn(each, side)) found.add(relative);
  py.budget.tick(found.size);
  return found;
}

const dagProperty = new Property(
  fn('dag', (call) => taskOf(call.value(0))?.dag?.object ?? null),
  fn('dag', (call, py) => {
    const [task, dag] = [taskOf(call.value(0)), dagOf(call.value(1))];
    if (task && dag) builderOf(py).attach(task, dag);
    return null;
  }),
);

export const baseOperator = new PyClass('BaseOperator', {
  isPartial: true,
  hooks: {
    construct: constructing(wireResults),
    onAssign: wireAssigned,
    classOf: classOfTask,
    onSubclass(type, _keywords, py) {
      const init = type.attributes.get('__init__')?.value;
      if (init instanceof PyFunction)
        type.attributes.set('__init__', { value: applyingDefaults(init, functionIn(py, init) ?? init) });
    },
  },
  members: {
    __init__: withParametersOf('task', initialiser('exact')),
    partial: new ClassLevelMethod('classmethod', fn('partial', partial)),
    __getattr__: unsetParameters('task', (name, { environment: { settings } }) =>
      name === 'queue' ? settings.defaultQueue : name === 'executor' ? { value: null } : undefined,
    ),
    dag: dagProperty,
    upstream_task_ids: idsProperty('upstream'),
    downstream_task_ids: idsProperty('downstream'),
    // Their names before 2.3.
    _upstream_task_ids: idsProperty('upstream'),
    _downstream_task_ids: idsProperty('downstream'),
    template_fields: tuple(),
    pool: defaultPool,
    pool_slots: 1,
    priority_weight: 1,
    trigger_rule: new Property(method('trigger_rule', (self, _call, py) => triggerRuleOf(py, asInstance(py, self)))),
    depends_on_past: false,
    wait_for_downstream: false,
    max_active_tis_per_dag: null,
    max_active_tis_per_dagrun: null,
    is_setup: false,
    is_teardown: false,
    ...wiringMethods,
    ...membersFor(
      taskOf,
      {
        __enter__: (task, _call, builder) => enterSetupBlock(builder, [task]),
        __exit__: (_task, _call, builder) => (builder.setupContext.exit(), false),
        has_dag: (task) => task.dag !== undefined,
        get_dag: (task) => task.dag?.object ?? null,
        get_direct_relatives: (task, call) => objectsOf(relativesOn(task, sideIn(call))),
        get_direct_relative_ids: (task, call, builder) => relativeIds(builder, task, sideIn(call)),
        get_flat_relatives: (task, call, builder) => objectsOf(allRelatives(task, call, builder)),
        get_flat_relative_ids: (task, call, builder) => idsOf(builder, allRelatives(task, call, builder)),
      },
      {
        output: (task) => new XComArg([task]),
        node_id: (task, { ids }) => ids.toText(task.id),
        label: ({ id, group }, { ids }) => ids.toText(id.slice(group?.childId('').length)),
        dag_id: (task) => task.dag?.settings.get('dag_id') ?? 'adhoc_airflow',
        task_type: (task, { py }) => taskTypeOf(py, task),
        partial_kwargs: ({ spec, settings }, { py }) =>
          spec.expansion ? new NamespaceDict(py, settings) : py.raise('AttributeError', 'partial_kwargs'),
        task_group: (task, builder) => (task.group ? groupObject(builder, task.group) : null),
        roots: (task) => objectsOf([task]),
        leaves: (task) => objectsOf([task]),
        upstream_list: (task) => objectsOf(task.upstream),
        downstream_list: (task) => objectsOf(task.downstream.keys()),
      },
    ),
  },
});

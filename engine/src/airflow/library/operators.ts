/** `BaseOperator`. */
import { code } from '../../base/text';
import { defaultPool } from '../../model/environment';
import {
  type Call,
  ClassLevelMethod,
  fn,
  type Instance,
  list,
  method,
  NamespaceDict,
  type NativeFunction,
  Property,
  PyClass,
  PyObject,
  type Python,
  set,
  tuple,
  type Value,
} from '../../python';
import type { Builder } from '../builder/builder';
import { relativesOn } from '../builder/edits';
import { shownId } from '../builder/ids';
import { merged, type TaskNode } from '../builder/nodes';
import type { Side } from '../builder/wiring';
import { type Parameters, parametersOfInit, wrapInit } from './apply-defaults';
import { triggerRuleOf } from './enums';
import { relativeIds, viewProperty } from './internals';
import { writeOwnProperties } from './own-properties';
import { partial } from './partial';
import { builderOf, dagOf, taskOf } from './registry';
import { dependOn, enterSetupBlock, XComArg } from './results';
import { asInstance, constructing, keywordsOf, membersFor, siteOf, unsetParameters, withParametersOf } from './support';
import { classOfTask, taskTypeOf } from './task-classes';
import { groupObject } from './task-groups';
import { createTask, placementOf, type TaskRequest } from './tasks';
import { templatedValues, templateFieldsOf } from './template-fields';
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

const noParameters: Parameters = { names: new Set(), takesAny: false };

/** What an operator's `__init__` takes besides the arguments of `BaseOperator`; `undefined` when it is not read. */
export function ownParametersOf(type: PyClass): Parameters | undefined {
  const init = type.lookUp('__init__')?.value;
  if (init === baseOperator.lookUp('__init__')?.value) return noParameters;
  return init instanceof PyObject ? parametersOfInit.get(init) : undefined;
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
    onSubclass: (type, _keywords, py) => wrapInit(type, py),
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

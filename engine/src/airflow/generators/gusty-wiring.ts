/** The edges that gusty makes, and the sensors and the `latest_only` task that come with them, in gusty's order. */
import { memoised } from '../../base/collections';
import type { Span } from '../../base/span';
import { type CallSite, Dict, Instance, type Keyed, type Traced, type Value } from '../../python';
import type { Builder } from '../builder/builder';
import { type DagNode, GroupNode } from '../builder/nodes';
import { groupOf, nodeOf, taskOf } from '../library/registry';
import { shift } from '../library/wiring';
import { importString } from '../library/support';
import { callAt, declaredAt, isOn, itemsOf, type Mapping, mappingOf, only, reading, textOf } from './declared';

/** A folder: the DAG's own, or a group's. */
export interface Level {
  readonly name: string;
  readonly parent?: Level;
  readonly object: Value;
  readonly metadata: Mapping;
  readonly site: CallSite;
  readonly tasks: Map<string, { readonly object: Value; readonly keys: Mapping; readonly site: CallSite }>;
}

type Named = ReadonlyMap<string, Value>;

/** The DAG's own level comes first. */
export function wireLevels(builder: Builder, dag: DagNode, levels: readonly Level[], waitForDefaults: Mapping): void {
  const [root, ...groups] = levels;
  if (!root) return;
  const { py } = builder;
  const wiring = new Wiring(builder, dag, root, waitForDefaults);
  const tasksOf = ({ tasks }: Level): [string, Value][] => [...tasks].map(([id, { object }]) => [id, object]);
  const groupsIn = (level: Level): [string, Value][] =>
    groups.filter(({ parent }) => parent === level).map(({ name, object }) => [name, object]);
  const tasks = levels.flatMap((level) => [...level.tasks.values()].map((task) => ({ level, ...task })));
  const each = <T extends { readonly site: CallSite }>(all: readonly T[], action: (item: T) => void): void => {
    for (const item of all) reading(builder, dag, item.site.nameAt, () => action(item));
  };

  each(groups, ({ name, object, metadata, parent = root }) => {
    const around = new Map([...tasksOf(parent), ...groupsIn(parent).filter(([other]) => other !== name)]);
    for (const other of itemsOf(py, metadata.get('dependencies')))
      wiring.link(around.get(textOf(py, other.value)), object, other.origin?.at);
  });
  const everyTask = new Map(levels.flatMap(tasksOf));
  const children = new Map(levels.map((level) => [level, new Map(groupsIn(level))]));
  each(tasks, ({ level, object, keys }) => {
    const inCode =
      object instanceof Instance
        ? (object.attributes.get('dependencies') ?? object.type.lookUp('dependencies'))
        : undefined;
    const written = itemsOf(py, keys.get('dependencies')).flatMap((other) => [
      other,
      ...renamed(builder, level, other),
    ]);
    for (const { value, origin } of [
      ...(inCode ? py.items(py.getAttribute(object, 'dependencies').value) : []),
      ...written,
    ]) {
      const name = textOf(py, value);
      wiring.link(children.get(level)?.get(name) ?? everyTask.get(name), object, origin?.at);
    }
  });
  each([...tasks, ...groups.map((group) => ({ ...group, keys: group.metadata }))], ({ object, keys }) => {
    for (const sensor of wiring.sensorsFor(keys).values()) wiring.link(sensor, object);
  });
  each([root], () => wiring.addEnds(new Map(tasksOf(root)), new Map(groupsIn(root))));
}

/** In a group that renames its tasks, a dependency may be written with or without the group's name. */
function renamed({ py }: Builder, { name, parent, metadata }: Level, other: Traced): Traced[] {
  const id = textOf(py, other.value);
  if (parent && isOn(py, metadata.get('prefix_group_id'))) return [{ ...other, value: `${name}_${id}` }];
  return parent && isOn(py, metadata.get('suffix_group_id')) ? [{ ...other, value: `${id}_${name}` }] : [];
}

class Wiring {
  private readonly sensors = new Map<string, Value>();
  private readonly groupsAfterGroups = new Set<Value>();
  private readonly groupsBeforeTasks = new Set<Value>();

  constructor(
    private readonly builder: Builder,
    private readonly dag: DagNode,
    private readonly root: Level,
    private readonly waitForDefaults: Mapping,
  ) {}

  /** gusty passes over a dependency that names nothing. */
  link(up: Value | undefined, down: Value, at: Span = this.builder.py.at): void {
    if (up === undefined) return;
    this.builder.py.at = at;
    shift(this.builder, '<<', down, up);
    if (groupOf(up) && groupOf(down)) this.groupsAfterGroups.add(down);
    if (groupOf(up) && groupOf(down)?.tasks.length !== 0) this.groupsBeforeTasks.add(up);
  }

  /** The sensors for the `external_dependencies` among these keys. Each is made once for the whole DAG. */
  sensorsFor(keys: Mapping): Named {
    const { py } = this.builder;
    const held = keys.get('external_dependencies');
    const targets =
      held?.value instanceof Dict
        ? [...mappingOf(py, held)].flatMap(([dagId, details]) => {
            const overrides = mappingOf(py, details);
            return itemsOf(py, overrides.get('tasks')).map((task) => ({ dagId, task, overrides }));
          })
        : itemsOf(py, held).flatMap((pair) =>
            [...mappingOf(py, pair)].map(([dagId, task]) => ({ dagId, task, overrides: new Map<string, Keyed>() })),
          );
    return new Map(
      targets.map(({ dagId, task, overrides }) => {
        const taskId = textOf(py, task.value);
        const id = taskId === 'all' ? `wait_for_DAG_${dagId}` : `wait_for_${dagId}_${taskId}`;
        const keywords = new Map<string, Keyed>([
          ...this.waitForDefaults,
          ...only(overrides, (key) => key !== 'tasks'),
          ['external_dag_id', { value: dagId, origin: task.origin }],
          ['external_task_id', taskId === 'all' ? { value: null } : task],
        ]);
        return [id, memoised(this.sensors, id, () => this.addSensor(id, keywords, task.origin?.at))];
      }),
    );
  }

  /** `leaf_tasks` follow all else; `root_tasks`, the DAG's own sensors and `latest_only` come before it. */
  addEnds(tasks: Named, groups: Named): void {
    const { py } = this.builder;
    const { metadata, site } = this.root;
    const named = (names: readonly string[]): Named => new Map([...tasks].filter(([id]) => names.includes(id)));
    const listed = (key: string): string[] => itemsOf(py, metadata.get(key)).map(({ value }) => textOf(py, value));
    const roots = named(listed('root_tasks'));
    const leaves = named([...listed('leaf_tasks'), ...mappingOf(py, metadata.get('leaf_tasks_from_dict')).keys()]);
    for (const [name, object] of new Map([...tasks, ...groups])) {
      const isFollowed = taskOf(object)?.downstream.size ?? this.groupsBeforeTasks.has(object);
      if (!isFollowed && !leaves.has(name) && !roots.has(name))
        for (const leaf of leaves.values()) this.link(object, leaf);
    }

    const first = [...groups].filter(([, group]) => !this.groupsAfterGroups.has(group));
    const tops = new Map([...tasks, ...first, ...this.sensors]);
    for (const [name, object] of tops) {
      if (roots.has(name) || !upstreamIds(object).every((id) => id.startsWith('wait_for_'))) continue;
      for (const task of roots.values()) this.link(task, object);
    }
    const sensors = this.sensorsFor(metadata);
    for (const [name, object] of tops) {
      if (upstreamIds(object).length > 0) continue;
      for (const [id, sensor] of sensors) if (id !== name) this.link(sensor, object);
    }
    const switchedOn = metadata.get('latest_only');
    if (!isOn(py, switchedOn, true)) return;
    const type = importString(py, 'airflow.operators.latest_only.LatestOnlyOperator');
    const latestOnly = this.addTask(type, 'latest_only', new Map(), switchedOn?.keyAt ?? site.nameAt);
    for (const object of new Map([...tops, ...sensors]).values())
      if (upstreamIds(object).length === 0) this.link(latestOnly, object);
  }

  private addSensor(id: string, keywords: Mapping, at: Span | undefined): Value {
    const { py } = this.builder;
    const type =
      this.root.metadata.get('wait_for_class')?.value ??
      importString(py, 'airflow.sensors.external_task.ExternalTaskSensor');
    const isEmpty = /^(Empty|Dummy)Operator$/.test(textOf(py, py.getAttribute(type, '__name__').value));
    return this.addTask(type, id, isEmpty ? new Map() : keywords, at ?? this.root.site.nameAt);
  }

  private addTask(type: Value, id: string, keywords: Mapping, at: Span): Value {
    const all = new Map(keywords).set('task_id', { value: id, origin: { at } }).set('dag', { value: this.dag.object });
    // No mapping holds its arguments, so the site is empty and no fix writes there.
    return callAt(this.builder.py, declaredAt(this.builder, at, { ...at, start: at.end }), type, all);
  }
}

/** For a group, only the tasks that were wired to the group itself. */
function upstreamIds(object: Value): string[] {
  const node = nodeOf(object);
  return [...((node instanceof GroupNode ? node : taskOf(object))?.upstream ?? [])].map(({ id }) => id);
}

/** gusty 0.23: a folder is a DAG, a folder within it a group, and a file a task (`GustyBuilder`). */
import { basename, join } from 'node:path/posix';
import { type Span, startOfFile } from '../../base/span';
import { takesArgument } from '../../facts/arguments';
import {
  type Call,
  type CallSite,
  functions,
  giveUp,
  type Keyed,
  List,
  listFolder,
  Module,
  pathOf,
  Property,
  PyClass,
  type Python,
  Unknown,
  type Value,
} from '../../python';
import type { Builder } from '../builder/builder';
import type { DagNode } from '../builder/nodes';
import { ownParametersOf } from '../library/operators';
import { builderOf } from '../library/registry';
import { importString } from '../library/support';
import { taskGroupClass } from '../library/task-groups';
import { isRefusedByStandardOperators } from '../library/tasks';
import { timeMembers } from '../library/time';
import {
  callAt,
  declaredAt,
  declareDag,
  generating,
  holding,
  isOn,
  lacks,
  type Mapping,
  mappingOf,
  only,
  reading,
  refuse,
  textOf,
} from './declared';
import { isSpecFile, type Parsing, readMetadata, readSpecs } from './gusty-specs';
import { type Level, wireLevels } from './gusty-wiring';

export const gustyMembers = functions({
  create_dag(call, py) {
    const builder = builderOf(py);
    const dag = reading(builder, undefined, call.site.nameAt, () =>
      createDag(builder, call, pathOf(py, call.value(0, 'dag_dir'))),
    );
    return dag ?? py.unknown('a DAG that is not read');
  },
  create_dags(call, py) {
    const builder = builderOf(py);
    reading(builder, undefined, call.site.nameAt, () => {
      const folder = pathOf(py, call.value(0, 'dags_dir'));
      for (const { name, kind } of listFolder(py, folder)) {
        if (kind !== 'folder' || name.endsWith('__')) continue;
        reading(builder, undefined, call.site.nameAt, () =>
          py.setItem(call.value(1, 'caller_env'), name, createDag(builder, call, join(folder, name))),
        );
      }
    });
    return null;
  },
  days_ago: (call, py) => py.invoke(timeMembers(py, 'days_ago') ?? null, call),
});

function createDag(builder: Builder, call: Call, path: string): Value {
  const { py } = builder;
  if (call.moreKeywords) giveUp(call.moreKeywords);
  const options = call.keywords;
  const folder = py.system.locate(path);
  const parsing = parsingOf(py, options);
  const { site, written } = metadataIn(builder, folder, parsing, call.site.nameAt);
  const metadata = new Map([...options, ...written]);
  const [weaker, stronger] = [options.get('default_args'), written.get('default_args')];
  if (weaker && stronger)
    metadata.set('default_args', holding(stronger, new Map([...mappingOf(py, weaker), ...mappingOf(py, stronger)])));
  metadata.set('dag_id', { value: basename(folder), origin: { at: site.nameAt } });

  return generating(builder, call, () => {
    const dag = declareDag(builder, site, metadata);
    const waitForDefaults = new Map(
      [options, written].flatMap((keys) => [...mappingOf(py, keys.get('wait_for_defaults'))]),
    );
    reading(builder, dag, site.nameAt, () => {
      const root: Level = { name: basename(folder), object: dag.object, metadata, site, tasks: new Map() };
      const levels = new Folders(builder, dag, options, parsing).read(folder, root);
      wireLevels(builder, dag, levels, waitForDefaults);
    });
    dag.isClosed = true;
    return dag.object;
  });
}

function parsingOf(py: Python, options: Mapping): Parsing {
  const given = options.get('dag_constructors');
  const named = (held: Keyed): [string, Keyed] => [textOf(py, py.getAttribute(held.value, '__name__').value), held];
  const constructors = [
    ...(given?.value instanceof List ? given.value.items.map(named) : mappingOf(py, given)),
    ...mappingOf(py, options.get('user_defined_macros')),
  ];
  return {
    constructors: new Map(constructors.map(([name, { value }]) => [name.replace(/^!/, ''), value])),
    hooks: mappingOf(py, options.get('parse_hooks')),
    rendersOnCreate: isOn(py, options.get('render_on_create')),
  };
}

function metadataIn(
  builder: Builder,
  folder: string,
  parsing: Parsing,
  fallback: Span,
): Pick<Level, 'site'> & { written: Mapping } {
  const file = join(folder, 'METADATA.yml');
  const exists = listFolder(builder.py, folder).some(({ name }) => name === basename(file));
  const written = exists ? readMetadata(builder.py, file, parsing) : new Map<string, Keyed>();
  return { written, site: (exists ? siteOf(builder, file, written) : undefined) ?? declaredAt(builder, fallback) };
}

/** A file has no key that names it, so its first key stands for it. */
function siteOf(builder: Builder, file: string, keys: Mapping): CallSite {
  const places = [...keys.values()].flatMap(({ keyAt }) => (keyAt?.file === file ? keyAt : []));
  const first = places.reduce((a, b) => (b.start < a.start ? b : a), places[0] ?? startOfFile(file));
  return declaredAt(builder, first, { ...first, end: Math.max(first.end, ...places.map(({ end }) => end)) + 1 });
}

const groupParameters = ['group_id', 'prefix_group_id', 'default_args', 'add_suffix_on_collision'];
const ownKeys =
  /^(operator|(external_)?dependencies|multi_task_spec|python_callable_partials|extra_callables|file_path)$/;

class Folders {
  constructor(
    private readonly builder: Builder,
    private readonly dag: DagNode,
    private readonly options: Mapping,
    private readonly parsing: Parsing,
  ) {}

  /** Builds the level's tasks and the groups within it, and returns it with those. */
  read(folder: string, level: Level): Level[] {
    const { builder, dag } = this;
    const { py } = builder;
    const entries = listFolder(py, folder);
    for (const { name, kind } of entries) {
      if (kind !== 'file' || !isSpecFile(name, this.parsing)) continue;
      const file = join(folder, name);
      reading(builder, dag, startOfFile(file), () => {
        for (const [id, keys] of readSpecs(py, file, this.parsing))
          this.addTask(level, id, keys, siteOf(builder, file, keys));
      });
    }
    for (const [id, held] of level.parent ? [] : mappingOf(py, this.options.get('leaf_tasks_from_dict'))) {
      const name = id.toLowerCase().trim();
      const site = declaredAt(builder, held.keyAt ?? level.site.nameAt);
      if (!level.tasks.has(name)) this.addTask(level, name, mappingOf(py, held), site);
    }
    if (!level.parent && isOn(py, level.metadata.get('ignore_subfolders'))) return [level];
    const groups = entries
      .filter(({ name, kind, isLink }) => kind === 'folder' && !isLink && !/^[_.]/.test(name))
      .map(({ name }) => join(folder, name))
      .filter((path) => py.system.files.kindOf(join(path, '.gustyignore')) === undefined);
    const below = (path: string): Level[] | undefined =>
      reading(builder, dag, level.site.nameAt, () => this.read(path, this.addGroup(path, level)));
    return [level, ...groups.flatMap((path) => below(path) ?? [])];
  }

  private addGroup(folder: string, parent: Level): Level {
    const { py } = this.builder;
    const name = basename(folder);
    const { site, written } = metadataIn(this.builder, folder, this.parsing, parent.site.nameAt);
    const defaults = only(
      mappingOf(py, this.options.get('task_group_defaults')),
      (key) => !key.endsWith('dependencies'),
    );
    const metadata = new Map([...defaults, ...written]);
    const keywords = new Map<string, Keyed>([
      ['group_id', { value: name }],
      ['prefix_group_id', { value: false }],
      ['dag', { value: this.dag.object }],
      ...only(metadata, (key) => groupParameters.includes(key)),
    ]);
    if (parent.parent) keywords.set('parent_group', { value: parent.object });
    return { name, parent, metadata, site, object: callAt(py, site, taskGroupClass, keywords), tasks: new Map() };
  }

  private addTask(level: Level, written: string, keys: Mapping, site: CallSite): void {
    const { py } = this.builder;
    const path = keys.get('operator');
    if (!path) {
      refuse(this.builder, this.dag, lacks(written, 'operator'), site.nameAt);
      return;
    }
    const has = (key: string): boolean => level.parent !== undefined && isOn(py, level.metadata.get(key));
    const [prefixed, suffixed] = [`${level.name}_${written}`, `${written}_${level.name}`];
    const id = has('suffix_group_id') ? suffixed : has('prefix_group_id') ? prefixed : written;
    const operator = operatorNamed(py, textOf(py, path.value));
    const keywords = only(keys, this.parameterTest(operator));
    keywords.set('task_id', { value: id, origin: { at: site.nameAt } }).set('dag', { value: this.dag.object });
    if (level.parent) keywords.set('task_group', { value: level.object });
    level.tasks.set(id, { keys, site, object: callAt(py, site, operator, keywords) });
  }

  /** gusty hands an operator only the keys that it, its first base or `BaseOperator` has a parameter for. */
  private parameterTest(operator: Value): (key: string) => boolean {
    const { py, version } = this.builder;
    const classes = operator instanceof PyClass ? [operator, operator.bases[0]] : [undefined];
    const signatures = classes.map((type) => type && ownParametersOf(type));
    const listed = ['_gusty_parameters', 'template_fields'].flatMap((name) => {
      const value = classes[0]?.lookUp(name)?.value;
      return value === undefined || value instanceof Unknown || value instanceof Property ? [] : py.values(value);
    });
    const names = new Set([...listed, ...signatures.flatMap((signature) => [...(signature?.names ?? [])])]);
    const mayTakeMore = signatures.includes(undefined) && signatures[0]?.takesAny !== false;
    return (key) =>
      names.has(key) ||
      takesArgument('task', key, version) ||
      (mayTakeMore && !ownKeys.test(key) && !isRefusedByStandardOperators(key));
  }
}

/** `local.MyOperator` is in `operators/my_operator.py` of Airflow's home. */
function operatorNamed(py: Python, path: string): Value {
  if (!path.startsWith('local.')) return importString(py, path);
  const name = path.slice(path.lastIndexOf('.') + 1);
  const stem = name.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, '_').toLowerCase();
  const module = py.modules.get(stem) ?? py.runFile(join(py.system.workingFolder, 'operators', `${stem}.py`), stem);
  return module instanceof Module ? py.getAttribute(module, name).value : importString(py, path);
}

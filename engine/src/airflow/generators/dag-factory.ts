/** dag-factory 0.23 and 1.1: which YAML files it reads, and the DAG that each entry in them gives. */
import { join } from 'node:path/posix';
import { readText } from '../../base/files';
import { requirementsIn } from '../../base/requirements';
import type { Span } from '../../base/span';
import { compareVersions, type Version } from '../../base/version';
import { takesArgument } from '../../facts/arguments';
import { argumentSpelling } from '../../facts/renamed-arguments';
import {
  Bag,
  type Call,
  Dict,
  filesBelow,
  fn,
  functions,
  type Keyed,
  known,
  pathOf,
  type Python,
  type Value,
} from '../../python';
import type { Builder } from '../builder/builder';
import { isIgnored } from '../discovery/airflowignore';
import { foldersAbove } from '../discovery/folders';
import { builderOf } from '../library/registry';
import { importString } from '../library/support';
import { defaultArgsOf, readConfig, readDefaults } from './dag-factory-config';
import { addTasks } from './dag-factory-tasks';
import {
  declaredAt,
  declareDag,
  generating,
  holding,
  type Mapping,
  mappingOf,
  mergedDeeply,
  only,
  orUnknown,
  reading,
  textOf,
} from './declared';

/** One YAML file, or a dictionary in its place. */
interface Source {
  readonly file?: string;
  readonly config?: Keyed;
  readonly defaultsFolder: string;
  readonly defaults?: Keyed;
  readonly release: Version;
  /** The file was only found in a folder, so it may be about anything. */
  readonly isFound?: boolean;
}

const [lastWithClass, newest]: [Version, Version] = ['0.23.0', '1.1.0'];

/** The release that the project pins. 1.0 reads more `defaults.yml` files than 0.x, and 1.1 honours `.airflowignore`. */
function releaseIn({ py, dagsFolder, root }: Builder): Version {
  const pins = foldersAbove(dagsFolder, root).flatMap((folder) =>
    ['requirements.txt', 'pyproject.toml'].flatMap((name) => {
      const text = readText(py.system.files, join(folder, name)) ?? '';
      return requirementsIn(text, 'dag[-_]factory').flatMap(({ range }) => {
        const [, major, minor] = /^(?:[=~]=)? *(\d+)\.(\d+)/.exec(range) ?? [];
        return major === undefined ? [] : [`${Number(major)}.${Number(minor)}.0` as const];
      });
    }),
  );
  return pins[0] ?? newest;
}

function given(call: Call, position: number, name: string): Keyed | undefined {
  return call.optional(position, name) === undefined ? undefined : call.find(position, name);
}

function located(py: Python, held: Keyed | undefined): string | undefined {
  return held && py.system.locate(pathOf(py, held.value));
}

const loadYamlDags = fn('load_yaml_dags', (call, py) => {
  const builder = builderOf(py);
  const generate = (source: Source): void => buildDags(builder, call, source, call.value(0, 'globals_dict'));
  reading(builder, undefined, call.site.nameAt, () => {
    const oldFolder = given(call, -1, 'default_args_config_path');
    const release = oldFolder ? lastWithClass : releaseIn(builder);
    const isOld = compareVersions(release, '1.0.0') < 0;
    const defaultsFolder = located(py, oldFolder ?? given(call, isOld ? 2 : 3, 'defaults_config_path'));
    const shared = {
      release,
      defaultsFolder: defaultsFolder ?? builder.dagsFolder,
      defaults: given(call, 5, 'defaults_config_dict'),
    };
    const file = located(py, given(call, isOld ? -1 : 2, 'config_filepath'));
    const config = given(call, 4, 'config_dict');
    if (file !== undefined || config) {
      generate({ ...shared, file, config });
      return;
    }

    const folder = located(py, given(call, 1, 'dags_folder')) ?? builder.dagsFolder;
    const suffix = given(call, isOld ? 3 : 6, 'suffix');
    const suffixes = suffix ? py.values(suffix.value).map((each) => textOf(py, each)) : ['.yaml', '.yml'];
    const honoursIgnoring = compareVersions(release, '1.1.0') >= 0;
    for (const found of filesBelow(py, folder)) {
      if (!suffixes.some((each) => found.endsWith(each))) continue;
      const query = { file: found, root: folder, files: py.system.files, environment: builder.environment };
      if (!honoursIgnoring || !isIgnored(query, folder))
        skippingFaults(builder, () => generate({ ...shared, file: found, isFound: true }));
    }
  });
  return null;
});

/** An error in a file that dag-factory only found costs that file's DAGs, and the Python file still imports. */
function skippingFaults(builder: Builder, generate: () => void): void {
  const [dagsBefore, faultsBefore] = [builder.dags.length, builder.faults.length];
  generate();
  for (const { message, at } of builder.faults.splice(faultsBefore))
    builder.unread(`dag-factory skips this file. ${message}`, { at }, builder.dags.slice(dagsBefore));
}

const dagFactoryClass = fn('DagFactory', (made, py) => {
  const builder = builderOf(py);
  const source = (): Source => ({
    file: located(py, given(made, 0, 'config_filepath')),
    config: given(made, 1, 'config'),
    defaultsFolder: located(py, given(made, 2, 'default_args_config_path')) ?? builder.dagsFolder,
    defaults: given(made, 3, 'default_args_config_dict'),
    release: lastWithClass,
  });
  const generate = (call: Call, into: Value): Value => {
    reading(builder, undefined, made.site.nameAt, () => buildDags(builder, call, source(), into));
    return into;
  };
  return new Bag(
    'DagFactory',
    functions({
      generate_dags: (call) => (generate(call, call.value(0, 'globals')), null),
      build_dags: (call) => generate(call, new Dict()),
      register_dags: (call) => py.call(py.getAttribute(call.value(1, 'globals'), 'update').value, [call.value(0)]),
      clean_dags: () => null,
    }),
  );
});

export const dagFactoryMembers = { load_yaml_dags: loadYamlDags, DagFactory: dagFactoryClass };

function buildDags(builder: Builder, call: Call, source: Source, into: Value): void {
  const { py } = builder;
  const { file, isFound } = source;
  const at = file !== undefined && isFound ? { file, start: 0, end: 0 } : call.site.nameAt;
  reading(builder, undefined, at, () => {
    // A file of another shape makes dag-factory log an error and go on to the next.
    const read = (): Mapping => (file === undefined ? mappingOf(py, source.config) : readConfig(py, file));
    const config = isFound ? py.attempt('TypeError', read) : read();
    const entries = [...(config ?? [])].filter(([name]) => name !== 'default' && name !== 'task_groups');
    if (!config || (isFound && !entries.every(([, { value }]) => known(value) instanceof Dict))) return;

    const isOld = compareVersions(source.release, '1.0.0') < 0;
    const global = source.defaults
      ? mappingOf(py, source.defaults)
      : readDefaults(py, source.defaultsFolder, isOld ? undefined : file);
    const own = mappingOf(py, config.get('default'));
    const defaults = new Map([...own, ...defaultArgsOf(py, [global, own])]);
    const forEveryDag = only(global, (name) => !isOld && name !== 'default_args');
    for (const [id, held] of entries) {
      const nameAt = held.keyAt ?? at;
      reading(builder, undefined, nameAt, () => {
        const keys = mergedDeeply(py, defaults, new Map([...forEveryDag, ...mappingOf(py, held)]));
        if (isFound && !keys.has('tasks')) return;
        const dag = generating(builder, call, () => buildDag(builder, id, keys, nameAt, held.origin?.at));
        py.setItem(into, id, dag);
      });
    }
  });
}

/** Arguments of `DAG` that dag-factory has no key for. */
const notPassedOn = ['auto_register', 'fail_fast', 'fail_stop', 'max_consecutive_failed_dag_runs', 'task_group'];

function buildDag(builder: Builder, id: string, keys: Mapping, nameAt: Span, at: Span | undefined): Value {
  const { py, version } = builder;
  const written = withDates(
    py,
    only(keys, (name) => name !== 'tasks' && name !== 'task_groups'),
  );
  const rename = (from: string, to: string, convert = (value: Value): Value => value): void => {
    const held = written.get(from);
    written.delete(from);
    if (held) written.set(to, { ...held, value: orUnknown(py, () => convert(held.value)) });
  };
  written.set('dag_id', { value: id, origin: { at: nameAt } });
  rename('default_args', 'default_args', (value) => holding({ value }, withDates(py, mappingOf(py, { value }))).value);
  rename('dagrun_timeout_sec', 'dagrun_timeout', (seconds) => timedelta(py, 'seconds', seconds));
  // dag-factory takes either name of each on any release, and the old one wins.
  rename('concurrency', argumentSpelling('max_active_tasks', version));
  if (!takesArgument('dag', 'schedule_interval', version)) rename('schedule_interval', 'schedule');
  for (const name of ['schedule', 'schedule_interval', 'timetable'])
    rename(name, name, (value) => scheduleOf(py, value));

  const isPassedOn = (name: string): boolean => takesArgument('dag', name, version) && !notPassedOn.includes(name);
  const dag = declareDag(builder, declaredAt(builder, nameAt, at), written, isPassedOn);
  reading(builder, dag, nameAt, () => addTasks(builder, dag, keys));
  dag.isClosed = true;
  dag.passesSettings = true;
  return dag.object;
}

/** Any other mapping, and a list, names assets. */
function scheduleOf(py: Python, value: Value): Value {
  if (typeof value === 'string') return value.trim().toLowerCase() === 'none' ? null : value;
  if (!(value instanceof Dict)) return value;
  const [callable, timetable] = [value.get('callable'), value.get('timetable')];
  if (callable)
    return py.call(importString(py, textOf(py, callable.value)), [], mappingOf(py, value.get('params'))).value;
  if (!timetable) return value;
  return py.call(importString(py, 'airflow.timetables.assets.AssetOrTimeSchedule'), [], [['timetable', timetable]])
    .value;
}

function withDates(py: Python, keys: Mapping): Map<string, Keyed> {
  const result = new Map(keys);
  for (const [name, held] of only(keys, (each) => each === 'start_date' || each === 'end_date')) {
    const zone = keys.get('timezone')?.value ?? 'UTC';
    if (held.value !== null) result.set(name, { ...held, value: orUnknown(py, () => dateOf(py, held.value, zone)) });
  }
  return result;
}

/** `get_datetime`: a date that is read in `zone`, or a time before midnight such as `2 days`. */
function dateOf(py: Python, written: Value, zone: Value): Value {
  const pendulum = (name: string, ...args: Value[]): Value => py.call(importString(py, `pendulum.${name}`), args).value;
  const [, count, unit] = /^(\d+)\s+(day|hour|minute|second)/i.exec(textOf(py, written)) ?? [];
  if (unit !== undefined)
    return py.operate('-', pendulum('today', zone), timedelta(py, `${unit.toLowerCase()}s`, Number(count)));
  const replace = py.getAttribute(pendulum('parse', textOf(py, written)), 'replace').value;
  return py.call(replace, [], [['tzinfo', pendulum('timezone', zone)]]).value;
}

function timedelta(py: Python, unit: string, count: Value): Value {
  return py.call(importString(py, 'datetime.timedelta'), [], [[unit, count]]).value;
}

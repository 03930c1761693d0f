/** What the names in the `airflow` package are. They have moved between modules often, so the last part decides. */
import { compareVersions, type Version } from '../../base/version';
import { holds } from '../../facts/behaviour';
import { Bag, fn, functions, memberOf, PyClass, type Python, type Value } from '../../python';
import { applyDefaults } from './apply-defaults';
import { dagClass, dagDecorator } from './dags';
import { configuration, createPoolFunction, dagsFolderOf, poolClass, variableClass } from './deployment';
import { exceptionClass } from '../builder/exceptions';
import { stringEnum, triggerRuleClass } from './enums';
import { helperFunctions } from './helpers';
import { mappedOperator } from './task-classes';
import { builderOf, taskOf } from './registry';
import { XComArg } from './results';
import { assetDecorator, scheduleMembers } from './schedules';
import { operatorClass } from './stand-ins';
import { importString } from './support';
import { roleDecorators, taskDecorator, TaskDecorators } from './task-decorator';
import { groupObject, taskGroupClass, taskGroupDecorator } from './task-groups';
import { timeMembers } from './time';
import { wiringFunctions } from './wiring';

const currentDag = fn('get_current', (_call, py) => builderOf(py).currentDag?.object ?? null);
const currentGroup = fn('get_current', (_call, py) => {
  const group = builderOf(py).currentGroup();
  return group ? groupObject(builderOf(py), group) : null;
});

const members: Readonly<Record<string, Value>> = {
  ...wiringFunctions,
  ...scheduleMembers,
  ...helperFunctions,
  ...functions({
    import_string: (call, py) => importString(py, call.string(0, 'dotted_path')),
  }),
  apply_defaults: applyDefaults,
  DAG: dagClass,
  get_parsing_context: fn(
    'get_parsing_context',
    () => new Bag('AirflowParsingContext', { dag_id: null, task_id: null }),
  ),
  TaskGroup: taskGroupClass,
  Variable: variableClass,
  Pool: poolClass,
  create_pool: createPoolFunction,
  DagContext: new PyClass('DagContext', {
    isPartial: true,
    members: { get_current: currentDag, get_current_dag: currentDag },
  }),
  TaskGroupContext: new PyClass('TaskGroupContext', {
    isPartial: true,
    members: { get_current: currentGroup, get_current_task_group: currentGroup },
  }),
  XComArg: new PyClass('XComArg', {
    isPartial: true,
    hooks: {
      construct(_type, call) {
        const task = taskOf(call.value(0, 'operator'));
        return task
          ? new XComArg([task], call.optional(1, 'key') === undefined ? 'whole' : 'other')
          : call.value(0, 'operator');
      },
    },
  }),
};

const decorators: Readonly<Record<string, Value>> = {
  ...roleDecorators,
  dag: dagDecorator,
  task: new TaskDecorators(),
  task_group: taskGroupDecorator,
  asset: assetDecorator,
};

/** Elsewhere these names are modules, as in `airflow.models.dag`. */
const decoratorModule = /\.(decorators|sdk|dag|task_group|setup_teardown|python)$/;

/** Values that code can change or that depend on the deployment, so each run makes its own. */
const perRun: Readonly<Record<string, (py: Python) => Value>> = {
  WeightRule: () => stringEnum('WeightRule', ['downstream', 'upstream', 'absolute']),
  conf: configuration,
  DAGS_FOLDER: dagsFolderOf,
  AIRFLOW_HOME: (py) => py.system.workingFolder,
  get_airflow_home: (py) => fn('get_airflow_home', () => py.system.workingFolder),
  __version__: (py) => builderOf(py).version,
};

function isOperatorName(name: string): boolean {
  return /^_?[A-Z]\w*(Operator|Sensor)(Async|V\d)?$/.test(name) || name === 'ExternalTaskMarker';
}

export function resolveName(py: Python, path: string): Value | undefined {
  const dot = path.lastIndexOf('.');
  const [module, name] = [path.slice(0, dot), path.slice(dot + 1)];
  if (isOperatorName(name) && !/^(Mapped|Abstract|Decorated)Operator$/.test(name)) return operatorClass(py, path);
  if (!path.startsWith('airflow.')) return undefined;
  if (name === 'TriggerRule') return triggerRuleClass(py, path.startsWith('airflow.sdk.'));
  if (name === mappedOperator.name) return mappedOperator;
  if (module.endsWith('.exceptions') && /^[A-Z]/.test(name)) return exceptionClass(name);
  if (path === 'airflow.version.version') return builderOf(py).version;
  const [, major, minor] = /^AIRFLOW_V_(\d+)_(\d+)_PLUS$/.exec(name) ?? [];
  if (major !== undefined) return compareVersions(builderOf(py).version, `${Number(major)}.${Number(minor)}.0`) >= 0;
  const variant = module.includes('.decorators') ? /^(\w+)_task$/.exec(name)?.[1] : undefined;
  if (variant !== undefined) return memberOf(roleDecorators, variant) ?? fn(name, taskDecorator(variant));
  return (
    memberOf(members, name) ??
    memberOf(perRun, name)?.(py) ??
    (decoratorModule.test(module) ? memberOf(decorators, name) : undefined) ??
    (/\.(timezone|dates)$/.test(module) ? timeMembers(py, name) : undefined)
  );
}

/** The imports that code tries in turn to work on both Airflow 2 and 3. */
export function whyMissingIn(version: Version, path: string): string | undefined {
  if (/^airflow\.sdk(\.|$)/.test(path) && !holds('hasTaskSdk', version))
    return `Airflow ${version} has no \`airflow.sdk\``;
  const isRemoved = path === 'airflow.utils.dates.days_ago' && !holds('hasDaysAgo', version);
  return isRemoved ? `Airflow ${version} has no \`days_ago\`` : undefined;
}

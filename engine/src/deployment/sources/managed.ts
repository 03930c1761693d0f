import { assumed, type Fact, mapFact, placeOf, valueOf } from '../../base/fact';
import { code } from '../../base/text';
import { mwaaDefaults, mwaaTasksPerWorker } from '../../facts/platforms';
import type { UsedName } from '../../facts/settings-used';
import type { Homes } from '../../model/environment';
import type { Description, Option, Process } from '../deployment';
import { isOpen } from '../formats/hcl-values';
import { platformsChoice, unknownValue } from '../formats/text';
import { dig, entriesOf, factAt, type Layers, textAt, type Tree, variablesOf } from '../formats/tree';
import { pinOfTag } from './version-pins';

type Managed = Omit<Description, 'name'>;

/** Amazon MWAA, from the arguments of `aws_mwaa_environment`. */
export function describeMwaa(tree: Tree): Managed {
  const resource = [tree];
  const byDefault = (value: string | number): Fact<string> => assumed(String(value), "MWAA's default");
  const environmentClass = factAt(resource, 'environment_class') ?? byDefault(mwaaDefaults.environmentClass);
  const isUnscaled = valueOf(environmentClass) === mwaaDefaults.unscaled;
  // MWAA turns each key into a variable, so its letter case does not matter.
  const options = dig(resource, 'airflow_configuration_options');
  const process = processOf(options, 'dot', (key) => key.toLowerCase(), []);
  const tasksPerWorker = tasksPerWorkerOf(environmentClass, tree);
  const count = isUnscaled ? byDefault(1) : (factAt(resource, 'max_workers') ?? byDefault(mwaaDefaults.maxWorkers));
  return {
    kind: 'managed',
    sources: [tree.at.file],
    pins: pinOfTag(factAt(resource, 'airflow_version')),
    scheduler: process,
    schedulers: factAt(resource, 'schedulers') ?? byDefault(isUnscaled ? 1 : mwaaDefaults.schedulers),
    workers: [{ name: 'default', executor: 'celery', process, count }],
    platform: {
      name: 'MWAA',
      at: tree.at,
      choosesCapacity: true,
      imposed: new Map<UsedName, Fact<string>>([
        ['core.executor', assumed('CeleryExecutor', 'MWAA runs Celery')],
        ['celery.worker_concurrency', tasksPerWorker],
      ]),
    },
    settingsHome: homeOf(process, 'dot', resource, 'airflow_configuration_options'),
  };
}

function tasksPerWorkerOf(environmentClass: Fact<string>, { at }: Tree): Fact<string> {
  if (environmentClass.kind === 'unknown') return environmentClass;
  const tasks = mwaaTasksPerWorker.get(environmentClass.value);
  const name = code(environmentClass.value);
  return tasks === undefined
    ? unknownValue(`The size of a worker of class ${name} is not known.`, placeOf(environmentClass) ?? at)
    : assumed(String(tasks), `MWAA's default for ${name}`, placeOf(environmentClass));
}

/** Cloud Composer, from the blocks of `google_composer_environment` or the flat inputs of Google's module. */
export function describeComposer(tree: Tree): Managed {
  const config = [...dig([tree], 'config'), tree];
  const software = [...dig(config, 'software_config'), tree];
  const workloads = [...dig(config, 'workloads_config'), tree];
  const image = factAt(software, 'image_version');
  const variables = variablesOf(dig(software, 'env_variables'));
  const refused = variables.filter(({ name }) => /^AIRFLOW__\w+__\w+$/.test(name));
  const process = processOf(
    dig(software, 'airflow_config_overrides'),
    'hyphen',
    (key) => key.replaceAll('.', '__').replace('-', '.'),
    variables.filter((variable) => !refused.includes(variable)),
  );
  const chosen = (what: string): Fact<string> =>
    platformsChoice(`The ${what} is not set here, so Composer chooses it.`, tree.at);
  const count = factAt(workloads, 'worker', 'max_count') ?? factAt(config, 'node_count') ?? chosen('number of workers');
  const executor = textAt(software, 'image_version')?.startsWith('composer-3')
    ? 'CeleryKubernetesExecutor'
    : 'CeleryExecutor';
  return {
    kind: 'managed',
    sources: [tree.at.file],
    pins: pinOfTag(image && mapFact(image, (text) => text.replace(/^composer-.*?(?=airflow|$)/, ''))),
    scheduler: process,
    schedulers:
      factAt(workloads, 'scheduler', 'count') ?? factAt(software, 'scheduler_count') ?? chosen('number of schedulers'),
    workers: [{ name: 'default', executor: 'celery', process, count }],
    platform: {
      name: 'Composer',
      at: tree.at,
      choosesCapacity: true,
      imposed: new Map([['core.executor', assumed(executor, 'Composer runs it')]]),
    },
    problems: refused.map(({ name, nameAt }) => ({
      kind: 'invalid',
      message: `Composer refuses ${code(name)} as a variable: a setting goes in ${code('airflow_config_overrides')}.`,
      at: nameAt,
    })),
    settingsHome: homeOf(process, 'hyphen', software.slice(0, 1), 'airflow_config_overrides'),
  };
}

function processOf(
  options: Layers,
  notation: 'dot' | 'hyphen',
  settingOf: (key: string) => string,
  variables: Process['variables'],
): Process {
  const injected = variablesOf(options).map((variable): Option => ({
    ...variable,
    notation,
    setting: settingOf(variable.name),
  }));
  const [whole] = options;
  const reason = 'These settings are worked out when they are deployed.';
  return {
    variables,
    injected,
    file: [],
    unread: whole && isOpen(whole) ? { affects: 'size', reason, at: whole.at } : undefined,
  };
}

/** Beside another setting, or in a new attribute `within` of the block that has none. */
function homeOf({ injected = [] }: Process, form: 'dot' | 'hyphen', block: Layers, within: string): Homes['settings'] {
  if (injected[0]) return { form, at: injected[0].nameAt };
  const last = entriesOf(block).at(-1);
  return last && dig(block, within).length === 0 ? { form, at: last.keyAt, within } : undefined;
}

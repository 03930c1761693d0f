import type { Fact } from '../../base/fact';
import { code } from '../../base/text';
import { chartDefaults } from '../../facts/platforms';
import type { Option, Process, Variable, WorkerSet } from '../deployment';
import { dig, factAt, flagAt, itemsOf, keysOf, type Layers, textAt, variablesOf } from '../formats/tree';
import { commandsOfParts, embedded } from '../formats/yaml-commands';
import { fixedOption } from '../notation';
import {
  type Chart,
  chartDefault,
  type ChartDescription,
  imageOf,
  listedVariables,
  mountPathsOf,
  platformOf,
  rendered,
  renderedAt,
} from './helm-values';
import { appliedWith, dataOf, resourcesOf, seenFrom } from './manifests';
import { roleOf, workerFlags } from './roles';
import { pinOfTag } from './version-pins';

/** Apache Airflow's own chart, which writes `config` into `airflow.cfg`, so that every variable beats it. */
export function readOfficialChart(chart: Chart): ChartDescription {
  const { values } = chart;
  const repository = factAt(values, 'images', 'airflow', 'repository') ?? factAt(values, 'defaultAirflowRepository');
  const image = imageOf(
    chart,
    repository,
    factAt(values, 'images', 'airflow', 'tag') ?? factAt(values, 'defaultAirflowTag'),
  );
  const shared = [...sharedVariables(chart), ...image.variables];
  const file = configOptions(chart);
  const processOf = (component: Layers): Process => ({
    variables: [...listedVariables(chart, dig(component, 'env')), ...shared],
    file,
  });
  const scheduler = processOf(dig(values, 'scheduler'));
  const stated = pinOfTag(factAt(values, 'airflowVersion'));
  const pins = image.dockerfile ? [...stated, ...image.pins] : [...image.pins, ...stated];
  const hasProcessor = flagAt(values, 'dagProcessor', 'enabled') ?? !/^[12]\./.test(pins[0]?.value ?? '');

  const groups = workerGroups(values);
  const home = values[0]?.at.file === chart.file ? values[0].at : undefined;
  return {
    sources: [...(image.dockerfile ? [image.dockerfile] : []), ...shared.map(({ nameAt }) => nameAt.file)],
    pins,
    scheduler,
    parser: hasProcessor ? processOf(dig(values, 'dagProcessor')) : scheduler,
    schedulers: renderedAt(chart, values, 'scheduler', 'replicas') ?? chartDefault(chartDefaults.replicas),
    workers: groups.map(({ name, layers }) => workerSet(chart, name, layers, processOf(layers))),
    platform: platformOf(chart),
    volumes: mountPathsOf([
      ...dig(values, 'volumeMounts'),
      ...[dig(values, 'workers', 'kubernetes'), ...groups.map(({ layers }) => layers)].flatMap((layers) =>
        dig(layers, 'extraVolumeMounts'),
      ),
    ]),
    // The community chart takes variables under `config`, and the two are often confused.
    problems: variablesOf(dig(values, 'config'))
      .filter(({ name }) => name.startsWith('AIRFLOW__'))
      .map(({ name, nameAt }) => ({
        kind: 'invalid',
        message: `The official chart does not take ${code(name)} under ${code('config')}, which holds sections. A variable goes under ${code('env')}.`,
        at: nameAt,
      })),
    settingsHome: home && { form: 'chart-config', at: home },
  };
}

function configOptions(chart: Chart): Option[] {
  const config = dig(chart.values, 'config');
  const written = keysOf(config).flatMap((section) =>
    variablesOf(dig(config, section)).map((variable): Option => ({
      ...variable,
      notation: 'section',
      setting: `${section}.${variable.name}`,
    })),
  );
  // The chart's own line for the executor only passes the top-level key on.
  const isRelay = ({ setting, value }: Option): boolean =>
    setting === 'core.executor' && value.kind === 'declared' && value.value.includes('.Values.executor');
  const options = [
    ...written.filter((option) => !isRelay(option)),
    ...fixedOption('core.executor', variablesOf(chart.values), 'executor'),
  ];
  return options.map((option) => ({ ...option, value: rendered(chart, option.value) }));
}

/** In the order of `custom_airflow_environment`, reversed. `envFrom` loses to all of them. */
function sharedVariables(chart: Chart): Variable[] {
  const { values } = chart;
  const references = textAt(values, 'extraEnvFrom') ?? '';
  const referenced = (group: string, field: string): Variable[] =>
    keysOf(dig(values, group))
      .filter((name) => references.includes(name))
      .flatMap((name) => variablesOf(embedded(chart.workspace, dig(values, group, name, field))));
  const named = itemsOf(embedded(chart.workspace, dig(values, 'extraEnvFrom'))).map((item) =>
    textAt([item], 'configMapRef', 'name'),
  );
  const maps = (named.length > 0 ? chart.manifests.flatMap(resourcesOf) : []).filter(
    ({ kind, name }) => kind === 'ConfigMap' && named.includes(name),
  );
  const applied = appliedWith(chart.workspace, [chart.file], maps).get(chart.file) ?? [];
  // The last that is named wins.
  const beside = seenFrom(undefined, applied)
    .sort((a, b) => named.lastIndexOf(b.name) - named.lastIndexOf(a.name))
    .flatMap(dataOf);
  return [
    ...listedVariables(chart, embedded(chart.workspace, dig(values, 'extraEnv'))),
    ...listedVariables(chart, dig(values, 'secret'), 'envName'),
    ...listedVariables(chart, dig(values, 'env')),
    ...[...referenced('extraConfigMaps', 'data'), ...referenced('extraSecrets', 'stringData'), ...beside].map(
      (variable) => ({
        ...variable,
        value: rendered(chart, variable.value),
      }),
    ),
  ];
}

/** Each set inherits from `workers.celery`, and that from the older keys directly under `workers`. */
function workerGroups(values: Layers): { name: string; layers: Layers }[] {
  const common = [...dig(values, 'workers', 'celery'), ...dig(values, 'workers')];
  const sets = itemsOf(dig(common, 'sets')).map((set) => ({
    name: textAt([set], 'name') ?? 'set',
    layers: [set, ...common],
  }));
  return flagAt(common, 'enableDefault') === false ? sets : [{ name: 'default', layers: common }, ...sets];
}

function workerSet(chart: Chart, name: string, layers: Layers, process: Process): WorkerSet {
  const given = (...path: string[]): Layers => dig(layers, ...path).filter(({ kind }) => kind !== 'nothing');
  const scaledBy = (scaler: 'keda' | 'hpa'): Fact<string> | undefined =>
    flagAt(given(scaler, 'enabled'))
      ? (renderedAt(chart, given(scaler, 'maxReplicaCount')) ?? chartDefault(chartDefaults[scaler]))
      : undefined;
  const parts = [given('command')[0], given('args')[0]].filter((part) => part !== undefined);
  const lookup = (): undefined => undefined;
  const commands = commandsOfParts(chart.workspace, parts, lookup);
  // The chart's own command gets the word `worker` from a template.
  const words =
    commands.find((each) => roleOf(each) === 'celery') ??
    commands.findLast((each) => each.some(({ text }) => text === 'worker')) ??
    [];
  const flags = workerFlags(words, process, lookup);
  const queue = factAt(given('queue'));
  const [concurrency, autoscale, queues] = [flags.concurrency, flags.autoscale, flags.queues].map(
    (flag) => flag && rendered(chart, flag),
  );
  return {
    name,
    executor: 'celery',
    process,
    count:
      scaledBy('keda') ??
      scaledBy('hpa') ??
      renderedAt(chart, given('replicas')) ??
      chartDefault(chartDefaults.replicas),
    concurrency,
    autoscale,
    // The chart's own arguments are a template that passes `queue` on.
    queues: queues?.kind === 'unknown' ? (queue ?? queues) : (queues ?? queue),
  };
}

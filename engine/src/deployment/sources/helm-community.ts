import { declared, type Fact } from '../../base/fact';
import { chartDefaults } from '../../facts/platforms';
import type { PoolSource, Process } from '../deployment';
import { unknownValue } from '../formats/text';
import { dig, factAt, flagAt, itemsOf, type Layers, variablesOf } from '../formats/tree';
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
import { poolOfMapping, poolSource } from './pool-exports';

/** The community's chart (airflow-helm), whose `airflow.config` holds variables. */
export function readCommunityChart(chart: Chart): ChartDescription {
  const { values } = chart;
  const own = dig(values, 'airflow');
  const image = imageOf(chart, factAt(own, 'image', 'repository'), factAt(own, 'image', 'tag'));
  const config = variablesOf(dig(own, 'config')).map((variable) => ({
    ...variable,
    value: rendered(chart, variable.value),
  }));
  const process: Process = {
    variables: [...listedVariables(chart, dig(own, 'extraEnv')), ...config, ...image.variables],
    injected: fixedOption('core.executor', variablesOf(own), 'executor'),
    file: [],
  };
  const sibling = config.find(({ nameAt }) => nameAt.file === chart.file);
  const home = own[0]?.at.file === chart.file ? own[0].at : undefined;
  return {
    sources: image.dockerfile ? [image.dockerfile] : [],
    pins: image.pins,
    scheduler: process,
    schedulers: renderedAt(chart, values, 'scheduler', 'replicas') ?? chartDefault(chartDefaults.replicas),
    workers: [{ name: 'default', executor: 'celery', process, count: workerCount(chart, dig(values, 'workers')) }],
    platform: platformOf(chart),
    volumes: mountPathsOf(
      [own, dig(values, 'workers'), dig(own, 'kubernetesPodTemplate')].flatMap((layers) =>
        dig(layers, 'extraVolumeMounts'),
      ),
    ),
    hidesConfigFile: image.base !== 'official',
    poolSources: poolsOf(dig(own, 'pools')),
    variables: new Map(listedVariables(chart, dig(own, 'variables'), 'key').map(({ name, value }) => [name, value])),
    settingsHome: sibling ? { form: 'variable', at: sibling.nameAt } : home && { form: 'chart-variables', at: home },
  };
}

function workerCount(chart: Chart, workers: Layers): Fact<string> {
  const [enabled] = dig(workers, 'enabled');
  if (enabled && flagAt([enabled]) === false) return declared('0', enabled.at);
  return flagAt(workers, 'autoscaling', 'enabled')
    ? (renderedAt(chart, workers, 'autoscaling', 'maxReplicas') ?? chartDefault(chartDefaults.communityAutoscaling))
    : (renderedAt(chart, workers, 'replicas') ?? chartDefault(chartDefaults.replicas));
}

function poolsOf(list: Layers): PoolSource[] {
  const items = itemsOf(list);
  const pools = items.flatMap((item) => {
    const [policy] = itemsOf(dig([item], 'policies'));
    const varying = policy && unknownValue("The pool's policies change its size with the time of day.", policy.at);
    return poolOfMapping(item).map((pool) => ({ ...pool, slots: varying ?? pool.slots }));
  });
  const [first] = items;
  return first && pools.length > 0
    ? [{ ...poolSource(first.at.file, pools), home: { form: 'chart', at: first.at } }]
    : [];
}

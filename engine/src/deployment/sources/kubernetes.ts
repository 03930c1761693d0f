import { groupBy } from '../../base/collections';
import { assumed, type Fact, type Gap, unknown } from '../../base/fact';
import { spanKey } from '../../base/span';
import type { Description, WorkerSet } from '../deployment';
import { lookupIn } from '../formats/env-file';
import { total } from '../formats/scalars';
import { unknownValue } from '../formats/text';
import { factAt, textAt } from '../formats/tree';
import { parseYamlStream } from '../formats/yaml';
import { shortPath, type Source, type ProjectFiles } from '../workspace';
import type { Image } from './dockerfile';
import { type Cluster, type Component, componentsOf, configIn, filledIn } from './kubernetes-pods';
import { build, isKustomization } from './kustomize';
import { appliedWith, dataOf, fileOf, mayBeManifest, type Resource, resourcesOf } from './manifests';
import { workerFlags } from './roles';
import { guarded, unreadable } from './unreadable';

/** One deployment for each Kustomize overlay, each other file that starts a scheduler, or failing those each ConfigMap of settings. */
export function readKubernetes(
  workspace: ProjectFiles,
  yaml: readonly Source[],
  images: readonly Image[],
): Description[] {
  const manifests = yaml.filter(mayBeManifest);
  if (!manifests.some(({ text }) => /airflow/i.test(text))) return [];
  const builds = yaml.filter(isKustomization).map((source) => ({ file: source.file, ...build(workspace, source) }));
  const bases = new Set(builds.flatMap(({ file, files }) => files.filter((each) => each !== file)));
  const overlays = builds
    .filter(({ file }) => !bases.has(file))
    .flatMap(({ file, resources, images: retagged, unread }) =>
      describe({ workspace, images, resources, retagged }, file, unread),
    );

  const built = new Set(builds.flatMap(({ resources }) => resources.flatMap(filesOf)));
  const plain = manifests.filter(({ file }) => !built.has(file));
  const resources = plain.flatMap(resourcesOf);
  const starters = resources.filter((each) => componentsOf({ workspace, images, resources }, each).some(isScheduler));
  const mains = [...new Set(starters.map(fileOf))];
  const described = [
    ...overlays,
    ...[...appliedWith(workspace, mains, resources)].flatMap(([main, own]) =>
      describe({ workspace, images, resources: own }, main),
    ),
    ...manifests.flatMap((source) => broken(workspace, source)),
  ];
  return described.length > 0
    ? described
    : [...groupBy(resources, fileOf)].flatMap(([file, own]) => describeSettings(workspace, file, own));
}

function isScheduler({ role }: Component): boolean {
  return role === 'scheduler' || role === 'standalone';
}

function filesOf({ layers }: Resource): string[] {
  return layers.map(({ at }) => at.file);
}

function broken(workspace: ProjectFiles, source: Source): Description[] {
  // A file with placeholders becomes YAML only once a tool has filled them in.
  if (!/AIRFLOW__|apache\/airflow/.test(source.text) || /\{[{%]/.test(source.text)) return [];
  const error = parseYamlStream(source).find((each) => each.error)?.error;
  return error ? [unreadable(workspace, 'manifests', source.file, error)] : [];
}

function describe(cluster: Cluster, main: string, unread?: Gap): Description[] {
  return guarded(cluster.workspace, 'manifests', main, () => {
    const components = cluster.resources
      .flatMap((each) => componentsOf(cluster, each))
      .map((each) => (unread ? { ...each, process: { variables: [], file: [], unread } } : each));
    const schedulers = components.filter(isScheduler);
    const [scheduler] = schedulers;
    if (!scheduler) return [];
    const countOf = ({ workload }: Component): Fact<string> =>
      unread ? unknown(unread) : replicasOf(cluster, workload);
    const workers = components.flatMap((each) => workersOf(each, countOf(each)));
    const used = components.flatMap(({ workload, process, config, image, scripts }) => [
      ...filesOf(workload),
      ...process.variables.map(({ valueAt }) => valueAt.file),
      ...scripts,
      ...[config?.path, image.dockerfile].filter((path) => path !== undefined),
    ]);
    const shared = scheduler.process.variables.find(
      ({ name, nameAt }) =>
        name.startsWith('AIRFLOW__') &&
        nameAt.file !== scheduler.image.dockerfile &&
        components.every(({ process }) => process.variables.some((each) => spanKey(each.nameAt) === spanKey(nameAt))),
    );
    const description: Description = {
      kind: 'manifests',
      name: shortPath(cluster.workspace, main),
      sources: [...new Set([main, ...used])],
      pins: [scheduler, ...components].flatMap(({ image }) => image.pins),
      scheduler: scheduler.process,
      parser: components.find(({ role }) => role === 'parser')?.process,
      otherProcesses: components.map(({ process }) => process),
      schedulers: total(schedulers.map(countOf)),
      workers: workers.length > 0 ? workers : undefined,
      isStandalone: scheduler.role === 'standalone',
      volumes: components.flatMap(({ volumes }) => volumes),
      problems: components.flatMap(({ config }) => config?.problems ?? []),
      settingsHome: shared && { form: 'variable', at: shared.nameAt },
    };
    return [description];
  });
}

function replicasOf({ resources }: Cluster, { name, layers }: Resource): Fact<string> {
  const scaler = resources.find(
    (each) => textAt(each.layers, 'spec', 'scaleTargetRef', 'name') === name && /^(Horizontal|Scaled)/.test(each.kind),
  );
  if (scaler) {
    const most = factAt(scaler.layers, 'spec', 'maxReplicas') ?? factAt(scaler.layers, 'spec', 'maxReplicaCount');
    return filledIn(most ?? assumed('100', "KEDA's default"));
  }
  return filledIn(factAt(layers, 'spec', 'replicas') ?? assumed('1', 'one pod'));
}

function workersOf({ workload, role, words, process }: Component, count: Fact<string>): WorkerSet[] {
  const at = workload.layers[0]?.at;
  if ((role !== 'celery' && role !== 'edge') || !at) return [];
  const flags = words
    ? workerFlags(words, process, lookupIn(process.variables))
    : { queues: unknownValue('A script starts these workers, so their queues are not known.', at) };
  return [{ name: workload.fullName ?? workload.name, executor: role, process, count, ...flags }];
}

/** ConfigMaps for pods that are described elsewhere. */
function describeSettings(workspace: ProjectFiles, file: string, resources: readonly Resource[]): Description[] {
  const data = resources.filter(({ kind }) => kind === 'ConfigMap').flatMap(dataOf);
  const variables = data.map((variable) => ({ ...variable, value: filledIn(variable.value) }));
  const first = variables.find(({ name }) => name.startsWith('AIRFLOW__'));
  const entry = data.find(({ name }) => name === 'airflow.cfg');
  const config = entry && configIn(workspace, entry);
  if (!first && !config) return [];
  return [
    {
      kind: 'files',
      name: shortPath(workspace, file),
      sources: [file],
      pins: [],
      scheduler: { variables, file: config?.options ?? [], unread: config?.unread },
      problems: config?.problems,
      settingsHome: first && { form: 'variable', at: first.nameAt },
    },
  ];
}

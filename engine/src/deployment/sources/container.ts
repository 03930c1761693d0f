import { join, resolve } from 'node:path/posix';
import { assumed, valueOf } from '../../base/fact';
import { code } from '../../base/text';
import { airflowHomes } from '../../facts/platforms';
import type { Layout, Mount, Process, Variable } from '../deployment';
import { lookupIn } from '../formats/env-file';
import type { Command } from '../formats/shell';
import { sourcesOf } from '../mounts';
import type { ProjectFiles } from '../workspace';
import { type ConfigFile, readConfigFile } from './airflow-cfg';
import type { Image } from './dockerfile';
import { readStartScripts } from './start-scripts';

export interface Container {
  readonly process: Process;
  readonly layout: Layout;
  /** The one file that Airflow reads in it, when that is a file of the workspace. */
  readonly config?: ConfigFile;
  /** The scripts of the workspace that start it. */
  readonly scripts: readonly string[];
}

/** An image that is started with variables and volumes, both strongest first. */
export function containerOf(
  workspace: ProjectFiles,
  image: Image,
  given: readonly Variable[],
  volumes: readonly Mount[],
  commands: readonly Command[] = [...(image.entrypoint ?? []), ...(image.command ?? [])],
): Container {
  // A volume hides what the image has there, and a deeper volume hides a shallower one.
  const mounted = volumes.toSorted((a, b) => b.target.length - a.target.length);
  const mounts = [...mounted, ...image.copies];
  const inherited = [...given, ...image.variables];
  const started = readStartScripts(
    { workspace, mounts, workdir: image.workdir, lookup: lookupIn(inherited) },
    commands,
  );
  const variables = [
    ...started.variables,
    ...inherited,
    ...(image.base === 'official' ? [] : executorShorthand(inherited)),
  ];
  const lookup = lookupIn(variables);
  const airflowHome = resolve('/', valueOf(lookup('AIRFLOW_HOME')) ?? homeOf(image, mounts));
  // `get_airflow_config`.
  const target = resolve(image.workdir, valueOf(lookup('AIRFLOW_CONFIG')) ?? join(airflowHome, 'airflow.cfg'));
  const [fromVolume] = sourcesOf(mounted, target);
  const copied = sourcesOf(image.copies, target).filter((path) => !image.leavesOut?.(path));
  const path = (fromVolume === undefined ? copied : [fromVolume]).find(
    (each) => workspace.files.kindOf(each) === 'file',
  );
  const config = path === undefined ? undefined : readConfigFile(workspace, path);
  return {
    process: { variables, file: config?.options ?? [], unread: config?.unread },
    layout: { airflowHome, mounts },
    config,
    scripts: started.sources,
  };
}

/** The entry points of puckel's and Bitnami's images, and of their many copies, choose the executor by these. */
function executorShorthand(variables: readonly Variable[]): Variable[] {
  return variables.flatMap(({ name, value, ...places }) => {
    const isShorthand = (name === 'EXECUTOR' || name === 'AIRFLOW_EXECUTOR') && value.kind === 'declared';
    const kind = isShorthand ? /^(Sequential|Local|Celery|Kubernetes)(Executor)?$/.exec(value.value)?.[1] : undefined;
    if (kind === undefined) return [];
    const because = `the image's entry point reads ${code(name)}`;
    return [{ ...places, name: 'AIRFLOW__CORE__EXECUTOR', value: assumed(`${kind}Executor`, because, places.valueAt) }];
  });
}

/** An image that we do not know keeps its home wherever its users mount their DAGs or configuration. */
function homeOf({ base }: Image, mounts: readonly Mount[]): string {
  if (base === 'official' || base === 'astro') return airflowHomes[base];
  const homes = mounts.flatMap(({ target }) => /^(.+?)\/(?:dags(?:\/|$)|airflow\.cfg$)/.exec(target)?.[1] ?? []);
  return homes[0] ?? airflowHomes.official;
}

import { basename, dirname, join } from 'node:path/posix';
import { startOfFile } from '../../base/span';
import { isTemplate, pathsOfKind } from '../candidates';
import type { Description } from '../deployment';
import { shortPath, sourcesAt, type ProjectFiles } from '../workspace';
import { readConfigFile } from './airflow-cfg';
import { containerOf } from './container';
import type { Image } from './dockerfile';
import { loadEnvFile } from './env-files';

/** The files that are surely Airflow's: one of that name, or another with one of its sections and settings. */
export function findConfigFiles(workspace: ProjectFiles): string[] {
  const paths = pathsOfKind(workspace, 'cfg').filter((path) => !isTemplate(path));
  const isAirflows = (text: string): boolean =>
    /^\[(core|scheduler|celery)\]/m.test(text) &&
    /^(parallelism|executor|dags_folder|max_active_\w+|\w+_concurrency)\s*[=:]/m.test(text);
  const others = sourcesAt(
    workspace,
    paths.filter((path) => !isAirflowCfg(path)),
  ).filter(({ text }) => isAirflows(text));
  return [...paths.filter(isAirflowCfg), ...others.map(({ file }) => file)];
}

export function isAirflowCfg(path: string): boolean {
  return basename(path).toLowerCase() === 'airflow.cfg';
}

/** The folder that a configuration file serves: its own, or the one above `config/`. */
export function servedFolder(path: string): string {
  return /^(config|conf|configs)$/.test(basename(dirname(path))) ? dirname(dirname(path)) : dirname(path);
}

/**
 * Environments made of files that no deployment file uses: a Dockerfile, an `airflow.cfg` and the `.env` beside
 * them form one, and any other env file with settings, or script that exports some and starts Airflow, forms its own. `isBesideDeployment` marks leftovers.
 */
export function readLooseFiles(
  workspace: ProjectFiles,
  configFiles: readonly string[],
  images: readonly Image[],
  used: ReadonlySet<string>,
  isBesideDeployment: (folder: string) => boolean,
): Description[] {
  const unused = (paths: readonly string[]): string[] => paths.filter((path) => !used.has(path));
  const found: Description[] = [];
  const isTaken = (path: string): boolean => found.some(({ sources }) => sources.includes(path));
  const add = (main: string, parts: Parts): void => {
    const isLeftover = isBesideDeployment(servedFolder(main)) || parts.isLeftover;
    found.push({ ...describe(workspace, main, parts), kind: isLeftover ? 'leftover' : 'files' });
  };
  const envBeside = (path: string): string | undefined => unused([join(servedFolder(path), '.env')])[0];
  const cfgBeside = (path: string): string | undefined =>
    unused(configFiles).find((cfg) => isAirflowCfg(cfg) && servedFolder(cfg) === dirname(path));

  for (const image of images) {
    const { dockerfile = '' } = image;
    if (!used.has(dockerfile)) add(dockerfile, { image, cfg: cfgBeside(dockerfile), env: envBeside(dockerfile) });
  }
  for (const cfg of unused(configFiles)) if (!isTaken(cfg)) add(cfg, { cfg, env: envBeside(cfg) });
  for (const env of unused(pathsOfKind(workspace, 'env'))) {
    if (isTaken(env) || isTemplate(env)) continue;
    const { variables, problems } = loadEnvFile(workspace, env);
    const isAirflows = variables.some(({ name }) => /^AIRFLOW_(_|VAR_|CORE_)/i.test(name));
    const isPlain = basename(env) === '.env';
    const setsSettings = variables.some(({ name }) => /^AIRFLOW_(_|CORE_)/i.test(name));
    const isUnreadable = variables.length === 0 && problems.length > 0;
    if (isPlain ? isAirflows || isUnreadable : setsSettings)
      add(env, { env, cfg: isPlain ? undefined : cfgBeside(env), isLeftover: !isPlain });
  }
  for (const { file, text } of sourcesAt(workspace, unused(pathsOfKind(workspace, 'script')))) {
    const starts = /^[^#\n]*\bairflow +(scheduler|standalone)\b/m.test(text) && /^export +AIRFLOW__/m.test(text);
    if (starts && file.endsWith('.sh') && !isTaken(file)) add(file, { env: file, cfg: cfgBeside(file) });
  }
  return found;
}

interface Parts {
  readonly image?: Image;
  readonly cfg?: string;
  readonly env?: string;
  readonly isLeftover?: boolean;
}

function describe(workspace: ProjectFiles, main: string, { image, cfg, env }: Parts): Omit<Description, 'kind'> {
  const envFile = env === undefined ? undefined : loadEnvFile(workspace, env);
  const variables = envFile?.variables ?? [];
  const container = image && containerOf(workspace, image, variables, []);
  // Whoever runs a bare image may mount the file beside it, so that one counts even when it is not copied in.
  const config = container?.config ?? (cfg === undefined ? undefined : readConfigFile(workspace, cfg));
  const firstSetting = variables.find(({ name, value }) => name.startsWith('AIRFLOW__') && value.kind !== 'assumed');
  const sources = [main, ...(config ? [config.path] : []), ...(envFile?.sources ?? []), ...(container?.scripts ?? [])];
  return {
    name: shortPath(workspace, main),
    sources: [...new Set(sources)],
    pins: image?.pins ?? [],
    scheduler: {
      variables: container?.process.variables ?? variables,
      file: config?.options ?? [],
      unread: config?.unread ?? envFile?.unread,
    },
    isWhole: config !== undefined,
    layout: container?.layout,
    problems: [...(config?.problems ?? []), ...(envFile?.problems ?? [])],
    settingsHome: config
      ? { form: 'section', at: startOfFile(config.path) }
      : firstSetting && { form: 'variable', at: firstSetting.nameAt },
  };
}

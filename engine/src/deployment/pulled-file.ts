// What `dagcap pull` keeps of a server, and how it is written. `sources/pulled.ts` reads it back.
import type { Version } from '../base/version';
import { laterNames, nameIn } from '../facts/settings';
import { type UsedName, usedNames } from '../facts/settings-used';

/** Raised only when a release that knows the earlier format would misread the new one. Keys may be added freely. */
export const pulledFormat = 1;

export interface Pulled {
  /** The day, as `2026-01-31`. */
  readonly pulledOn: string;
  readonly airflow: Version;
  /** The environment that gives what a server does not tell, such as the number of workers. */
  readonly base?: string;
  readonly schedulers?: number;
  /** By today's names. */
  readonly settings: ReadonlyMap<string, string>;
  readonly pools: ReadonlyMap<string, { readonly slots: number; readonly includeDeferred: boolean }>;
  /** Seconds, by `DAG_ID.TASK_ID`. */
  readonly durations: ReadonlyMap<string, number>;
  /** By `DAG_ID.TASK_ID`. */
  readonly mapLengths: ReadonlyMap<string, number>;
}

/** Paths on the server say nothing about the repository, and `default_pool` has a size of its own. */
const notKept: readonly UsedName[] = ['core.dags_folder', 'core.plugins_folder', 'core.default_pool_task_slot_count'];

export const pulledNames = usedNames.filter((name) => !notKept.includes(name));

export function pulledFileName(environment: string): string {
  return `dagcap-server.${environment}.json`;
}

/** The settings to ask a release for, as it spells them. */
export function settingsToPull(version: Version): string[] {
  return pulledNames.flatMap((name) => nameIn(name, version) ?? []);
}

/** Drops every setting but those that an answer depends on, none of which is a secret. */
export function keptSettings(all: ReadonlyMap<string, string>, version: Version): Map<string, string> {
  const given = [...all].filter(([, value]) => value !== '' && value !== '< hidden >');
  return new Map(
    pulledNames.flatMap((name) => {
      const found =
        given.find(([written]) => written === nameIn(name, version)) ??
        given.find(([written]) => written === name || laterNames(written).includes(name));
      return found ? [[name, found[1]] as const] : [];
    }),
  );
}

/** Sorted, with an entry on each line, so that the difference between two pulls is easy to review. */
export function pulledText(pulled: Pulled): string {
  const json = JSON.stringify;
  const table = <T>(entries: ReadonlyMap<string, T>, show: (value: T) => string): string => {
    const lines = [...entries].map(([key, value]) => `    ${json(key)}: ${show(value)}`).sort();
    return lines.length === 0 ? '{}' : `{\n${lines.join(',\n')}\n  }`;
  };
  const fields = {
    version: json(pulledFormat),
    pulledOn: json(pulled.pulledOn),
    airflow: json(pulled.airflow),
    base: pulled.base === undefined ? undefined : json(pulled.base),
    schedulers: pulled.schedulers?.toString(),
    settings: table(pulled.settings, json),
    pools: table(
      pulled.pools,
      (pool) => `{ "slots": ${pool.slots}, "includeDeferred": ${json(pool.includeDeferred)} }`,
    ),
    durations: table(pulled.durations, json),
    mapLengths: table(pulled.mapLengths, json),
  };
  const lines = Object.entries(fields).flatMap(([key, text]) => (text === undefined ? [] : `  "${key}": ${text}`));
  return `{\n${lines.join(',\n')}\n}\n`;
}

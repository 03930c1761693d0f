import { memoised } from './collections';

/** An Airflow release as `major.minor.patch`. */
export type Version = `${number}.${number}.${number}`;

/** The releases from `since` up to but not including `until`. A missing end is open. */
export interface Releases {
  readonly since?: Version;
  readonly until?: Version;
}

export function compareVersions(a: Version, b: Version): number {
  return ordinalOf(a) - ordinalOf(b);
}

const ordinals = new Map<Version, number>();

/** Kept, as the interpreter asks about the release for every task. */
function ordinalOf(version: Version): number {
  return memoised(ordinals, version, () =>
    version.split('.').reduce((ordinal, part) => ordinal * 10_000 + Number(part), 0),
  );
}

export function isAmong(version: Version, { since, until }: Releases): boolean {
  return (!since || compareVersions(version, since) >= 0) && (!until || compareVersions(version, until) < 0);
}

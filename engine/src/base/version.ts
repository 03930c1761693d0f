/** An Airflow release as `major.minor.patch`. */
export type Version = `${number}.${number}.${number}`;

/** The releases from `since` up to but not including `until`. A missing end is open. */
export interface Releases {
  readonly since?: Version;
  readonly until?: Version;
}

export function compareVersions(a: Version, b: Version): number {
  return a.localeCompare(b, 'en', { numeric: true });
}

export function isAmong(version: Version, { since, until }: Releases): boolean {
  return (!since || compareVersions(version, since) >= 0) && (!until || compareVersions(version, until) < 0);
}

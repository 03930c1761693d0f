import { basename } from 'node:path/posix';
import { satisfies, validRange } from '@renovatebot/pep440';
import { type Fact, placeOf, valueOf } from '../../base/fact';
import { rangesIn, requirementsIn, type WrittenRange } from '../../base/requirements';
import type { Span } from '../../base/span';
import { seriesOfAstroRuntime } from '../../facts/platforms';
import { parseVersion } from '../../facts/releases';
import { tabledReleases } from '../../facts/settings';
import { pathsOfKind } from '../candidates';
import type { Pin } from '../deployment';
import { type Source, sourcesAt, type ProjectFiles } from '../workspace';

const airflow = 'apache[-_]airflow(?:[-_]core)?';

/** Each has the version as its one group. */
const constraintsUrl = /apache\/airflow\/constraints-(\d+\.\d+\.\d+)\//dg;
const lockEntry = /^name = "apache-airflow"\r?\nversion = "([^"]+)"/dgm;

/** What the project's Python metadata asks for: exact pins first, and a lock file before all. */
export function readPythonPins(workspace: ProjectFiles): Pin[] {
  const read = (kind: 'lock' | 'requirements' | 'pythonProject'): Source[] =>
    sourcesAt(workspace, pathsOfKind(workspace, kind));
  const requirements = read('requirements').sort((a, b) => basename(a.file).length - basename(b.file).length);
  const pins = [
    ...read('lock').flatMap(({ file, text }) => pinsOf(file, rangesIn(text, lockEntry))),
    ...requirements.flatMap(({ file, text }) =>
      pinsOf(file, [...requirementsIn(text, airflow), ...rangesIn(text, constraintsUrl)]),
    ),
    ...read('pythonProject').flatMap(({ file, text }) => pinsOf(file, requirementsIn(text, airflow))),
  ];
  return pins.sort((a, b) => Number(b.isExact) - Number(a.isExact));
}

function pinsOf(file: string, ranges: readonly WrittenRange[]): Pin[] {
  return ranges.flatMap(({ range, start, end }) => pinOfRange(range, { file, start, end }));
}

/** The pin in a `pip install` argument. */
export function pinOfRequirement(text: string, at: Span): Pin[] {
  return requirementsIn(text, airflow).flatMap(({ range }) => pinOfRange(range, at));
}

/** A range that spans major releases pins nothing; any other means the newest release in it. */
function pinOfRange(written: string, at: Span): Pin[] {
  const exact = /^(?:===?)?\s*(\d+\.\d+\.\d+[\w.+]*)$/.exec(written)?.[1];
  if (exact !== undefined) return pinOfText(exact, at);
  const range = written
    .replace(/^\^(\d+)[\d.]*$/, (whole, major: string) => `>=${whole.slice(1)},==${major}.*`)
    .replace(/^~(\d+\.\d+)[\d.]*$/, (whole, series: string) => `>=${whole.slice(1)},==${series}.*`)
    .replace(/^\d/, '==$&');
  const fitting = validRange(range) ? tabledReleases.filter((release) => satisfies(release, range)) : [];
  const value = fitting.at(-1);
  return value && fitting[0]?.[0] === value[0] ? [{ value, at, isExact: fitting.length === 1 }] : [];
}

function pinOfText(text: string, at: Span): Pin[] {
  const value = parseVersion(text);
  // A tag of someone's own image, such as `1.4.2`, is no Airflow release.
  const isAirflows = value !== undefined && /^(1\.10|2|3|4)\./.test(value);
  return isAirflows ? [{ value, at, isExact: text.split('.').length > 2 }] : [];
}

/** Reads `2.10.5`, `slim-2.10.5-python3.12` or `composer-3-airflow-2.10.5-build.36`. */
export function pinOfTag(tag: Fact<string> | undefined): Pin[] {
  const version = /(?:^(?:slim-|v)?|airflow-)(\d+(?:\.\d+){0,2})(?![\d.]|[a-f][\da-f]{4})/.exec(
    valueOf(tag) ?? '',
  )?.[1];
  const at = placeOf(tag);
  return version !== undefined && at ? pinOfText(version, at) : [];
}

export function pinOfAstroRuntime(tag: Fact<string> | undefined): Pin[] {
  const series = seriesOfAstroRuntime(valueOf(tag) ?? '');
  const at = placeOf(tag);
  return series !== undefined && at ? pinOfText(series, at) : [];
}

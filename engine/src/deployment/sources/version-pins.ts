import { basename } from 'node:path/posix';
import { satisfies, validRange } from '@renovatebot/pep440';
import { type Fact, placeOf, valueOf } from '../../base/fact';
import type { Span } from '../../base/span';
import { seriesOfAstroRuntime } from '../../facts/platforms';
import { parseVersion } from '../../facts/releases';
import { tabledReleases } from '../../facts/settings';
import { pathsOfKind } from '../candidates';
import type { Pin } from '../deployment';
import { type Source, sourcesAt, type ProjectFiles } from '../workspace';

const name = String.raw`(?<![\w-])apache[-_]airflow(?:[-_]core)?`;
const clause = String.raw`(?:===?|[~<>!]=|[<>])[ \t]*\d[\w.*+!]*`;
const specifier = String.raw`${clause}(?:[ \t]*,[ \t]*${clause})*`;

/** Each has the version or the range as its one group. */
const requirement = new RegExp(String.raw`${name}[ \t]*(?:\[[^\]]*\])?[ \t(]*(${specifier})`, 'dgi');
const poetryOrPipfile = new RegExp(
  String.raw`^"?${name}"?[ \t]*=[ \t]*(?:\{[^}]*?version[ \t]*=[ \t]*)?["']([^"']+)`,
  'dgim',
);
const constraintsUrl = /apache\/airflow\/constraints-(\d+\.\d+\.\d+)\//dg;
const lockEntry = /^name = "apache-airflow"\r?\nversion = "([^"]+)"/dgm;

/** What the project's Python metadata asks for: exact pins first, and a lock file before all. */
export function readPythonPins(workspace: ProjectFiles): Pin[] {
  const read = (kind: 'lock' | 'requirements' | 'pythonProject'): Source[] =>
    sourcesAt(workspace, pathsOfKind(workspace, kind));
  const requirements = read('requirements').sort((a, b) => basename(a.file).length - basename(b.file).length);
  const pins = [
    ...read('lock').flatMap((source) => pinsIn(source, lockEntry)),
    ...requirements.flatMap((source) => [...pinsIn(source, requirement), ...pinsIn(source, constraintsUrl)]),
    ...read('pythonProject').flatMap((source) => [...pinsIn(source, requirement), ...pinsIn(source, poetryOrPipfile)]),
  ];
  return pins.sort((a, b) => Number(b.isExact) - Number(a.isExact));
}

function pinsIn({ file, text }: Source, pattern: RegExp): Pin[] {
  return [...text.matchAll(pattern)].flatMap((match) => {
    const [start = 0, end = 0] = match.indices?.[1] ?? [];
    const isComment = text.slice(text.lastIndexOf('\n', match.index) + 1, match.index).includes('#');
    return isComment ? [] : pinOfRange(text.slice(start, end), { file, start, end });
  });
}

/** The pin in a `pip install` argument. */
export function pinOfRequirement(text: string, at: Span): Pin[] {
  return [...text.matchAll(requirement)].flatMap(([, range = '']) => pinOfRange(range, at));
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

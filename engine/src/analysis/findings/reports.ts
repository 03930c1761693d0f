import { groupBy, uniqueBy } from '../../base/collections';
import { contains, spanKey } from '../../base/span';
import { count } from '../../base/text';
import type { Finding } from '../../model/finding';
import type { Report } from '../api';
import type { Sources } from '../workspace/sources';
import { placeKey, rank } from './agreement';

const maxRelated = 10;

/** One mistake in a factory is one finding, however many DAGs it reaches. */
export function merged(findings: readonly Finding[]): Finding[] {
  return [...groupBy(findings, placeKey).values()].map((alike) => {
    const worst = alike.reduce((a, b) => (rank(b.severity) > rank(a.severity) ? b : a));
    const dags = [...new Set(alike.flatMap((finding) => finding.dags))];
    if (dags.length <= worst.dags.length) return worst;
    const reach = alike.every(({ message }) => message === worst.message)
      ? `in ${count(dags.length, 'DAG')}`
      : `in ${count(dags.length, 'DAG')}, each with its own figures`;
    return {
      ...worst,
      dags,
      message: `${worst.message.replace(/\.$/, '')} (${reach}).`,
      frames: alike.flatMap(({ frames }) => frames),
    };
  });
}

export function toReports(findings: readonly Finding[], sources: Sources): Report[] {
  return findings
    .toSorted((a, b) => compare(a.at.file, b.at.file) || a.at.start - b.at.start || compare(a.rule, b.rule))
    .map((finding) => toReport(finding, sources));
}

function toReport({ rule, severity, message, at, related, frames, dags, subject }: Finding, sources: Sources): Report {
  const { line } = sources.locate(at);
  const isBeside = (frame: Finding['at']): boolean => frame.file === at.file && sources.locate(frame).line === line;
  const callers = frames
    .filter((frame) => !contains(frame, at) && !isBeside(frame))
    .map((frame) => ({ at: frame, message: 'Reached from here.' }));
  const places = uniqueBy([...related, ...callers], (place) => spanKey(place.at)).slice(0, maxRelated);
  return {
    rule,
    severity,
    message,
    at: sources.locate(at),
    related: places.map((place) => ({ at: sources.locate(place.at), message: place.message })),
    dags,
    subject,
  };
}

function compare(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

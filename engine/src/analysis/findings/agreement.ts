import { groupBy } from '../../base/collections';
import { spanKey } from '../../base/span';
import { severities, type Finding, type Severity } from '../../model/finding';

/** What the rules found under one set of assumptions, and whether it has a say about a finding. */
export interface Opinion {
  readonly findings: readonly Finding[];
  isAbout(finding: Finding): boolean;
}

/** The findings that every opinion with a say shares, each in its mildest form: a warning fires only on what is known. */
export function agreed(opinions: readonly Opinion[]): readonly Finding[] {
  const [first, second] = opinions;
  if (!second) return first?.findings ?? [];
  const voiced = opinions.flatMap((opinion) => opinion.findings.map((finding) => ({ opinion, finding })));
  const alike = groupBy(voiced, ({ finding }) => JSON.stringify([placeKey(finding), finding.dags, finding.subject]));
  return [...alike.values()].flatMap((voices) => {
    const { finding } = voices.reduce((a, b) => (rank(b.finding.severity) < rank(a.finding.severity) ? b : a));
    const isShared = opinions.every(
      (opinion) => !opinion.isAbout(finding) || voices.some((voice) => voice.opinion === opinion),
    );
    return isShared ? [finding] : [];
  });
}

export function placeKey({ rule, at }: Finding): string {
  return `${rule} ${spanKey(at)}`;
}

export function rank(severity: Severity): number {
  return severities.indexOf(severity);
}

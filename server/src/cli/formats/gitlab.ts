import type { Report, Severity } from '../../../../engine/src/analysis';
import { relativePath } from '../../paths';
import type { Session } from '../session';
import { fingerprinter, repositoryRoot } from './repository';

const levels: Readonly<Record<Severity, string>> = { error: 'critical', warning: 'major', info: 'minor', hint: 'info' };

/** A GitLab Code Quality report. */
export function gitlab(reports: readonly Report[], session: Session): string[] {
  const root = repositoryRoot(session);
  const fingerprintOf = fingerprinter(root);
  const issues = reports.map((report) => ({
    check_name: report.rule,
    description: report.message,
    severity: levels[report.severity],
    fingerprint: fingerprintOf(report),
    location: { path: relativePath(root, report.at.file), lines: { begin: report.at.line, end: report.at.endLine } },
  }));
  return [JSON.stringify(issues, null, 2)];
}

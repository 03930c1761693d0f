import type { Report, Severity } from '../../../../engine/src/analysis';
import { relativePath } from '../../paths';
import type { Session } from '../session';
import { repositoryRoot } from './repository';

const commands: Readonly<Record<Severity, string>> = {
  error: 'error',
  warning: 'warning',
  info: 'notice',
  hint: 'notice',
};

/** Workflow commands, which GitHub Actions shows as annotations. */
export function github(reports: readonly Report[], session: Session): string[] {
  const root = repositoryRoot(session);
  return reports.map(({ rule, severity, message, at }) => {
    const file = relativePath(root, at.file);
    // GitHub takes columns only for an annotation on one line.
    const columns = at.line === at.endLine ? { col: at.column, endColumn: at.endColumn } : {};
    const properties = Object.entries({
      title: `dagcap (${rule})`,
      file,
      line: at.line,
      endLine: at.endLine,
      ...columns,
    })
      .map(([name, value]) => `${name}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`)
      .join(',');
    // The job's log shows the message alone, so it repeats the place.
    const data = `${file}:${at.line}: ${message}`.replace(/[%\r\n]/g, encodeURIComponent);
    return `::${commands[severity]} ${properties}::${data}`;
  });
}

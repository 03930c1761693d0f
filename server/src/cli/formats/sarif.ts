import { readFileSync } from 'node:fs';
import type { Log, PhysicalLocation, ReportingDescriptor, Result } from 'sarif';
import { type Location, type Report, ruleCatalogue, type Severity } from '../../../../engine/src/analysis';
import { rulePage, version } from '../../installation';
import { relativePath } from '../../paths';
import type { Session } from '../session';
import { fingerprinter, repositoryRoot } from './repository';

const levels: Readonly<Record<Severity, Result.level>> = {
  error: 'error',
  warning: 'warning',
  info: 'note',
  hint: 'note',
};

export function sarif(reports: readonly Report[], session: Session): string[] {
  const root = repositoryRoot(session);
  const fingerprintOf = fingerprinter(root);
  const results = reports.map((report): Result => ({
    ruleId: report.rule,
    level: levels[report.severity],
    message: { text: plainText(report.message) },
    locations: [{ physicalLocation: physicalLocation(report.at, root) }],
    relatedLocations: report.related.map(({ at, message }, id) => ({
      id,
      message: { text: plainText(message) },
      physicalLocation: physicalLocation(at, root),
    })),
    partialFingerprints: { 'dagcap/v1': fingerprintOf(report) },
  }));
  const rules = ruleCatalogue.filter(({ id }) => reports.some(({ rule }) => rule === id)).map(descriptor);
  const log: Log = {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'dagcap', version, rules } }, columnKind: 'utf16CodeUnits', results }],
  };
  return [JSON.stringify(log, null, 2)];
}

function descriptor({ id, severity, summary }: (typeof ruleCatalogue)[number]): ReportingDescriptor {
  return {
    id,
    shortDescription: { text: summary },
    help: { text: summary, markdown: readFileSync(rulePage(id), 'utf8') },
    defaultConfiguration: { level: levels[severity] },
  };
}

/** Even in SARIF's plain text, brackets make a link and braces a placeholder. */
function plainText(message: string): string {
  return message.replace(/[\\[\]]/g, '\\$&').replace(/[{}]/g, '$&$&');
}

function physicalLocation({ file, line, column, endLine, endColumn }: Location, root: string): PhysicalLocation {
  return {
    artifactLocation: { uri: relativePath(root, file).split('/').map(encodeURIComponent).join('/') },
    region: { startLine: line, startColumn: column, endLine, endColumn },
  };
}

import type { Location, Report } from '../../../../engine/src/analysis';
import { jsonPlace } from '../places';
import { type Session } from '../session';

export function json(reports: readonly Report[], { root }: Session): string[] {
  const place = (at: Location): object => ({ ...at, ...jsonPlace(at, root) });
  const findings = reports.map(({ rule, severity, at, message, dags, subject, related }) => ({
    rule,
    severity,
    ...place(at),
    message,
    dags,
    subject: subject ?? null,
    related: related.map((each) => ({ ...place(each.at), message: each.message })),
  }));
  return [JSON.stringify({ findings }, null, 2)];
}

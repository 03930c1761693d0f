import type { Version } from '../base/version';
import { holds } from './behaviour';

/** How many runs a backfill allows at once when it is not told, in place of the DAG's limit (`models/backfill.py`). */
export function backfillRunLimit(version: Version): number | undefined {
  return holds('backfillHasOwnRunLimit', version) ? 10 : undefined;
}

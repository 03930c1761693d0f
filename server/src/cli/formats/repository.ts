// What the formats of code hosts share.
import { createHash } from 'node:crypto';
import type { Report } from '../../../../engine/src/analysis';
import { keysOf, spell } from '../../baseline';
import { upwardsFrom } from '../../paths';
import { currentFolder } from '../places';
import { type Session } from '../session';

/** A code host finds files from the top of the repository, wherever the project and the job's folder are. */
export function repositoryRoot({ root, files }: Session): string {
  return [...upwardsFrom(root)].find((folder) => files.kindOf(`${folder}/.git`)) ?? currentFolder();
}

/** Gives each report an id that is unique in this run and outlives a move to another line. */
export function fingerprinter(root: string): (report: Report) => string {
  const seen = new Map<string, number>();
  return (report) => {
    const key = keysOf(report, root).map(spell).join();
    const occurrence = seen.get(key) ?? 0;
    seen.set(key, occurrence + 1);
    return createHash('sha256').update(`${key}${occurrence}`).digest('hex');
  };
}

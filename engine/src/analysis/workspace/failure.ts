import { Cancelled } from '../../base/budget';
import { startOfFile } from '../../base/span';
import type { Finding } from '../../model/finding';
import { UsageError } from '../api';

/** Keeps a fault of dagcap's own to the piece of work that met it. `instead` gets a sentence about it. */
export function contained<T>(doing: string, work: () => T, instead: (reason: string) => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof Cancelled || error instanceof UsageError) throw error;
    // Not the message: a library may quote the value that it choked on, and that may be a secret.
    const name = error instanceof Error ? error.name : 'error';
    const frames = error instanceof Error ? error.stack?.slice(String(error).length) : undefined;
    const place = /^\s+at ([\w.]+) \(/m.exec(frames ?? '')?.[1];
    return instead(`dagcap failed while ${doing} (${place === undefined ? name : `${name} in ${place}`}).`);
  }
}

/** The findings of `check`, or one at the top of `file` which says that it failed. */
export function orFailure(doing: string, file: string, check: () => readonly Finding[]): readonly Finding[] {
  const bare = { at: startOfFile(file), related: [], frames: [], dags: [], remedies: [] };
  return contained(doing, check, (message) => [{ rule: 'unread-file', severity: 'info', message, ...bare }]);
}

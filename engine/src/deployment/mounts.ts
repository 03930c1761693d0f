import { join, relative } from 'node:path/posix';
import { isWithin } from '../base/files';
import type { Mount } from './deployment';

/** The workspace paths that a container may see at `target`, strongest first. They need not exist. */
export function sourcesOf(mounts: readonly Mount[], target: string): string[] {
  return mounts.flatMap((mount) =>
    isWithin(mount.target, target) ? [join(mount.source, relative(mount.target, target))] : [],
  );
}

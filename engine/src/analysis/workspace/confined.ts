import { normalize } from 'node:path/posix';
import { isWithin, type Files } from '../../base/files';

/** A view of `files` that holds only `folders`. A link or a `..` that leads out of them leads nowhere. */
export function confined(files: Files, folders: readonly string[]): Files {
  const isInside = (path: string): boolean => {
    const real = files.realPath(normalize(path));
    return folders.some((folder) => isWithin(folder, real) || isWithin(files.realPath(folder), real));
  };
  return {
    read: (path) =>
      isInside(path) ? files.read(normalize(path)) : { kind: 'unreadable', reason: 'it lies outside the project' },
    list: (path) => (isInside(path) ? files.list(normalize(path)) : undefined),
    kindOf: (path) => (isInside(path) ? files.kindOf(normalize(path)) : undefined),
    realPath: (path) => files.realPath(normalize(path)),
  };
}

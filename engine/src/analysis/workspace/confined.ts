import { normalize } from 'node:path/posix';
import { isWithin, type Files } from '../../base/files';
import { Cells } from '../cache/cell';

/**
 * A view of `files` that holds only `folders`, and what `linked` gives when those do not suffice.
 * A link or a `..` that leads out of them leads nowhere.
 */
export function confined(files: Files, folders: readonly string[], linked: () => readonly string[]): Files {
  const admitted = (written: string): string | undefined => {
    const path = /\/[./]/.test(written) ? normalize(written) : written;
    const real = files.realPath(path);
    const isInside =
      folders.some((folder) => isWithin(folder, real) || isWithin(files.realPath(folder), real)) ||
      (real !== path && linked().some((target) => isWithin(target, real)));
    return isInside ? path : undefined;
  };
  const ask = <T>(written: string, question: (path: string) => T): T | undefined => {
    const path = admitted(written);
    return path === undefined ? undefined : question(path);
  };
  // Each import of each DAG file asks this several times over.
  const kinds = new Cells((path) => ask(path, (own) => files.kindOf(own)));
  return {
    read: (path) =>
      ask(path, (own) => files.read(own)) ?? { kind: 'unreadable', reason: 'it lies outside the project' },
    list: (path) => ask(path, (own) => files.list(own)),
    kindOf: (path) => kinds.get(path),
    realPath: (path) => files.realPath(normalize(path)),
  };
}

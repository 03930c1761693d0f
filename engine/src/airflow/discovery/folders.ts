import { dirname } from 'node:path/posix';
import { isWithin } from '../../base/files';

/** The folders that hold `path`, nearest first, up to and including `top`. Empty when `path` is not below `top`. */
export function foldersAbove(path: string, top: string): string[] {
  const folders: string[] = [];
  for (let folder = path; folder !== top && isWithin(top, folder); folders.push(folder)) folder = dirname(folder);
  return folders;
}

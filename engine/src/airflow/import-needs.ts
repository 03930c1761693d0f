import { join, relative } from 'node:path/posix';
import { memoised } from '../base/collections';
import type { Need } from '../base/fact';
import type { Files } from '../base/files';
import { isStandardModule, standardLibrary } from '../python';
import type { LoadRequest } from './load';

/** How far below the root, and through how many folders, a module that does not import is looked for. */
const maxDepth = 4;
const maxFolders = 400;

/** Finds what would make a dotted name import, when the workspace holds its module somewhere. */
export function importNeeds({ root, files }: LoadRequest): (importPath: string, importer: string) => Need | undefined {
  const needs = new Map<string, Need | undefined>();
  let folders: Map<string, ReadonlySet<string>> | undefined;
  const holdsModule = (folder: string, [first = '', ...others]: readonly string[]): boolean => {
    const names = folders?.get(folder);
    if (others.length <= 1 && names?.has(`${first}.py`)) return true;
    if (!names?.has(first)) return false;
    const path = join(folder, first, others[0] ?? '__init__');
    return files.kindOf(`${path}.py`) === 'file' || (others.length > 1 && files.kindOf(path) === 'folder');
  };
  return (importPath, importer) =>
    memoised(needs, `${importPath} ${importer}`, () => {
      const [top = '', ...below] = importPath.split('.');
      if (top === 'airflow' || isStandardModule(top) || standardLibrary.has(top)) return undefined;
      folders ??= listFolders(files, root);
      const suggest = (folder: string): string => relative(root, folder) || '.';
      // A wrapper is often named after the library that it imports.
      const isImporter = (folder: string): boolean => importer === join(folder, `${top}.py`);
      const parent = [...folders.keys()].find((folder) => holdsModule(folder, [top, ...below]) && !isImporter(folder));
      if (parent !== undefined) return { kind: 'import-root', name: top, suggestion: suggest(parent) };
      // A package that is mounted under another name: what follows its name is a path from the root.
      return below.length > 2 && holdsModule(root, below) ? { kind: 'package', name: top, suggestion: '.' } : undefined;
    });
}

function listFolders(files: Files, root: string): Map<string, ReadonlySet<string>> {
  const found = new Map<string, ReadonlySet<string>>();
  const waiting = [{ folder: root, depth: 0 }];
  for (const { folder, depth } of waiting) {
    if (found.size === maxFolders) break;
    const entries = files.list(folder) ?? [];
    if (entries.some(({ name }) => name === 'pyvenv.cfg')) continue;
    found.set(folder, new Set(entries.map(({ name }) => name)));
    for (const { name, kind, isLink } of depth < maxDepth ? entries : []) {
      const isSource =
        kind === 'folder' && !isLink && !/^(\.|node_modules$|__pycache__$|site-packages$|tests?$)/.test(name);
      if (isSource) waiting.push({ folder: join(folder, name), depth: depth + 1 });
    }
  }
  return found;
}

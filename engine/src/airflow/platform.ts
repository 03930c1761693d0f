/** What the code of one file can see of the workspace. */
import { posix } from 'node:path';
import { memoised } from '../base/collections';
import type { Need } from '../base/fact';
import { type Files, isWithin } from '../base/files';
import { isStandardModule, type Platform, standardLibrary } from '../python';
import type { LoadRequest } from './load';

/** Where the official image, Astro and Composer keep Airflow's home. Code that names one means the project's own. */
const usualHomes = ['/opt/airflow', '/usr/local/airflow', '/home/airflow/gcs'];

export function platformFor(request: LoadRequest, onClockRead: () => void): Platform {
  const { root, files, environment, location } = request;
  const { env, mounts, packages } = environment.code;
  const home = isWithin(root, posix.dirname(location.dagsFolder)) ? posix.dirname(location.dagsFolder) : root;
  const named = new Map([...ownName(request), ...packages]);
  const implied = usualHomes.flatMap((path): [string, string][] => [
    ...[...named].map(([name, folder]): [string, string] => [`${path}/dags/${name.replaceAll('.', '/')}`, folder]),
    [`${path}/dags`, location.dagsFolder],
    [path, home],
  ]);
  const stated = [...mounts].sort(([a], [b]) => b.length - a.length);
  return {
    files,
    packages: named,
    workingFolder: home,
    importRoots: location.importRoots,
    library: standardLibrary,
    parse: request.parse,
    parseText: request.parseText,
    env(name) {
      const fact = env.get(name);
      // A value that comes from the host or a secret says no more than a variable that is not mentioned.
      return fact?.kind === 'unknown' ? undefined : fact;
    },
    locate(path) {
      const absolute = posix.resolve(home, path);
      if (isWithin(root, absolute)) return absolute;
      const [from, to] = [...stated, ...implied].find(([inside]) => isWithin(inside, absolute)) ?? [];
      return from === undefined || to === undefined ? absolute : posix.join(to, absolute.slice(from.length));
    },
    now() {
      onClockRead();
      return request.now;
    },
  };
}

/** A repository that is cloned into the DAG folder imports itself by its folder's name, unless that names a module. */
function ownName({ root, files, location }: LoadRequest): [name: string, folder: string][] {
  const name = posix.basename(root);
  const isTaken = location.importRoots.some(
    (folder) => files.kindOf(`${folder}/${name}`) ?? files.kindOf(`${folder}/${name}.py`),
  );
  const isInstalled = name === 'airflow' || isStandardModule(name) || standardLibrary.has(name);
  return isTaken || isInstalled || location.dagsFolder !== root ? [] : [[name, root]];
}

/** How far below the root, and through how many folders, a module that does not import is looked for. */
const maxDepth = 4;
const maxFolders = 400;

/** Finds what would make a dotted name import, when the workspace holds its module somewhere. */
export function importNeeds({ root, files }: LoadRequest): (importPath: string) => Need | undefined {
  const needs = new Map<string, Need | undefined>();
  let folders: Map<string, ReadonlySet<string>> | undefined;
  const holdsModule = (folder: string, [first = '', ...others]: readonly string[]): boolean => {
    const names = folders?.get(folder);
    if (others.length <= 1 && names?.has(`${first}.py`)) return true;
    if (!names?.has(first)) return false;
    const path = posix.join(folder, first, others[0] ?? '__init__');
    return files.kindOf(`${path}.py`) === 'file' || (others.length > 1 && files.kindOf(path) === 'folder');
  };
  return (importPath) =>
    memoised(needs, importPath, () => {
      const [top = '', ...below] = importPath.split('.');
      if (top === 'airflow' || isStandardModule(top) || standardLibrary.has(top)) return undefined;
      folders ??= listFolders(files, root);
      const suggest = (folder: string): string => posix.relative(root, folder) || '.';
      const parent = [...folders.keys()].find((folder) => holdsModule(folder, [top, ...below]));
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
      if (isSource) waiting.push({ folder: posix.join(folder, name), depth: depth + 1 });
    }
  }
  return found;
}

import { dirname, join } from 'node:path/posix';
import { isWithinFolder, type FolderEntry, type Files } from '../base/files';

const toolGeneratedFolderNames = new Set([
  'node_modules',
  '__pycache__',
  'site-packages',
  'dbt_packages',
  '.git',
  '.hg',
  '.svn',
]);
/** The hidden folders that commonly hold deployment files. Other hidden folders are assumed to belong to tools. */
const hiddenDeploymentFolders = new Set(['.astro', '.devcontainer', '.docker', '.deploy', '.helm', '.k8s']);

export const maxFolderDepth = 50;

export interface ProjectFileListing {
  readonly paths: readonly string[];
  /** The real paths of the folders and files outside the root that links were followed to. */
  readonly linked: readonly string[];
  /** The hidden, linked and unlistable folders that were not entered. In a DAG folder Airflow does enter them. */
  readonly unvisited: readonly string[];
}

/**
 * Every file of the project. Tools' folders, virtual environments and task logs are left out.
 * A link that leads out of the project is followed only as or within a `dags` folder, as Airflow would follow it.
 */
export function listProjectFiles(files: Files, root: string, followsLinksOut: () => boolean): ProjectFileListing {
  const paths: string[] = [];
  const linked: string[] = [];
  const unvisited: string[] = [];
  const realRoot = files.realPath(root);
  const follows = (link: string): boolean => {
    const real = files.realPath(link);
    // Skip a symlink whose target is already listed under another path, or that would form a cycle.
    if (isWithinFolder(real, realRoot) || [realRoot, ...linked].some((known) => isWithinFolder(known, real)))
      return false;
    const isFollowed = /\/dags(\/|$)/i.test(link.slice(dirname(root).length - 1)) && followsLinksOut();
    if (isFollowed) linked.push(real);
    return isFollowed;
  };
  const visit = (folder: string, depth: number): void => {
    if (depth > maxFolderDepth) return;
    const entries = files.list(folder);
    if (!entries) unvisited.push(folder);
    if (!entries || (folder !== root && isVirtualEnvironment(entries))) return;
    const prefix = join(folder, '/');
    for (const { name, kind, isLink } of entries) {
      const path = `${prefix}${name}`;
      if (kind === 'file') {
        if (isLink && name.endsWith('.py')) follows(path);
        paths.push(path);
      } else if (!isSkippedFolderName(name) && (!isLink || follows(path))) visit(path, depth + 1);
      else if (!isToolGeneratedFolder(name)) unvisited.push(path);
    }
  };
  visit(root, 0);
  return { paths, linked, unvisited };
}

function isSkippedFolderName(folder: string): boolean {
  return isToolGeneratedFolder(folder) || (folder.startsWith('.') && !hiddenDeploymentFolders.has(folder));
}

/** Whether a folder of this name holds what a tool wrote or installed, as `.mypy_cache` and task logs do. */
export function isToolGeneratedFolder(folder: string): boolean {
  return toolGeneratedFolderNames.has(folder) || /^(dag_id=|\.\w+_cache$)/.test(folder);
}

export function isVirtualEnvironment(entries: readonly FolderEntry[]): boolean {
  return entries.some(({ name }) => name === 'pyvenv.cfg' || name === 'conda-meta');
}

/** Whether a project-relative path is tool output, such as a cache, which matters only if DAG code opens it. */
export function isToolGeneratedPath(path: string): boolean {
  const names = path.split('/');
  return names.slice(0, -1).some(isSkippedFolderName) || /^(\.git|__pycache__)$|\.(pyc|swp)$/.test(names.at(-1) ?? '');
}

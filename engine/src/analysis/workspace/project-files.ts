import { join } from 'node:path/posix';
import { isWithin, type Entry, type Files } from '../../base/files';

const generatedFolders = new Set(['node_modules', '__pycache__', 'site-packages', 'dbt_packages']);
/** The hidden folders in which people keep a deployment; the rest belong to tools. */
const hiddenDeploymentFolders = new Set(['.astro', '.devcontainer', '.docker', '.deploy', '.helm', '.k8s']);

const maxFolderDepth = 50;

/** Every file of the project. Tools' folders, virtual environments and task logs are left out. */
export function listProjectFiles(files: Files, root: string): string[] {
  const found: string[] = [];
  const realRoot = files.realPath(root);
  const visit = (folder: string, depth: number): void => {
    if (depth > maxFolderDepth) return;
    const entries = files.list(folder) ?? [];
    if (folder !== root && isVirtualEnvironment(entries)) return;
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (entry.kind === 'file') found.push(path);
      // A link within the project leads to files that are listed under their own name, or round in a circle.
      else if (!isSkipped(entry.name) && !(entry.isLink && isWithin(realRoot, files.realPath(path))))
        visit(path, depth + 1);
    }
  };
  visit(root, 0);
  return found;
}

function isSkipped(folder: string): boolean {
  if (folder.startsWith('.')) return !hiddenDeploymentFolders.has(folder);
  return generatedFolders.has(folder) || folder.startsWith('dag_id=');
}

function isVirtualEnvironment(entries: readonly Entry[]): boolean {
  return entries.some(({ name }) => name === 'pyvenv.cfg' || name === 'conda-meta');
}

/** Whether a change to this path could matter. DAG code may list or read any file, so only tools' own churn is left out. */
export function isRelevantFile(path: string): boolean {
  return !/\/(\.git|node_modules|__pycache__|\.\w+_cache|dag_id=[^/]*)(\/|$)|\.(pyc|log|swp)$/.test(path);
}

// Installs the build tools if they are missing or outdated, then builds. It needs nothing but Node and npm.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';

const root = path.dirname(import.meta.dirname);
const readManifest = (folder) => JSON.parse(readFileSync(path.join(root, folder, 'package.json'), 'utf8'));

function isInstalled([name, version]) {
  const folder = `node_modules/${name}`;
  return existsSync(path.join(root, folder, 'package.json')) && readManifest(folder).version === version;
}

if (!Object.entries(readManifest('.').devDependencies).every(isInstalled)) {
  console.error('Installing the build tools…');
  // As `prepare` of a global install from git, npm would inherit flags that leave the tools out or put them elsewhere.
  const flags = '--global=false --location=project --prefix=. --include=dev --dry-run=false';
  // Standard output belongs to the caller: `npm pack` prints the file's name there.
  const install = spawnSync(`npm install --no-save --ignore-scripts --no-audit --no-fund ${flags}`, {
    cwd: root,
    shell: true,
    stdio: ['ignore', process.stderr, process.stderr],
  });
  if (install.status !== 0) process.exit(1);
}

await import('./build.mjs');

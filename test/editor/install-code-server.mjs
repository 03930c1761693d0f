import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

/** Pinned, because the hooks through which tests report back are internal to VS Code. */
const version = '4.114.0';

/** Installs conda-forge's code-server below `cache` unless it is there, and returns its folder. */
export function installCodeServer(cache) {
  const prefix = path.join(cache, `code-server-${version}`);
  const stamp = path.join(prefix, 'installed');
  if (fs.existsSync(stamp)) return prefix;

  const installer = ['micromamba', 'mamba', 'conda'].find((name) => !spawnSync(name, ['--version']).error);
  if (!installer)
    throw new Error('Without the desktop editor, the tests need micromamba or conda to install code-server.');
  console.error(`Installing code-server ${version} in ${prefix}…`);
  fs.rmSync(prefix, { recursive: true, force: true });
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  const { status } = spawnSync(installer, [...args, `code-server=${version}`], { stdio: 'inherit' });
  if (status !== 0) throw new Error(`${installer} could not install code-server.`);
  fs.writeFileSync(stamp, '');
  return prefix;
}

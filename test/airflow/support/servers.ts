import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { cached } from './cache';
import { run } from './processes';

/** Debian keeps PostgreSQL's server programs off the PATH. */
const debian = '/usr/lib/postgresql';

/** The folder that has `program`: this machine's own if there is one, or else that of conda-forge's package. */
export async function folderWith(program: string, condaPackage: string): Promise<string> {
  const ofDebian = existsSync(debian) ? readdirSync(debian).map((major) => join(debian, major, 'bin')) : [];
  const found = [...ofDebian, ...(process.env.PATH ?? '').split(delimiter)].find((it) => existsSync(join(it, program)));
  if (found) return found;

  const flags = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
  const folder = await cached(condaPackage, flags, (target) =>
    run('micromamba', ['create', ...flags, '--prefix', join(target, 'env'), condaPackage]).catch((cause: unknown) => {
      throw new Error(`No ${program} found. Install ${condaPackage}, or micromamba to have it installed.`, { cause });
    }),
  );
  return join(folder, 'env', 'bin');
}

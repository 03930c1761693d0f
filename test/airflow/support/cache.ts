import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

export const cacheFolder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'dagcap');

/**
 * The folder that `build` fills, kept between runs until `recipe` changes. It is built under a name of its own and
 * published by one link, so that two processes need no lock and an interrupted build is never used.
 */
export async function cached(name: string, recipe: unknown, build: (folder: string) => Promise<unknown>) {
  const digest = createHash('sha256').update(JSON.stringify(recipe)).digest('hex').slice(0, 8);
  const link = join(cacheFolder, `${name}-${digest}`);
  if (existsSync(link)) return link;

  mkdirSync(cacheFolder, { recursive: true });
  const folder = mkdtempSync(`${link}.`);
  try {
    await build(folder);
    symlinkSync(folder, link);
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    const wasBuiltMeanwhile = existsSync(link);
    if (!wasBuiltMeanwhile) throw error;
  }
  return link;
}

import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const fromRoot = (path: string) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

/** Built afresh for the tests, so that they never run against an old dist/. */
export const built = fromRoot('.cache/test-build');

execFileSync(process.execPath, [fromRoot('scripts/build.mjs'), built]);

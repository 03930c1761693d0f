import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseFixture, root } from '../../engine/src/testing/memory-files';

/** Set `PYTHON` to compare against another release. */
const python = process.env.PYTHON ?? 'python3';

/** Runs a helper of this folder, which answers each input with one line of JSON. */
export function askPython<Answer>(helper: string, inputs: readonly unknown[]): Answer[] {
  const script = fileURLToPath(new URL(helper, import.meta.url));
  const output = execFileSync(python, ['-I', script], {
    input: JSON.stringify(inputs),
    encoding: 'utf8',
    maxBuffer: 2 ** 29,
  });
  return output
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** The modules at the top of the standard library. */
export function standardLibrarySources(): string[] {
  const program = 'import sysconfig; print(sysconfig.get_path("stdlib"))';
  const folder = execFileSync(python, ['-I', '-c', program], { encoding: 'utf8' }).trim();
  return readdirSync(folder)
    .filter((name) => name.endsWith('.py'))
    .map((name) => readFileSync(join(folder, name), 'utf8'));
}

/** What `show` should give for each fixture; `null` when it needs a package that is not installed. */
export function resultsInPython(fixtures: readonly string[]): (string | null)[] {
  const filesOf = (fixture: string) =>
    [...parseFixture(fixture)].map(([path, text]) => [path.slice(root.length + 1), text]);
  return askPython(
    'run_programs.py',
    fixtures.map((fixture) => Object.fromEntries(filesOf(fixture))),
  );
}

import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cacheFolder } from './support/cache';
import { programOf } from './support';
import { run } from './support/processes';

const lint = async (program, ...args) =>
  run(await programOf('lint', program), [...args, '--cache-dir', join(cacheFolder, program)]);

test('the Python is formatted', async () => {
  expect(await lint('ruff', 'format', '--check')).toContain('already formatted');
});

test('the Python passes ruff', async () => {
  expect(await lint('ruff', 'check')).toContain('All checks passed');
});

test('the Python passes mypy', async () => {
  expect(await lint('mypy')).toContain('Success');
});

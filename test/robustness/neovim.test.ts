import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, project } from '../../server/src/testing/folder';
import { cleanEnv, cli } from '../../server/src/testing/run';
import { cached } from '../airflow/support/cache';
import { run } from '../airflow/support/processes';

const release = 'nvim=0.12.2';

test("Neovim gets diagnostics and hovers with the manual's configuration", async () => {
  const installed = await cached('neovim', release, (folder) =>
    run('micromamba', [
      'create',
      '--yes',
      '--prefix',
      `${folder}/env`,
      '--override-channels',
      '--channel',
      'conda-forge',
      release,
    ]),
  );
  const manual = fs.readFileSync(path.join(import.meta.dirname, '../../docs/editors.md'), 'utf8');
  const home = folderWith({ 'init.lua': /^```lua\n([^]*?)^```/m.exec(manual)[1] });
  fs.symlinkSync(cli, home.at('dagcap'));
  const { root } = folderWith({ ...project, '.git/HEAD': '' });

  const script = `luafile ${path.join(import.meta.dirname, 'neovim.lua')}`;
  const output = execFileSync(
    path.join(installed, 'env/bin/nvim'),
    ['--headless', '-n', '-u', home.at('init.lua'), 'dags/wide.py', '-c', script, '-c', 'qall!'],
    { cwd: root, encoding: 'utf8', env: { ...cleanEnv, HOME: home.root, PATH: `${home.root}:${cleanEnv.PATH}` } },
  );
  expect(JSON.parse(output)).toEqual({
    opened: [expect.stringMatching(/\b4\b.*\b100\b/)],
    hover: expect.stringContaining('Up to 4 of 100'),
    typed: [expect.stringMatching(/\b4\b.*\b50\b/)],
    configured: [expect.stringMatching(/\b9\b.*\b50\b/)],
  });
});

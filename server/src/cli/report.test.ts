import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { config, folderWith, project, wideDag } from '../testing/folder';
import { dagcap, dagcapAsync } from '../testing/run';

const id = '</script><img src=x onerror=alert(1)>';

function report() {
  const folder = folderWith({
    ...project,
    'airflow.cfg': `${config(4)}fernet_key = hunter2\n`,
    'dags/odd.py': wideDag(id, { tasks: 2 }),
  });
  expect(dagcap(folder.root, ['report']).status).toBe(0);
  return { html: folder.read('dagcap-report.html'), root: folder.root };
}

test('a report carries its views as data, where markup in an id stays text', () => {
  const { html } = report();
  const { views } = JSON.parse(/id="report-data">(.*?)<\/script>/s.exec(html)[1]);
  expect(views.map((view) => [view.id, view.at.file])).toEqual([
    [id, 'dags/odd.py'],
    ['wide', 'dags/wide.py'],
  ]);
  expect(html).not.toContain('<img');
});

test('its policy allows its own script and style, and nothing else', () => {
  const { html } = report();
  const hash = (tag) =>
    createHash('sha256')
      .update(new RegExp(`<${tag}>(.*?)</${tag}>`, 's').exec(html)[1])
      .digest('base64');
  expect(/Content-Security-Policy" content="(.*?)"/.exec(html)[1]).toBe(
    `default-src 'none'; base-uri 'none'; form-action 'none'; script-src 'sha256-${hash('script')}'; style-src 'sha256-${hash('style')}'`,
  );
});

test.skipIf(process.platform === 'win32')('it is written into a pipe, which stays one', async () => {
  const { root, at } = folderWith(project);
  execFileSync('mkfifo', [at('pipe')]);
  const [html] = await Promise.all([readFile(at('pipe'), 'utf8'), dagcapAsync(root, ['report', '-o', 'pipe'])]);
  expect([html.slice(0, 9), statSync(at('pipe')).isFIFO()]).toEqual(['<!doctype', true]);
});

test('it holds no secret and no path of the machine', () => {
  const { html, root } = report();
  expect(html).not.toContain('hunter2');
  expect(html).not.toContain(root);
});

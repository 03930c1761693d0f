import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { eventually, startEditor } from '../testing/editor';
import { below, config, faultyDag, folderWith, project } from '../testing/folder';

test.skipIf(process.platform === 'win32')('on Windows, a file is one file however its drive is spelt', async () => {
  const folder = folderWith(below('My répo', { ...project, 'dags/closed.py': faultyDag('closed') }));
  vi.stubEnv('DAGCAP_TEST_DRIVE', folder.root);
  onTestFinished(() => void vi.unstubAllEnvs());
  const editor = await startEditor(folder, {
    folders: ['My répo'],
    nodeArguments: ['--require', path.join(import.meta.dirname, '../testing/as-windows.cjs')],
    uri: (file) => `file:///${file.endsWith('wide.py') ? 'C:' : 'c%3A'}/${encodeURI(file)}`,
  });
  const wide = 'My répo/dags/wide.py';
  await editor.open(wide);
  await editor.analysed();
  expect([editor.rules(wide), editor.rules('My répo/dags/closed.py')]).toEqual([
    ['binding-limit'],
    ['misplaced-argument'],
  ]);
  expect(editor.all('textDocument/publishDiagnostics')).toHaveLength(2);

  folder.write('My répo/airflow.cfg', config(9));
  const changes = [{ uri: 'file:///C%3a/My%20r%C3%A9po/airflow.cfg' }];
  await editor.notify('workspace/didChangeWatchedFiles', { changes });
  await eventually(() => expect(editor.diagnostics(wide)[0].message).toMatch(/\b9\b/));
});

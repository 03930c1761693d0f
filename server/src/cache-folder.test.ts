import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CacheFolder, openUserCacheFolder } from './cache-folder';
import { eventually, startEditor } from './testing/editor';
import { faultyDag, folderWith, project } from './testing/folder';
import { dagcap, dagcapAsync } from './testing/run';

function projectWithCache() {
  const [folder, cache] = [folderWith({ ...project, 'dags/faulty.py': faultyDag('faulty') }), folderWith({})];
  const env = { DAGCAP_CACHE_DIR: cache.root };
  const entries = () => fs.readdirSync(cache.at('entries')).map((name) => cache.at(`entries/${name}`));
  const expected = dagcap(folder.root, ['check', '--no-cache'], env);
  expect(expected.stdout).toContain('misplaced-argument');
  return {
    folder,
    cache,
    env,
    entries,
    expected,
    check: (more = {}) => dagcap(folder.root, ['check'], { ...env, ...more }),
  };
}

test('--no-cache and DAGCAP_NO_CACHE write nothing, and a repeat run writes nothing new', () => {
  const { cache, entries, expected, check } = projectWithCache();
  expect(check({ DAGCAP_NO_CACHE: '1' })).toEqual(expected);
  expect(fs.readdirSync(cache.root)).toEqual([]);
  expect(check()).toEqual(expected);
  const contents = () => entries().map((file) => fs.readFileSync(file, 'base64'));
  const first = contents();
  expect(check()).toEqual(expected);
  // Not `toEqual`, whose report of a difference would be megabytes long.
  expect(String(contents()) === String(first)).toBe(true);
  if (process.platform !== 'win32')
    for (const file of [cache.at('entries'), ...entries()]) expect(fs.statSync(file).mode & 0o077).toBe(0);
});

test('a preview of fixes keeps the results for the files as they are', () => {
  const { folder, env, entries } = projectWithCache();
  const contents = () => String(entries().map((file) => fs.readFileSync(file, 'base64')));
  dagcap(folder.root, ['explain'], env);
  expect(dagcap(folder.root, ['check', '--diff', '--unsafe-fixes'], env).stderr).toContain('Would fix');
  const afterPreview = contents();
  dagcap(folder.root, ['explain'], env);
  expect(contents() === afterPreview).toBe(true);
});

test('entries that are cut short or damaged are rebuilt, also by two runs at once', async () => {
  const { folder, env, entries, expected, check } = projectWithCache();
  check();
  for (const file of entries()) fs.truncateSync(file, fs.statSync(file).size >> 1);
  expect(await Promise.all([1, 2].map(() => dagcapAsync(folder.root, ['check'], env)))).toEqual([expected, expected]);
  for (const file of entries())
    fs.writeFileSync(
      file,
      fs.readFileSync(file).map((byte, at) => (at % 97 === 50 ? ~byte : byte)),
    );
  expect(check()).toEqual(expected);
});

test('a cache folder that cannot be made changes nothing', () => {
  const { folder, expected, check } = projectWithCache();
  expect(check({ DAGCAP_CACHE_DIR: folder.at('airflow.cfg/cache') })).toEqual(expected);
});

test("the default is in the user's cache folder", () => {
  const { cache, check } = projectWithCache();
  check({ DAGCAP_CACHE_DIR: '', XDG_CACHE_HOME: cache.root });
  expect(fs.readdirSync(cache.at('dagcap'))).toEqual(['entries']);
});

test.runIf(process.getuid)("another user's folder is not used", () => {
  vi.stubGlobal('DAGCAP_BUILD_ID', 'build');
  vi.stubEnv('DAGCAP_NO_CACHE', '');
  vi.stubEnv('DAGCAP_CACHE_DIR', folderWith({ 'entries/entry': '' }).root);
  onTestFinished(() => void vi.unstubAllEnvs().unstubAllGlobals().restoreAllMocks());
  expect(openUserCacheFolder()).toBeDefined();
  const anotherUser = process.getuid() + 1;
  vi.spyOn(process, 'getuid').mockReturnValue(anotherUser);
  expect(openUserCacheFolder()).toBeUndefined();
});

test('another build sees none of the entries', () => {
  const { root } = folderWith({});
  new CacheFolder(root, 'one').write('name', Buffer.from('bytes'));
  expect(new CacheFolder(root, 'one').read('name')).toEqual(Buffer.from('bytes'));
  expect(new CacheFolder(root, 'two').read('name')).toBeUndefined();
});

test('many short runs stay within the limit, drop the oldest entries, and leave other files alone', () => {
  const { root, read } = folderWith({ 'notes.txt': 'mine' });
  const maxBytes = 400_000;
  const open = () => new CacheFolder(root, 'build', maxBytes);
  for (let i = 0; i < 200; i++) {
    open().write(`entry ${i}`, Buffer.alloc(8000));
    const stats = fs.readdirSync(root).map((name) => fs.statSync(path.join(root, name)));
    expect(stats.reduce((total, { size }) => total + size, 0)).toBeLessThan(maxBytes);
  }
  open().write('too large', Buffer.alloc(maxBytes));
  expect(['entry 0', 'entry 199', 'too large'].map((name) => open().read(name)?.length)).toEqual([
    undefined,
    8000,
    undefined,
  ]);
  expect(read('notes.txt')).toBe('mine');
});

test('the editor fills the cache unless its setting is off, and shows the same from it', async () => {
  const { folder, cache, entries } = projectWithCache();
  const session = async (settings: object, until = () => undefined) => {
    const editor = await startEditor(folder, { settings: { '.': settings }, env: { DAGCAP_CACHE_DIR: cache.root } });
    await editor.open('dags/wide.py');
    await editor.analysed();
    await eventually(until);
    const shown = [await editor.lens('dags/wide.py'), editor.diagnostics('dags/faulty.py')];
    await editor.stop();
    return shown;
  };
  const expected = await session({ cache: false });
  expect(fs.readdirSync(cache.root)).toEqual([]);
  expect(await session({}, () => expect(entries().length).toBeGreaterThan(6))).toEqual(expected);
  expect(await session({})).toEqual(expected);
});

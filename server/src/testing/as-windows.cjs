// Loaded first, it makes dagcap believe that it runs on Windows, with the folder `DAGCAP_TEST_DRIVE` mounted as C:.
const fs = require('node:fs');

const drive = process.env.DAGCAP_TEST_DRIVE;
const toReal = (path) => (/^c:\\/i.test(path) ? drive + path.slice(2).replaceAll('\\', '/') : path);
const { native } = fs.realpathSync;

for (const name of ['readdirSync', 'readFileSync', 'statSync']) {
  const real = fs[name];
  fs[name] = (path, options) => real(toReal(path), options);
}
fs.realpathSync.native = (path) => `C:${native(toReal(path)).slice(drive.length).replaceAll('/', '\\') || '\\'}`;
Object.defineProperty(process, 'platform', { value: 'win32' });

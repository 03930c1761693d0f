// `npm run bench -- [--only release|wide|large|history] [--rounds 3] [FOLDER...]` prints the figures of docs/performance.md.
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { measureHistory } from './history';
import { measureLargeProjects } from './large-project';
import { compareWithFirstRelease } from './release';
import { measureEverything } from './wide';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: 'string' }, rounds: { type: 'string', default: '3' } },
});
const folders = positionals.map((folder) => path.resolve(process.env.INIT_CWD ?? '.', folder));
const parts = {
  release: () => compareWithFirstRelease(folders, Number(values.rounds)),
  wide: () => measureEverything(folders, Number(values.rounds)),
  large: measureLargeProjects,
  history: () => measureHistory(Number(values.rounds)),
};

console.log(
  `${os.availableParallelism()} cores of ${os.cpus()[0].model}, ${os.type()}, Node ${process.versions.node}.`,
);
for (const name of values.only ? [values.only] : Object.keys(parts)) await parts[name]();
// A failed measurement may have left a language server running, which ends with its input.
process.exit();

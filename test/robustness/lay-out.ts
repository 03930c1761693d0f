import fs from 'node:fs';
import { faultyDag, folderWith, project } from '../../server/src/testing/folder';
import { badCode } from './bad-code';
import { badFiles, fileSystems } from './bad-files';

const inputs = { ...badCode, ...badFiles };

export const goodFile = 'dags/good.py';

export const inputNames = [...Object.keys(inputs), ...Object.keys(fileSystems)];

/** By their paths. An input that is a single text is `dags/bad.py`, and a large text is made only when needed. */
export function filesOf(name: string): Record<string, string | Uint8Array> {
  const input = inputs[name] ?? {};
  const files = input.constructor === Object ? input : { 'dags/bad.py': input };
  return Object.fromEntries(
    Object.entries(files).map(([file, text]) => [file, typeof text === 'function' ? text() : text]),
  );
}

/** A folder with the bad input beside a DAG that has one ordinary mistake. Anyone may enter it. */
export function layOut(name: string) {
  const folder = folderWith({ ...project, [goodFile]: faultyDag('good'), ...filesOf(name) });
  fs.chmodSync(folder.root, 0o755);
  fileSystems[name]?.(folder.at);
  return folder;
}

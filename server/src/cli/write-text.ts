import { accessSync, constants, existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { UsageError } from '../../../engine/src/analysis';
import { causeOf } from '../files';
import { toNativePath } from '../paths';
import { shownPath } from './places';

/** Replaces a file in one step. It keeps its mode and owner, and a link keeps pointing at it. */
export function writeText(file: string, text: string): void {
  const native = toNativePath(file);
  try {
    // A rename would replace a read-only file without complaint.
    if (existsSync(native)) accessSync(native, constants.W_OK);
    else mkdirSync(path.dirname(native), { recursive: true });
    // It would also put a file in the place of a pipe or a device.
    if (statSync(native, { throwIfNoEntry: false })?.isFile() === false) writeFileSync(native, text);
    else writeFileAtomic.sync(native, text);
  } catch (error) {
    throw new UsageError(`${shownPath(file)} could not be written: ${causeOf(error)}.`);
  }
}

/** What the code sees of the file system. Paths are as the code spells them, until `system.locate` is asked. */
import { dirname, isAbsolute, join, normalize } from 'node:path/posix';
import { type Entry, type EntryKind, isWithin } from '../../../base/files';
import { code } from '../../../base/text';
import { known, type Python, stepsPerLookup, type Traced, unwrap, type Value } from '../../eval';
import { chargeForText, notModelled } from '../support';

/** A data file, which keeps its own line endings so that offsets point into it. */
export interface DataFile {
  readonly file: string;
  readonly text: string;
}

/** `os.fspath`. */
export function pathOf(py: Python, value: Value): string {
  const given = known(unwrap(value));
  if (typeof given === 'string') return given;
  const path = known(py.call(py.getAttribute(value, '__fspath__').value).value);
  return typeof path === 'string' ? path : notModelled(py, 'this path');
}

export function absolutePath(py: Python, path: string): string {
  return normalPath(isAbsolute(path) ? path : join(py.system.workingFolder, path));
}

/** `os.path.normpath`. */
export function normalPath(path: string): string {
  const root = /^\/\/(?!\/)/.test(path) ? '/' : '';
  return root + normalize(path).replace(/(?<=[^])\/$/, '');
}

/** `undefined` when there is nothing at a path within the workspace. Outside it, that cannot be known. */
export function kindAt(py: Python, path: string): EntryKind | undefined {
  if (path === '') return undefined;
  py.budget.tick(stepsPerLookup);
  const located = py.system.locate(path);
  return py.system.files.kindOf(located) ?? (isVisible(py, located) ? undefined : notInWorkspace(py, 'file', path));
}

export function listFolder(py: Python, path: string): readonly Entry[] {
  const entries = py.system.files.list(py.system.locate(path)) ?? missing(py, 'folder', path);
  // Each link is looked up, and the longer the path the slower that is, as when links go round in a circle.
  const links = entries.filter(({ isLink }) => isLink).length;
  py.budget.tick(entries.length + (1 + links) * (stepsPerLookup + path.length));
  return entries;
}

export function* filesBelow(py: Python, folder: string): Generator<string> {
  for (const { name, kind, isLink } of listFolder(py, folder)) {
    if (kind === 'file') yield join(folder, name);
    else if (!isLink) yield* filesBelow(py, join(folder, name));
  }
}

export function readFile(py: Python, path: string, encoding = 'utf-8'): DataFile {
  py.budget.tick(stepsPerLookup);
  const file = py.system.locate(path);
  const content = py.system.files.read(file);
  if (content.kind === 'missing') return missing(py, 'file', path);
  if (content.kind === 'unreadable')
    return notModelled(py, `the file ${code(lastName(path))}, which cannot be read (${content.reason})`);
  chargeForText(py, content.text.length);
  // Files are decoded as UTF-8, with which other encodings share only ASCII.
  if (!/^utf[-_]?8/i.test(encoding) && /\P{ASCII}/u.test(content.text))
    notModelled(py, `text in the encoding ${code(encoding)}`);
  return { file, text: content.text };
}

/** The text as Python reads it. Its origin lets a parser that is given it find the file again. */
export function textOfFile({ file, text }: DataFile): Traced & { readonly value: string } {
  return { value: withUnixNewlines(text), origin: { at: { file, start: 0, end: text.length } } };
}

/** The file of which `text` is the whole, unchanged content. */
export function fileBehind(py: Python, { value, origin }: Traced): DataFile | undefined {
  if (origin?.at.start !== 0) return undefined;
  const content = py.system.files.read(origin.at.file);
  const isWhole = content.kind === 'text' && withUnixNewlines(content.text) === value;
  return isWhole ? { file: origin.at.file, text: content.text } : undefined;
}

function withUnixNewlines(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

/** What is missing here may be generated or mounted where Airflow runs, so it is an error only to code that expects one. */
function missing(py: Python, kind: EntryKind, path: string): never {
  if (isVisible(py, py.system.locate(path)) && kindAt(py, path) === undefined)
    py.fallBack('FileNotFoundError', path, `the ${kind} ${code(lastName(path))} does not exist`);
  return notInWorkspace(py, kind, path);
}

function isVisible({ system }: Python, located: string): boolean {
  const parent = dirname(located);
  return isWithin(system.workingFolder, located) || (parent !== '/' && system.files.kindOf(parent) === 'folder');
}

export function notInWorkspace(py: Python, kind: EntryKind, path: string): never {
  return notModelled(py, `the ${kind} ${code(lastName(path))}, which is not in the workspace`);
}

/** The start of a path often comes from an env var, whose value is not shown. */
function lastName(path: string): string {
  return path.split('/').findLast((name) => name !== '') ?? path;
}

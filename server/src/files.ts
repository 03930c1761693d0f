import { type Dirent, readdirSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs';
import path from 'node:path/posix';
import { getSystemErrorMap } from 'node:util';
import type { Entry, FileContent, Files } from '../../engine/src/analysis';
import { toEnginePath, toNativePath } from './paths';

/** Far above any DAG or config file, and low enough that a stray data dump is never loaded. */
const maxFileBytes = 32 * 2 ** 20;

const tooLarge: FileContent = { kind: 'unreadable', reason: `it is larger than ${maxFileBytes / 2 ** 20} MB` };

export const byteOrderMark = '\uFEFF';

export function contentOf(text: string): FileContent {
  const hadByteOrderMark = text.startsWith(byteOrderMark);
  return { kind: 'text', text: hadByteOrderMark ? text.slice(1) : text, hadByteOrderMark };
}

export function byName(a: Entry, b: Entry): number {
  return a.name < b.name ? -1 : 1;
}

export const diskFiles: Files = {
  read(file) {
    try {
      const stats = statSync(toNativePath(file), { throwIfNoEntry: false });
      // Reading a pipe or a device might never end.
      if (!stats?.isFile()) return { kind: 'missing' };
      return stats.size > maxFileBytes ? tooLarge : contentOf(readFileSync(toNativePath(file), 'utf8'));
    } catch (error) {
      const isBelowFile = (error as NodeJS.ErrnoException).code === 'ENOTDIR';
      return isBelowFile ? { kind: 'missing' } : { kind: 'unreadable', reason: causeOf(error) };
    }
  },

  list: (folder) =>
    attempt(() => readdirSync(toNativePath(folder), { withFileTypes: true }))
      ?.flatMap((entry): Entry[] => {
        const isLink = entry.isSymbolicLink();
        const kind = isLink ? diskFiles.kindOf(path.join(folder, entry.name)) : kindFrom(entry);
        return kind ? [{ name: entry.name, kind, isLink }] : [];
      })
      .sort(byName),

  kindOf: (file) => kindFrom(attempt(() => statSync(toNativePath(file), { throwIfNoEntry: false }))),

  realPath: (file) => attempt(() => toEnginePath(realpathSync.native(toNativePath(file)))) ?? file,
};

/** `base`, with the text of some files replaced or added. A live view: the caller may change `texts`. */
export function overlay(base: Files, texts: ReadonlyMap<string, string>): Files {
  return {
    read(file) {
      const text = texts.get(file);
      const saved = base.read(file);
      if (text === undefined) return saved;
      if (text.length > maxFileBytes) return tooLarge;
      // An editor hides the byte-order mark and writes it back on saving, and Airflow refuses some files for it.
      return { kind: 'text', text, hadByteOrderMark: saved.kind === 'text' && saved.hadByteOrderMark };
    },
    list(folder) {
      const entries = base.list(folder);
      const added = [...texts.keys()]
        .filter((file) => path.dirname(file) === folder)
        .map((file): Entry => ({ name: path.basename(file), kind: 'file', isLink: false }))
        .filter(({ name }) => !entries?.some((entry) => entry.name === name));
      return added.length === 0 ? entries : [...(entries ?? []), ...added].sort(byName);
    },
    kindOf: (file) => (texts.has(file) ? 'file' : base.kindOf(file)),
    realPath: (file) => base.realPath(file),
  };
}

/** Why an operation failed, in words: `permission denied` rather than `EACCES`. */
export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const { errno } = error as NodeJS.ErrnoException;
  return (errno === undefined ? undefined : getSystemErrorMap().get(errno)?.[1]) ?? error.message;
}

function kindFrom(found: Stats | Dirent | undefined): Entry['kind'] | undefined {
  if (found?.isDirectory()) return 'folder';
  return found?.isFile() ? 'file' : undefined;
}

/** What cannot be reached, such as a link loop or a forbidden folder, counts as absent. */
function attempt<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

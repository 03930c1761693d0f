import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { applyTextEdits, count, groupBy, readText } from '../../../engine/src/analysis';
import { byteOrderMark, diskFiles, overlay } from '../files';
import { toNativePath } from '../paths';
import { openSession, prepare, type SessionFlags, shownPath } from './session';
import { colours, tell } from './terminal';
import { writeText } from './write-text';

/** The whole new text of each file that changes, byte-order mark left out. */
export type FixedFiles = ReadonlyMap<string, string>;

/** Fixes that overlap wait for the next round. Ten is far more than any chain of them needs. */
const maxRounds = 10;

/** Works the fixes out in memory, so that a preview and a real run cannot differ. */
export async function planFixes(
  entries: readonly string[],
  flags: SessionFlags,
  safety: 'safe' | 'unsafe',
): Promise<FixedFiles> {
  const fixed = new Map<string, string>();
  const session = await openSession(entries, flags, overlay(diskFiles, fixed));
  prepare(session);
  for (const { project, paths, owns } of session.scopes) {
    for (let round = 0; round < maxRounds; round++) {
      const edits = project.fixAll(paths, safety).filter(({ at }) => owns(at.file));
      if (edits.length === 0) break;
      const editsByFile = groupBy(edits, ({ at }) => at.file);
      for (const [file, own] of editsByFile) fixed.set(file, applyTextEdits(readText(session.files, file) ?? '', own));
      project.invalidate([...editsByFile.keys()]);
    }
  }
  for (const file of fixed.keys()) {
    if (survivesRewriting(file)) continue;
    tell(`${shownPath(file)} was not fixed: it is not UTF-8, so rewriting it would damage other characters.`);
    fixed.delete(file);
  }
  return fixed;
}

export function applyFixes(fixed: FixedFiles): void {
  for (const [file, text] of fixed) writeText(file, withMarkOf(file, text));
  if (fixed.size > 0) tell(`Fixed ${count(fixed.size, 'file')}.`);
}

/** A unified diff that `git apply` and `patch -p1` accept. */
export function fixDiff(fixed: FixedFiles): string[] {
  return [...fixed].flatMap(([file, text]) => {
    const isNew = diskFiles.kindOf(file) === undefined;
    const names = [isNew ? '/dev/null' : `a/${shownPath(file)}`, `b/${shownPath(file)}`] as const;
    const texts = [withMarkOf(file, readText(diskFiles, file) ?? ''), withMarkOf(file, text)] as const;
    const patch = createTwoFilesPatch(...names, ...texts, undefined, undefined, {
      context: 3,
      headerOptions: FILE_HEADERS_ONLY,
    });
    return patch.replace(/\n$/, '').split('\n').map(colourDiffLine);
  });
}

function withMarkOf(file: string, text: string): string {
  const saved = diskFiles.read(file);
  return saved.kind === 'text' && saved.hadByteOrderMark ? byteOrderMark + text : text;
}

function survivesRewriting(file: string): boolean {
  return diskFiles.kindOf(file) === undefined || isUtf8(readFileSync(toNativePath(file)));
}

function colourDiffLine(line: string): string {
  if (line.startsWith('+')) return colours.green(line);
  return line.startsWith('-') ? colours.red(line) : line;
}

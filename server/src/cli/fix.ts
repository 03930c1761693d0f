import { isUtf8 } from 'node:buffer';
import { accessSync, constants, readFileSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { FILE_HEADERS_ONLY, formatPatch, structuredPatch } from 'diff';
import { applyTextEdits, count, groupBy, overlay, readText, series, UsageError } from '../../../engine/src/analysis';
import { byteOrderMark, causeOf, diskFiles } from '../files';
import { toNativePath } from '../paths';
import { mayBeShown } from './code-frame';
import { type SessionFlags } from './flags';
import { shownPath } from './places';
import { openSession, prepare } from './session';
import { colours, tell } from './terminal';
import { writeText } from './write-text';

/** The whole text of each file that changes, byte-order mark left out. */
export type FixedFiles = ReadonlyMap<string, { readonly before: string; readonly after: string }>;

/** Fixes that overlap wait for the next round. Ten is far more than any chain of them needs. */
const maxRounds = 10;

/** Works the fixes out in memory, so that a preview and a real run cannot differ. */
export async function planFixes(
  entries: readonly string[],
  flags: SessionFlags,
  safety: 'safe' | 'unsafe',
): Promise<FixedFiles> {
  const [original, fixed] = [new Map<string, string>(), new Map<string, string>()];
  const session = await openSession(entries, flags, overlay(diskFiles, fixed));
  prepare(session);
  for (const { project, paths, owns } of session.scopes) {
    for (let round = 0; round < maxRounds; round++) {
      const edits = project.fixAll(paths, safety).filter(({ at }) => owns(at.file));
      if (edits.length === 0) break;
      const editsByFile = groupBy(edits, ({ at }) => at.file);
      for (const [file, own] of editsByFile) {
        const text = readText(session.files, file) ?? '';
        if (!original.has(file)) original.set(file, text);
        fixed.set(file, applyTextEdits(text, own));
      }
      project.invalidate([...editsByFile.keys()]);
    }
  }
  return new Map([...fixed].map(([file, after]) => [file, { before: original.get(file) ?? '', after }]));
}

/** One fix can span files, and half of it would lose a value, so either all are written or none. */
export function applyFixes(fixed: FixedFiles): void {
  for (const [file, { before }] of fixed) {
    const obstacle = obstacleIn(file, before);
    if (obstacle)
      throw new UsageError(`Nothing was fixed, as ${shownPath(file)} ${obstacle}. Give paths to fix others.`);
  }
  for (const [file, { after }] of fixed) writeText(file, withMarkOf(file, after));
  if (fixed.size > 0) tell(`Fixed ${count(fixed.size, 'file')}.`);
}

function obstacleIn(file: string, analysed: string): string | undefined {
  if (diskFiles.kindOf(file) === undefined) return undefined;
  const native = toNativePath(file);
  try {
    // The new text is written beside the file, and then takes its place.
    for (const target of [native, dirname(realpathSync(native))]) accessSync(target, constants.W_OK);
  } catch (error) {
    return `cannot be written (${causeOf(error)})`;
  }
  if (!isUtf8(readFileSync(native))) return 'is not UTF-8, and rewriting it would damage other characters';
  return readText(diskFiles, file) === analysed ? undefined : 'has just changed';
}

/** A unified diff for `git apply --unidiff-zero` or `patch -p1`. Of a config file it shows only harmless lines. */
export function fixDiff(fixed: FixedFiles): string[] {
  return [...fixed].flatMap(([file, { before, after }]) => {
    const isNew = diskFiles.kindOf(file) === undefined;
    const names = [isNew ? '/dev/null' : `a/${shownPath(file)}`, `b/${shownPath(file)}`] as const;
    const texts = [withMarkOf(file, before), withMarkOf(file, after)] as const;
    const patch = structuredPatch(...names, ...texts, undefined, undefined, { context: file.endsWith('.py') ? 3 : 0 });
    const isSecret = (line: string): boolean => line.startsWith('-') && !mayBeShown(file, line.slice(1));
    const hidden = patch.hunks.filter(({ lines }) => lines.some(isSecret));
    if (hidden.length === 0)
      return formatPatch(patch, FILE_HEADERS_ONLY).replace(/\n$/, '').split('\n').map(colourDiffLine);
    const places = series(patch.hunks.map(({ oldStart }) => `${shownPath(file)}:${oldStart}`));
    tell(`The change to ${places} is not shown, as it may hold a secret.`);
    return [];
  });
}

function withMarkOf(file: string, text: string): string {
  const saved = diskFiles.read(file);
  return saved.kind === 'text' && saved.hadByteOrderMark ? byteOrderMark + text : text;
}

function colourDiffLine(line: string): string {
  if (line.startsWith('+')) return colours.green(line);
  return line.startsWith('-') ? colours.red(line) : line;
}

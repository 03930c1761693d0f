import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import {
  applyTextEdits,
  type FixAllResult,
  count,
  groupBy,
  overlayFileTexts,
  readText,
  sum,
  UsageError,
} from '../../../engine/src/features';
import { byteOrderMark, diskFiles } from '../files';
import { toNativePath } from '../paths';
import { type SessionFlags } from './flags';
import { formatDisplayPath, formatPathAndLine } from './user-paths';
import { openCliSession, analyseDagFilesWithProgress, saveSessionResults } from './session';
import { printToStderr } from './terminal';
import { writeFilesAtomically } from './write-text';

/** The whole text of each file that changes, byte-order mark left out. */
export type FixedFiles = ReadonlyMap<string, FixedFile>;

export interface FixedFile {
  readonly before: string;
  readonly after: string;
}

export interface BulkFixPlan extends Omit<FixAllResult, 'edits'> {
  readonly fixed: FixedFiles;
  /** The project's additions to the names that Airflow treats as secret, for masking the diff. */
  readonly extraSensitiveNames: readonly string[];
}

/** Fixes that overlap wait for the next round. Ten is far more than any chain of them needs. */
const maxFixRounds = 10;

/** Works the fixes out in memory, so that a preview and a real run cannot differ. */
export async function planBulkFixes(
  entries: readonly string[],
  flags: SessionFlags & { readonly diff?: true },
  safety: 'safe' | 'unsafe',
): Promise<BulkFixPlan> {
  const [original, fixed] = [new Map<string, string>(), new Map<string, string>()];
  const session = await openCliSession(entries, flags, overlayFileTexts(diskFiles, fixed));
  analyseDagFilesWithProgress(session);
  // A preview leaves the files as they are, so results for the fixed texts must not replace theirs in the cache.
  if (flags.diff) saveSessionResults();
  const linkedFiles: (readonly string[])[] = [];
  const lastRounds = session.scopes.map(({ project, paths, owns }) => {
    for (let round = 0; ; round++) {
      const fix = project.fixAll(paths, safety, owns);
      if (fix.edits.length === 0 || round === maxFixRounds) return fix;
      linkedFiles.push(...fix.linkedFiles);
      const editsByFile = groupBy(fix.edits, ({ at }) => at.file);
      for (const [file, own] of editsByFile) {
        const text = readText(session.files, file) ?? '';
        if (!original.has(file)) original.set(file, text);
        fixed.set(file, applyTextEdits(text, own));
      }
      project.invalidate([...editsByFile.keys()]);
    }
  });
  return {
    fixed: new Map([...fixed].map(([file, after]) => [file, { before: original.get(file) ?? '', after }])),
    extraSensitiveNames: session.scopes.flatMap(({ project }) => project.extraSensitiveNames()),
    linkedFiles,
    heldBack: lastRounds.flatMap(({ heldBack }) => heldBack),
    unsafeFixesLeftOut: sum(lastRounds.map(({ unsafeFixesLeftOut }) => unsafeFixesLeftOut)),
  };
}

const maxListedReasons = 10;

/** What was not fixed, and why. */
export function printUnappliedFixes({ fixed, heldBack, unsafeFixesLeftOut }: BulkFixPlan): void {
  if (fixed.size === 0 && heldBack.length === 0 && unsafeFixesLeftOut === 0) printToStderr('Nothing to fix.');
  if (heldBack.length > 0) printToStderr(`Held back ${count(heldBack.length, 'fix', 'fixes')}:`);
  const byReason = [...groupBy(heldBack, ({ reason }) => reason)];
  for (const [reason, [{ at }, ...others]] of byReason.slice(0, maxListedReasons)) {
    const more = others.length > 0 ? ` and ${count(others.length, 'other place')}` : '';
    printToStderr(`  ${formatPathAndLine(at)}${more}: ${reason}`);
  }
  const unlisted = sum(byReason.slice(maxListedReasons).map(([, alike]) => alike.length));
  if (unlisted > 0) printToStderr(`  ${count(unlisted, 'more fix', 'more fixes')}. Give paths to see the reasons.`);
  if (unsafeFixesLeftOut > 0)
    printToStderr(
      `Left out ${count(unsafeFixesLeftOut, 'fix', 'fixes')} that may change scheduling. To see what they do: --diff --unsafe-fixes`,
    );
}

/** One fix can span files, and half of it would lose a value, so either all are written or none. */
export function writeFixedFiles(fixed: FixedFiles): void {
  const obstacle = writeEditedFiles(fixed);
  if (obstacle !== undefined) throw new UsageError(`Nothing was fixed, as ${obstacle}. Give paths to fix others.`);
  if (fixed.size > 0) printToStderr(`Fixed ${count(fixed.size, 'file')}.`);
}

/** Writes all of the files, or returns a clause on why none was written. */
export function writeEditedFiles(edited: FixedFiles): string | undefined {
  for (const [file, { before }] of edited) {
    const obstacle = explainUnwritableFile(file, before);
    if (obstacle) return `${formatDisplayPath(file)} ${obstacle}`;
  }
  writeFilesAtomically(new Map([...edited].map(([file, { after }]) => [file, restoreByteOrderMark(file, after)])));
  return undefined;
}

function explainUnwritableFile(file: string, analysed: string): string | undefined {
  if (diskFiles.kindOf(file) === undefined) return undefined;
  if (!isUtf8(readFileSync(toNativePath(file)))) return 'is not UTF-8, and rewriting it would damage other characters';
  return readText(diskFiles, file) === analysed ? undefined : 'has just changed';
}

export function restoreByteOrderMark(file: string, text: string): string {
  const saved = diskFiles.read(file);
  return saved.kind === 'text' && saved.hadByteOrderMark ? byteOrderMark + text : text;
}

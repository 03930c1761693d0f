import { Lines } from '../../base/lines';
import { applyEdits, type Edit } from '../../base/span';
import type { TextEdit } from '../api';
import type { Sources } from '../workspace/sources';

/** Applies the edits of one file, whichever file they name. */
export function applyTextEdits(text: string, edits: readonly TextEdit[]): string {
  const lines = new Lines(text);
  return applyEdits(
    text,
    edits.map(({ at, text: replacement }) => ({
      at: { file: at.file, start: lines.offsetAt(at), end: lines.offsetAt({ line: at.endLine, column: at.endColumn }) },
      text: replacement,
    })),
  );
}

export function toTextEdits(sources: Sources, edits: readonly Edit[]): TextEdit[] {
  return edits.map(({ at, text }) => ({ at: sources.locate(at), text }));
}

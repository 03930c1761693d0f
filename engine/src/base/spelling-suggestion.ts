import { distance } from 'fastest-levenshtein';

/** The candidate that `written` most likely misspells: it differs in letter case, or by a letter or two. */
export function suggestSpelling(written: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  // Two edits turn one short word into another, so short names allow only one.
  let fewestEdits = (written.length < 8 ? 1 : 2) + 1;
  for (const candidate of candidates) {
    if (candidate === written) return undefined;
    if (Math.abs(candidate.length - written.length) >= fewestEdits) continue;
    const edits = distance(written.toLowerCase(), candidate.toLowerCase());
    if (edits < fewestEdits) [best, fewestEdits] = [candidate, edits];
  }
  return best;
}

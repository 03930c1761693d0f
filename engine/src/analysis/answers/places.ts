import { contains, startOfFile, type Span } from '../../base/span';
import type { Dag } from '../../model/dag';
import type { Site } from '../../model/task';

/** Where a DAG or a task shows in `file`: its own call if that is there, else the outermost call that leads to it. */
export function placeIn(file: string, { nameAt, stack }: Site): Span | undefined {
  return [nameAt, ...stack].find((span) => span.file === file);
}

/** Where the lens stands. */
export function headOfDag({ file, site }: Dag): Span {
  return placeIn(file, site) ?? startOfFile(file);
}

/** The shortest of the things under the cursor. */
export function innermost<T extends { readonly at: Span }>(candidates: readonly T[], cursor: Span): T[] {
  const under = candidates.filter(({ at }) => contains(at, cursor));
  const length = ({ at }: T): number => at.end - at.start;
  const shortest = under.reduce((least, each) => Math.min(least, length(each)), Infinity);
  return under.filter((each) => length(each) === shortest);
}

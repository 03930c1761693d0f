import { placeOf, type Fact } from '../../base/fact';
import type { Span } from '../../base/span';
import type { Dag } from '../../model/dag';
import type { Related } from '../../model/finding';
import type { Task } from '../../model/task';

/** Where a finding goes, and the calls that led there. */
export interface Place {
  readonly at: Span;
  readonly frames: readonly Span[];
}

/** For something that a DAG leaves out: the outermost call in the file that Airflow loads. */
export function placeOfDag({ site, file }: Dag): Place {
  const frames = [...site.stack, site.nameAt];
  // Calling a `@dag` function takes none of the DAG's arguments, so its decorator is the place to look.
  const isCalledDirectly = site.form === 'decorator' && site.stack.length <= 1 && site.at.file === file;
  return { at: isCalledDirectly || site.form === 'yaml' ? site.nameAt : (site.stack[0] ?? site.nameAt), frames };
}

/** For something that a task leaves out: the innermost call in the file that Airflow loads. */
export function placeOfTask({ file }: Dag, task: Task): Place {
  const frames = framesOfTask(task);
  const inFile = [task.site.nameAt, ...frames.toReversed()].find((frame) => frame.file === file);
  return { at: task.site.form === 'yaml' ? task.site.nameAt : (inFile ?? task.site.nameAt), frames };
}

export function framesOfTask({ site }: Task): Span[] {
  return [...site.stack, ...(site.invokedAt ? [site.invokedAt] : []), site.nameAt];
}

/** Where the value is written, or `otherwise` when it is a default. */
export function placeOfValue(fact: Fact<unknown> | undefined, otherwise: Place): Place {
  if (!fact || fact.kind === 'unknown' || !fact.at) return otherwise;
  return { at: fact.at, frames: [...otherwise.frames, ...(fact.kind === 'declared' ? fact.via : [])] };
}

/** Points at the fact if it is written anywhere. */
export function relatedTo(fact: Fact<unknown> | undefined, message: string): Related[] {
  const at = placeOf(fact);
  return at ? [{ at, message }] : [];
}

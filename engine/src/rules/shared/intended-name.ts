import { nearMiss } from '../../base/near-miss';

/** Words that get added or dropped when a name is confused with its setting: `max_active_runs_per_dag`. */
const fillers = new Set(['dag', 'per', 'by', 'default', 'name']);

/** A slip in a name this short, such as `tool` for `pool`, is as likely to be another word. */
const shortestMisspelt = 7;

/** The one of `names` that `written` was most likely meant to be. */
export function intendedName(written: string, names: readonly string[]): string | undefined {
  const words = significantWords(written);
  const reworded = names.find((name) => name === words);
  if (reworded !== undefined) return reworded;
  // `scheduler` and `scheduled` are words of their own.
  return nearMiss(
    written,
    names.filter((name) => name.length >= shortestMisspelt && name !== 'schedule'),
  );
}

function significantWords(name: string): string {
  return name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .split(/[-_]/)
    .filter((word) => !fillers.has(word))
    .join('_');
}

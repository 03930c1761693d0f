import { groupBy } from '../base/collections';
import type { Gap } from '../base/fact';
import { spanKey } from '../base/span';
import { schedulingArguments } from '../facts/arguments';
import type { Arguments } from '../model/datum';
import type { Choice, World } from '../model/dag';

/**
 * Keeps one of the worlds that build the same, with only the choices that they share. `leftOut` goes on every DAG
 * that a condition may bear on.
 */
export function mergeWorlds(
  worlds: readonly World[],
  leftOut: Gap | undefined,
  isUnconditional: (dagId: string) => boolean,
): World[] {
  const keyOf = ({ gap, outcome }: Choice): string => `${spanKey(gap.at)} ${String(outcome)}`;
  const alike = worlds.length === 1 ? [worlds] : [...groupBy(worlds, signatureOf).values()];
  const distinct = alike.flatMap(([first, ...others]) => {
    if (!first) return [];
    const theirs = others.map(({ choices }) => new Set(choices.map(keyOf)));
    const shared = first.choices.filter((choice) => theirs.every((keys) => keys.has(keyOf(choice))));
    // Worlds that agree for different reasons still need a choice to tell them from the rest.
    return { ...first, choices: alike.length === 1 ? [] : shared.length > 0 ? shared : first.choices };
  });
  if (!leftOut) return distinct;
  return distinct.map((world) => ({
    ...world,
    gaps: [...world.gaps, leftOut],
    dags: world.dags.map((dag) =>
      isUnconditional(dag.id) ? dag : { ...dag, gaps: [...dag.gaps, leftOut, { ...leftOut, affects: 'edges' }] },
    ),
  }));
}

const ignored = new Set(['site', 'at', 'nameAt', 'via', 'shadows', 'ownArguments', 'body', 'inputs', 'assumptions']);
const telling = new Set([...schedulingArguments.dag, ...schedulingArguments.task]);

/** Everything but where things are written and the arguments that do not bear on scheduling. */
function signatureOf({ dags, gaps, faults }: World): string {
  return JSON.stringify([dags, gaps, faults], (key, value: unknown) => {
    if (key === 'known') return (value as Arguments['known']).filter(({ name }) => telling.has(name));
    return ignored.has(key) ? undefined : value;
  });
}

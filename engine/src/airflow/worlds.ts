import { groupBy } from '../base/collections';
import type { Gap } from '../base/fact';
import { spanKey } from '../base/span';
import type { WrittenArguments } from '../model/plain-value';
import type { ConditionOutcome, World } from '../model/dag';
import { schedulingArguments } from '../model/scheduling-fields';

/**
 * Merges worlds that build the same DAGs, keeping only the condition outcomes that they share. `leftOut`, the gap for
 * unexplored worlds, is added to every DAG that a condition may affect.
 */
export function mergeEquivalentWorlds(
  worlds: readonly World[],
  leftOut: Gap | undefined,
  isUnconditional: (dagId: string) => boolean,
): World[] {
  const keyOf = ({ gap, outcome }: ConditionOutcome): string => `${spanKey(gap.at)} ${String(outcome)}`;
  const fingerprintOf = (world: World): string => schedulingFingerprint({ ...world, choices: [] });
  const alike = worlds.length === 1 ? [worlds] : [...groupBy(worlds, fingerprintOf).values()];
  const distinct = alike.flatMap(([first, ...others]) => {
    if (!first) return [];
    // Each DAG needs all of its own outcomes to tell its variants apart.
    if (alike.length > 1 && first.choices.some(({ onlyFor }) => onlyFor)) return [first, ...others];
    const theirs = others.map(({ choices }) => new Set(choices.map(keyOf)));
    const shared = first.choices.filter((choice) => theirs.every((keys) => keys.has(keyOf(choice))));
    if (alike.length === 1) return { ...first, choices: [] };
    // If the merged worlds share no outcome, keep the first one's outcomes to distinguish it from other worlds.
    const mergedChoices = [first, ...others].map(({ choices }) => choices);
    return { ...first, choices: shared.length > 0 ? shared : first.choices, mergedChoices };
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

const keysIgnoredInFingerprint = new Set([
  'site',
  'at',
  'nameAt',
  'usedAt',
  'via',
  'shadows',
  'ownArguments',
  'body',
  'returnedLengths',
  'inputs',
  'assumptions',
]);
const argumentsInFingerprint = new Set([...schedulingArguments.dag, ...schedulingArguments.task]);

/** Serializes part of a world without source locations and without the arguments that do not affect scheduling. */
export function schedulingFingerprint(part: object): string {
  return JSON.stringify(part, (key, value: unknown) => {
    if (key === 'known')
      return (value as WrittenArguments['known']).filter(({ name }) => argumentsInFingerprint.has(name));
    return keysIgnoredInFingerprint.has(key) ? undefined : value;
  });
}

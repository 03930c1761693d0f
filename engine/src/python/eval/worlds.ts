import { spanKey } from '../../base/span';
import { type Decision, type Plan, Replay } from './branches';

/** Each doubling of this doubles the worst cost of a file. */
export const maxWorlds = 16;

/** After this many fresh starts every unknown condition is decided, so that no more are needed. */
const maxReplays = 24;

export interface Explored<T> {
  /** Never empty. */
  readonly worlds: readonly T[];
  /** A condition whose other outcome was not tried, when there are too many. */
  readonly untried?: Decision;
}

/** Runs a file once for each way through the unknown conditions that have effects. `run` may throw `Replay`. */
export function exploreWorlds<T extends { readonly decisions: readonly Decision[] }>(
  run: (plan: Plan) => T,
  hasStepsLeft: () => boolean,
): Explored<T> {
  const forks = new Set<string>();
  const optionalForks = new Set<string>();
  let isGenerous = true;
  let replays = 0;
  const runToEnd = (outcomes: Plan['outcomes']): T => {
    for (;;) {
      try {
        const mayReplay = replays < maxReplays && hasStepsLeft();
        const world = run({ forks: mayReplay ? new Set([...forks, ...optionalForks]) : 'all', outcomes, isGenerous });
        // A name that reads `{?}` is a smaller loss than worlds that go untried.
        if (outcomes.size > 0 || optionalForks.size === 0 || 2 ** world.decisions.length <= maxWorlds) return world;
        isGenerous = false;
        optionalForks.clear();
      } catch (thrown) {
        if (!(thrown instanceof Replay)) throw thrown;
        for (const at of thrown.forks) (thrown.isOptional ? optionalForks : forks).add(spanKey(at));
        replays++;
      }
    }
  };

  const worlds: T[] = [];
  const waiting: { outcomes: Plan['outcomes']; flips?: Decision }[] = [{ outcomes: new Map() }];
  for (const { outcomes, flips } of waiting) {
    if (worlds.length === maxWorlds || (flips && !hasStepsLeft())) return { worlds, untried: flips };
    const world = runToEnd(outcomes);
    worlds.push(world);
    const taken = new Map(outcomes);
    for (const decision of world.decisions) {
      const { key } = decision.condition;
      if (outcomes.has(key) || waiting.length > maxWorlds) continue;
      waiting.push({ outcomes: new Map(taken).set(key, false), flips: decision });
      taken.set(key, true);
    }
  }
  return { worlds };
}

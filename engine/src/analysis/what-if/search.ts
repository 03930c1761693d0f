import { memoised, sum } from '../../base/collections';
import { leastEnough, minimalSets } from '../../capacity';
import { reluctanceOf, type Lever } from './levers';

export type Pulls = ReadonlyMap<Lever, number>;

/**
 * The fewest levers, each pulled the least, that make `reaches` true; absent when all of them together do not.
 * No lever in the result can be left out or set one step lower.
 */
export function smallestPulls(
  levers: readonly Lever[],
  target: number,
  reaches: (pulls: Pulls) => boolean,
): Pulls | undefined {
  const verdicts = new Map<string, boolean>();
  const isEnough = (pulls: Pulls): boolean =>
    memoised(verdicts, levers.map((lever) => pulls.get(lever)).join(), () => reaches(pulls));
  if (isEnough(new Map())) return new Map();

  const fully = (set: readonly Lever[]): Map<Lever, number> => new Map(set.map((lever) => [lever, lever.ample]));
  // The search lists only so many sets, so those without guards are looked for by themselves first.
  const tiers = [['capacity'], ['capacity', 'guard'], ['capacity', 'guard', 'design']];
  const allowed = tiers
    .map((kinds) => levers.filter(({ kind }) => kinds.includes(kind)))
    .find((set) => isEnough(fully(set)));
  if (!allowed) return undefined;

  const { sets } = minimalSets(
    allowed,
    (set) => isEnough(fully(set)),
    () => false,
  );
  const least = Math.min(...sets.map(reluctanceOf));
  const candidates = sets.filter((set) => reluctanceOf(set) === least).slice(0, maxCandidates);
  const added = (pulls: Pulls): number => sum([...pulls].map(([{ from, step = 1 }, to]) => (to - from) * step));
  return candidates.map((set) => eased(fully(set), target, isEnough)).sort((a, b) => added(a) - added(b))[0];
}

const maxCandidates = 8;

/** Guards are eased first, while the others still leave them every chance to stay small. */
function eased(pulls: Map<Lever, number>, target: number, isEnough: (pulls: Pulls) => boolean): Pulls {
  for (const lever of [...pulls.keys()].sort((a, b) => reluctanceOf([b]) - reluctanceOf([a]))) {
    const range = { tooFew: lever.from, enough: lever.ample, likely: Math.ceil(target / (lever.step ?? 1)) };
    pulls.set(
      lever,
      leastEnough(range, (to) => isEnough(pulls.set(lever, to))),
    );
  }
  return pulls;
}

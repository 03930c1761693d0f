import { groupBy, memoised } from '../../base/collections';
import { second } from '../../base/time';
import type { LimitName } from '../../model/capacity';
import { nameOfLimit } from '../../rules';
import { waitIntervals, type History, type Stint } from '../../simulation';
import { headOfDag } from '../answers/places';
import type { Sources } from '../workspace/sources';
import type { Contention } from './api';
import { type SimulationSetup } from './simulation-setup';

/** Who waits for whom. A DAG that only waits for its own tasks is left out. */
export function contentionIn(
  sources: Sources,
  setup: SimulationSetup,
  { stints }: History,
  origin: number,
): Contention[] {
  const shared = groupBy(
    setup.fleet.caps.filter(({ per }) => per === 'all'),
    ({ limit }) => limit,
  );
  const users = new Map<LimitName, Stint[]>();
  const usersOf = (limit: LimitName): Stint[] =>
    memoised(users, limit, () =>
      stints.filter(({ member, node, holdsSlot }) => {
        const charged = (setup.fleet.members[member]?.first ?? 0) + node + (holdsSlot ? 0 : setup.fleet.size);
        return shared.get(limit)?.some(({ costs }) => costs.has(charged));
      }),
    );

  const waits = stints.flatMap((stint) =>
    waitIntervals(stint).flatMap((wait) => (shared.has(wait.limit) ? [{ ...wait, member: stint.member }] : [])),
  );
  return [...groupBy(waits, ({ member, limit }) => `${member} ${limit}`).values()]
    .flatMap((own): Contention[] => {
      const { member, limit, start, end } = own.reduce((a, b) => (b.end - b.start > a.end - a.start ? b : a));
      const held = new Map<number, number>();
      for (const other of usersOf(limit)) {
        // They come in the order of their starts.
        if (other.start > end) break;
        const overlap = Math.min(end, other.end) - Math.max(start, other.start);
        if (overlap > 0 && other.member !== member) held.set(other.member, (held.get(other.member) ?? 0) + overlap);
      }
      const dag = setup.dags[member];
      if (!dag || held.size === 0) return [];
      const behind = [...held].sort(([, a], [, b]) => b - a).map(([other]) => setup.dags[other]?.id ?? '');
      const label = nameOfLimit(limit, setup.environment);
      const [from, longest] = [(start - origin) / second, (end - start) / second];
      return [
        {
          dag: dag.id,
          at: sources.locate(headOfDag(dag)),
          limit,
          label,
          instances: own.length,
          from,
          longest,
          behind,
        },
      ];
    })
    .sort((a, b) => b.longest - a.longest);
}

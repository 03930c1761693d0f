import { getOrInsert } from '../../base/collections';
import { second } from '../../base/time';
import type { LimitName } from '../../model/capacity';
import { formatLimitName } from '../../rules';
import type { AttributedWait, SimulationHistory } from '../../simulation';
import { dagDefinitionSpan } from '../../workspace/answers/definition-spans';
import type { SourceFileStore } from '../../workspace/sources';
import type { SharedLimitContention } from './api';
import { type SimulationSetup } from './simulation-setup';

/** A DAG's longest wait behind other DAGs on one shared limit, and how many of its tasks wait so. */
interface WaitsBehindOthers {
  longest: AttributedWait;
  instances: number;
}

/** The longest first. Waiting for the DAG's own tasks does not count. */
export function findWaitsBehindOthers({ tasks }: SimulationHistory, origin: number): WaitsBehindOthers[] {
  // A wait that crosses midnight is seen twice, and the one that begins within the day is shown.
  const pickLonger = (a: AttributedWait, b: AttributedWait): AttributedWait =>
    b.behindOthers > a.behindOthers || (b.behindOthers === a.behindOthers && a.start < origin) ? b : a;
  const byDag = new Map<number, Map<LimitName | undefined, WaitsBehindOthers>>();
  for (const waits of tasks.sharedWaitsOfEachPass()) {
    for (const wait of waits) {
      if (wait.behindOthers <= 0) continue;
      const byLimit = getOrInsert(byDag, wait.record.member, () => new Map<LimitName | undefined, WaitsBehindOthers>());
      const group = getOrInsert(byLimit, wait.cap?.limit, () => ({ longest: wait, instances: 0 }));
      group.longest = pickLonger(group.longest, wait);
      group.instances++;
    }
  }
  return [...byDag.values()]
    .flatMap((byLimit) => [...byLimit.values()])
    .sort((a, b) => b.longest.behindOthers - a.longest.behindOthers);
}

/** Those waits, with the DAGs that caused each. */
export function findSharedLimitContention(
  sources: SourceFileStore,
  setup: SimulationSetup,
  history: SimulationHistory,
  origin: number,
): SharedLimitContention[] {
  const groups = findWaitsBehindOthers(history, origin);
  const holders = history.tasks.findHolders(groups.map(({ longest }) => longest));
  return groups.flatMap(({ longest, instances }): SharedLimitContention[] => {
    const [dag, limit] = [setup.dags[longest.record.member], longest.cap?.limit];
    if (!dag || !limit) return [];
    return [
      {
        dag: dag.id,
        at: sources.locate(dagDefinitionSpan(dag)),
        limit,
        label: formatLimitName(limit, setup.environment),
        instances,
        from: (longest.start - origin) / second,
        longest: longest.behindOthers / second,
        behind: (holders.get(longest) ?? []).map((other) => setup.dags[other]?.id ?? ''),
      },
    ];
  });
}

import { groupBy } from '../../base/collections';
import { factSpan, factValue } from '../../base/fact';
import { formatList, formatNumber } from '../../base/text';
import { second } from '../../base/time';
import { findSmallestSufficientSize } from '../../capacity';
import { isPoolLimitName, limitNameForPool, type LimitName } from '../../model/capacity';
import { findSingleSystemConnections } from '../../model/connections';
import type { Dag } from '../../model/dag';
import { maxPoolSlots, type Task } from '../../model/task';
import {
  highestConcurrencyStep,
  runningTasksOverTime,
  type ConcurrencyStep,
  type TaskInstanceRecord,
} from '../../simulation';
import { formatRoundedDuration } from '../../wording/amounts';
import type { AnalysisWorkspace } from '../../workspace/workspace';
import type { SimulatedPeriod } from '../timelines/simulate-period';
import { WaitTally } from '../timelines/wait-tally';
import type {
  ConnectionUsage,
  PlanProgressListener,
  PoolUsage,
  PoolUsageReport,
  PoolUsageRequest,
  SharedResourceUsage,
} from './api';
import { peakUseOfLimit } from './shared-waits';
import { asGoodAsUnlimited } from './sizing';
import { TrialSimulator } from './trial-simulator';

interface TaskOfDag {
  readonly dag: Dag;
  readonly task: Task;
}

type SharedWaits = ReturnType<WaitTally<LimitName>['summarise']>;

export function buildPoolUsageReport(
  workspace: AnalysisWorkspace,
  request: PoolUsageRequest,
  onProgress?: PlanProgressListener,
): PoolUsageReport {
  const trials = new TrialSimulator(workspace, request, onProgress);
  trials.step = 'Sizing the pools';
  const { dags, environment } = trials.selection;
  const tasks = dags.flatMap((dag) => dag.tasks.filter(({ takesSlot }) => takesSlot).map((task) => ({ dag, task })));
  const byPool = groupBy(tasks, ({ task }) => factValue(task.pool));
  const names = new Set([...byPool.keys(), ...environment.pools.keys()].filter((name) => name !== undefined));
  const longestWait = ({ blocksTasks, waits }: PoolUsage): number =>
    blocksTasks ? Number.MAX_VALUE : (waits[0]?.longest ?? 0);
  const byConnection = groupBy(
    tasks.flatMap((use) => findSingleSystemConnections(use.task).map(({ id }) => ({ ...use, id }))),
    ({ id }) => id,
  );
  const sharedWaits = tallySharedWaits(trials.baseline);
  const connections = [...byConnection].filter(([, uses]) => uses.some(({ dag }) => dag !== uses[0].dag));
  const instances = connections.length > 0 ? [...trials.baseline.history.tasks.instances()] : [];
  return {
    pools: [...names]
      .map((name) => measurePool(trials, name, byPool.get(name) ?? [], sharedWaits, request.maxWait))
      .sort((a, b) => longestWait(b) - longestWait(a) || b.demand - a.demand || a.name.localeCompare(b.name, 'en')),
    connections: connections
      .map(([name, uses]) => measureConnection(trials, name, uses, instances))
      .sort((a, b) => b.peak - a.peak || a.name.localeCompare(b.name, 'en')),
    notes: describeLimitsBeforePools(sharedWaits),
    ...trials.describeBasis(),
  };
}

function tallySharedWaits({ setup, history }: SimulatedPeriod): SharedWaits {
  const tally = new WaitTally<LimitName>();
  for (const waits of history.tasks.sharedWaitsOfEachPass())
    for (const { cap, length } of waits) if (cap) tally.add(cap.limit, length);
  return tally.summarise(setup.environment);
}

/** A pool can look roomy only because another limit lets few tasks reach it. */
function describeLimitsBeforePools(sharedWaits: SharedWaits): string[] {
  const waits = sharedWaits.filter(({ limit }) => !isPoolLimitName(limit));
  const longest = Math.max(0, ...waits.map((wait) => wait.longest));
  const limits = new Set(waits.map(({ label }) => label));
  return longest > 0
    ? [
        `Tasks also wait for ${formatList([...limits])}, up to ${formatRoundedDuration(longest)}. With more of that, they may ask for more slots than are shown.`,
      ]
    : [];
}

function measurePool(
  trials: TrialSimulator,
  name: string,
  uses: readonly TaskOfDag[],
  sharedWaits: SharedWaits,
  maxWait: number | undefined,
): PoolUsage {
  const { baseline, selection, workspace } = trials;
  const limit = limitNameForPool(name);
  const blocksIn = ({ history }: SimulatedPeriod): boolean => history.stuck.some((task) => task.limit === limit);
  const [waits, blocksTasks] = [sharedWaits.filter((wait) => wait.limit === limit), blocksIn(baseline)];
  const unlimited = waits.length > 0 || blocksTasks ? trials.simulate([`${limit}=${asGoodAsUnlimited}`]) : baseline;
  const demand = peakUseOfLimit(unlimited, limit)?.level ?? 0;
  const heaviest = maxPoolSlots(uses.map(({ task }) => task));
  const isEnough = (slots: number): boolean => {
    const simulated = trials.simulate([`${limit}=${slots}`]);
    return !blocksIn(simulated) && !waitsLongerThan(simulated, limit, (maxWait ?? 0) * second);
  };
  const sizes = { tooFew: heaviest - 1, enough: Math.max(heaviest, demand), likely: 0 };
  const needsSize = maxWait !== undefined && demand > 0;
  // A deferred task needs a slot for a moment, which the demand does not show.
  while (
    needsSize &&
    !isEnough(sizes.enough) &&
    sizes.enough < heaviest * [...unlimited.history.tasks.slotRecords()].length
  )
    sizes.enough *= 2;
  const fact = selection.environment.pools.get(name)?.size;
  const [slots, at] = [factValue(fact), factSpan(fact)];
  const unsized = !fact && selection.environment.poolList === 'complete' ? 'missing' : 'unknown';
  return {
    ...describeUse(trials, name, uses, peakUseOfLimit(baseline, limit), waits),
    slots: slots === undefined || slots === Infinity ? null : slots,
    size: slots === undefined ? unsized : slots === Infinity ? 'unlimited' : formatNumber(slots),
    at: at && workspace.sources.locate(at),
    demand,
    blocksTasks,
    ...(needsSize && { slotsNeeded: findSmallestSufficientSize(sizes, isEnough) }),
  };
}

function waitsLongerThan({ history }: SimulatedPeriod, limit: LimitName, allowed: number): boolean {
  for (const waits of history.tasks.sharedWaitsOfEachPass(({ ready, start }) => start - ready > allowed))
    if (waits.some(({ cap, length }) => cap?.limit === limit && length > allowed)) return true;
  return false;
}

function measureConnection(
  trials: TrialSimulator,
  name: string,
  uses: readonly TaskOfDag[],
  all: readonly TaskInstanceRecord[],
): ConnectionUsage {
  const { setup } = trials.baseline;
  const idsByDag = new Map(
    [...groupBy(uses, ({ dag }): Dag | undefined => dag)].map(([dag, own]) => [
      dag,
      new Set(own.map(({ task }) => task.id)),
    ]),
  );
  const instances = all.filter(({ member, node }) =>
    idsByDag.get(setup.dags[member])?.has(setup.tasksOf(member)[node]?.id ?? ''),
  );
  const peak = highestConcurrencyStep(runningTasksOverTime(instances));
  const tally = new WaitTally<LimitName>();
  for (const { waits } of instances) for (const { limit, length } of waits) tally.add(limit, length);
  return {
    ...describeUse(trials, name, uses, peak, tally.summarise(setup.environment, 'longest')),
    pools: [...new Set(uses.map(({ task }) => factValue(task.pool) ?? null))],
  };
}

function describeUse(
  trials: TrialSimulator,
  name: string,
  uses: readonly TaskOfDag[],
  peak: ConcurrencyStep | undefined,
  waits: SharedResourceUsage['waits'],
): SharedResourceUsage {
  return {
    name,
    users: [...groupBy(uses, ({ dag }) => dag.id)]
      .map(([dag, own]) => ({ dag, tasks: own.length }))
      .sort((a, b) => b.tasks - a.tasks),
    peak: peak?.level ?? 0,
    peakAt: peak ? Math.max(0, trials.secondsAfterMidnight(peak.from)) : null,
    waits,
  };
}

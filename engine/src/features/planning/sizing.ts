import { getOrInsert, groupBy } from '../../base/collections';
import { count } from '../../base/text';
import { ConcurrencyCounter, highestConcurrencyStep } from '../../simulation';
import { poolNameOfLimit } from '../../model/capacity';
import { defaultPoolName } from '../../model/environment';
import { formatLimitName } from '../../rules';
import { capitaliseFirstLetter } from '../../wording/amounts';
import { describeExtraMemory } from '../what-if/costs';
import type { SimulatedPeriod } from '../timelines/simulate-period';
import { describeAdjustment, formatAdjustment, type AdjustableLimit } from './adjustable-limits';
import type { DeploymentChange } from './api';
import { meetsGoal, relaxGoalTo, type PlanGoal } from './goal';
import { findLeastValues } from './least-values';
import { peakUseOfLimit } from './shared-waits';
import type { TrialSimulator } from './trial-simulator';

/** What one kind of search found. Whether it meets the goal is for a last simulation to say. */
export interface FoundChanges {
  readonly changes: readonly DeploymentChange[];
  readonly isExhaustive: boolean;
  readonly notes: readonly string[];
  /** The simulation of all the changes, if the search has it at hand. */
  readonly proof?: SimulatedPeriod;
}

/** More than a simulation may have task instances. */
export const asGoodAsUnlimited = 1_000_000;

/** The least values of `limits` that meet the goal, or else that come as near to it as their highest values do. */
export function findLeastLimits(
  trials: TrialSimulator,
  limits: readonly AdjustableLimit[],
  wanted: PlanGoal,
  shrinks = false,
): Required<FoundChanges> {
  const { baseline, selection, workspace } = trials;
  trials.step = 'Sizing the limits';
  const toSet = (values: readonly number[]): string[] =>
    limits.flatMap((limit, index) => {
      const to = values[index] ?? limit.from;
      return to === limit.from ? [] : formatAdjustment(limit, selection.environment, to);
    });
  const highest = limits.map(({ from, allowed }) => Math.max(from, allowed?.most ?? asGoodAsUnlimited));
  const widest = trials.simulate(toSet(highest.map((value) => Math.min(value, asGoodAsUnlimited))));
  const goal = relaxGoalTo(widest, wanted);
  const verdicts = new Map<string, boolean>();
  let lastEnough: { key: string; simulated: SimulatedPeriod } | undefined;
  const isEnough = (values: readonly number[]): boolean =>
    getOrInsert(verdicts, values.join(), () => {
      const simulated = trials.simulateIfEnough(toSet(values), goal, widest);
      const isMet = simulated !== undefined && (!shrinks || keepsUp(simulated, baseline, goal.maxWait));
      if (isMet) lastEnough = { key: values.join(), simulated };
      return isMet;
    });
  const rangesUpTo = (most: (limit: AdjustableLimit, index: number) => number): Parameters<typeof findLeastValues>[0] =>
    limits.map((limit, index) => ({
      least: shrinks && limit.canShrink ? Math.min(limit.from, Math.max(1, limit.allowed?.least ?? 1)) : limit.from,
      most: Math.min(highest[index] ?? Infinity, Math.max(limit.from, most(limit, index))),
    }));
  const upToDemand = rangesUpTo((limit) => Math.ceil(mostEverWanted(widest, limit) / limit.step));
  const ranges = isEnough(upToDemand.map(({ most }) => most)) ? upToDemand : rangesUpTo(() => asGoodAsUnlimited);
  const { values, isExhaustive } = findLeastValues(ranges, {
    isEnough,
    canAfford: (some) => trials.openBudget()(some),
    shouldStop: trials.isSpent,
  });

  const after = lastEnough?.key === values.join() ? lastEnough.simulated : trials.simulate(toSet(values));
  const changed = limits.flatMap((limit, index) => {
    const to = values[index] ?? limit.from;
    return to === limit.from ? [] : [{ limit, to }];
  });
  const isOutOfReach = !meetsGoal(after, wanted);
  const atPlatformLimit = limits.flatMap(({ allowed, canShrink }, index) => {
    const to = values[index] ?? 0;
    if (!allowed) return [];
    const isAtMost = to >= allowed.most && (isOutOfReach || changed.length > 0);
    return isAtMost || (shrinks && canShrink && to > 1 && to <= allowed.least) ? [allowed.reason] : [];
  });
  return {
    changes: changed
      .map(({ limit, to }) => describeAdjustment(workspace.sources, limit, after.setup.environment, to))
      .reverse(),
    isExhaustive,
    proof: after,
    notes: [
      ...new Set(atPlatformLimit.map((reason) => `${capitaliseFirstLetter(reason)}.`)),
      ...changed.flatMap(({ limit, to }) => describeRiskOfRaise(limit, to, after)),
      ...describeAddedMemory(baseline, after),
    ],
  };
}

/** With this much of the limit nothing would have waited. A task that gives its slot back still needs one to start. */
function mostEverWanted({ setup, history }: SimulatedPeriod, { limit, setting, dag }: AdjustableLimit): number {
  const wanted = new ConcurrencyCounter();
  if (setting.kind === 'dag' || setting.kind === 'tasks') {
    for (const { member, ready, end } of history.tasks.slotRecords())
      if (setup.dags[member]?.id === dag.id) wanted.add(ready, end);
  } else {
    const caps = setup.fleet.caps.filter((cap) => cap.limit === limit);
    for (const { chargedNode, ready, end } of history.tasks.slotRecords()) {
      const weight = caps.reduce((most, { costs }) => Math.max(most, costs.get(chargedNode) ?? 0), 0);
      if (weight > 0) wanted.add(ready, Math.max(end, ready + 1), weight);
    }
  }
  return highestConcurrencyStep(wanted.toSteps())?.level ?? 0;
}

/** With too few slots each wait can stay short while runs pile up behind `max_active_runs`, are skipped, or time out. */
function keepsUp(simulated: SimulatedPeriod, baseline: SimulatedPeriod, maxWait: number): boolean {
  const [now, before] = [simulated, baseline].map(({ history }) =>
    groupBy(
      history.runs.filter(({ kind }) => kind === 'scheduled'),
      ({ member }) => member,
    ),
  );
  const latestStart = (runs: SimulatedPeriod['history']['runs'] = []): number =>
    runs.reduce((latest, { runAt, start = Infinity }) => Math.max(latest, start - runAt), 0);
  return (
    simulated.history.incidents.length <= baseline.history.incidents.length &&
    [...(before ?? [])].every(([member, runs]) => {
      const own = now?.get(member) ?? [];
      return own.length >= runs.length && latestStart(own) <= latestStart(runs) + (maxWait < Infinity ? maxWait : 0);
    })
  );
}

function describeRiskOfRaise({ limit, setting, from }: AdjustableLimit, to: number, after: SimulatedPeriod): string[] {
  const label = formatLimitName(limit, after.setup.environment);
  const isGuard = setting.kind === 'tasks' || (poolNameOfLimit(limit) ?? defaultPoolName) !== defaultPoolName;
  if (isGuard && from > 0)
    return [`${capitaliseFirstLetter(label)} was probably set to protect something. Check that it can take the load.`];
  return setting.kind === 'workers' && setting.part === 'concurrency'
    ? [`Each worker needs the memory for ${count(to, 'task')} at once.`]
    : [];
}

function describeAddedMemory(before: SimulatedPeriod, after: SimulatedPeriod): string[] {
  const [from = 0, to = 0] = [before, after].map((simulated) => peakUseOfLimit(simulated, 'parallelism')?.level);
  const memory = describeExtraMemory(after.setup.environment, to - from);
  return memory ? [memory.sentence] : [];
}

// What a simulation says about the limits that all DAGs share.
import { sum } from '../../base/collections';
import { formatSimulatedTime, type SimulatedDays } from '../../base/durations';
import { code } from '../../base/text';
import { second } from '../../base/time';
import type { Cap } from '../../limits';
import type { LimitName } from '../../model/capacity';
import { formatLimitName } from '../../rules';
import {
  ConcurrencyCounter,
  highestConcurrencyStep,
  holdStart,
  type ConcurrencyStep,
  type SimulationHistory,
  type TaskSlotRecord,
} from '../../simulation';
import { formatRoundedDuration } from '../../wording/amounts';
import type { SimulatedPeriod } from '../timelines/simulate-period';
import type { SharedWaitSummary } from './api';

export interface SharedLimitWait {
  /** In milliseconds, on all shared limits together. `Infinity` for a task that never starts. */
  readonly length: number;
  /** The limit behind most of it. */
  readonly limit: LimitName;
  readonly from: number;
}

/** How long a task may wait without being of interest. One that never starts has no `run`. */
export type AllowedWait = (dag: string, pass: Pick<TaskSlotRecord, 'member'> & { readonly run?: number }) => number;

interface SimulatedSoFar extends Pick<SimulatedPeriod, 'setup'> {
  readonly history: Pick<SimulationHistory, 'tasks' | 'stuck' | 'runs'>;
}

/**
 * The waits that are longer than allowed, each with its DAG's id. A wait behind the DAG's own tasks counts too. They are
 * found one at a time, and a task that started soon enough anyway costs next to nothing.
 */
function* findSharedWaitsLongerThan(
  { setup, history }: SimulatedSoFar,
  allowed: AllowedWait,
): Generator<[dag: string, wait: SharedLimitWait]> {
  const idOf = (member: number): string => setup.dags[member]?.id ?? '';
  const mayBeLonger = (record: TaskSlotRecord): boolean =>
    record.start - record.ready > allowed(idOf(record.member), record);
  for (const waits of history.tasks.sharedWaitsOfEachPass(mayBeLonger)) {
    const { cap, record } = waits.reduce((a, b) => (b.length > a.length ? b : a));
    const length = sum(waits.map((wait) => wait.length));
    const dag = idOf(record.member);
    if (cap && length > allowed(dag, record)) yield [dag, { length, limit: cap.limit, from: record.ready }];
  }
  for (const { member, limit } of history.stuck) {
    if (allowed(idOf(member), { member }) === Infinity) continue;
    if (!setup.fleet.caps.some((cap) => cap.limit === limit && cap.per === 'all')) continue;
    const from = history.runs.find((run) => run.member === member && run.end === undefined)?.runAt ?? 0;
    yield [idOf(member), { length: Infinity, limit, from }];
  }
}

export function hasSharedWaitLongerThan(simulated: SimulatedSoFar, allowed: AllowedWait): boolean {
  return !findSharedWaitsLongerThan(simulated, allowed).next().done;
}

/** By DAG id. A DAG is left out if none of its waits is longer than `allowed`. */
export function longestSharedWaitOfEachDag(
  simulated: SimulatedPeriod,
  allowed: AllowedWait = () => 0,
): Map<string, SharedLimitWait> {
  const longest = new Map<string, SharedLimitWait>();
  const toBeat: AllowedWait = (dag, pass) => Math.max(longest.get(dag)?.length ?? 0, allowed(dag, pass));
  for (const [dag, wait] of findSharedWaitsLongerThan(simulated, toBeat)) longest.set(dag, wait);
  return longest;
}

export function summariseSharedWaits(
  waits: ReadonlyMap<string, SharedLimitWait>,
  { setup }: SimulatedPeriod,
  midnight: number,
): SharedWaitSummary {
  const [dag, wait] = [...waits].sort(([, a], [, b]) => b.length - a.length || 0)[0] ?? [];
  if (dag === undefined || !wait) return { longestWait: 0 };
  const { length, limit, from } = wait;
  return {
    longestWait: length === Infinity ? null : length / second,
    worst: { dag, limit, label: formatLimitName(limit, setup.environment), from: (from - midnight) / second },
  };
}

/** The most of a shared limit that was in use at once. Of several caps, such as one for each queue, the busiest. */
export function peakUseOfLimit(simulated: SimulatedPeriod, limit: LimitName): ConcurrencyStep | undefined {
  const caps = simulated.setup.fleet.caps.filter((cap) => cap.limit === limit && cap.per === 'all');
  return highestConcurrencyStep(caps.flatMap((cap) => useOfCapOverTime(simulated, cap)));
}

export function useOfCapOverTime({ history }: SimulatedPeriod, cap: Cap): ConcurrencyStep[] {
  const use = new ConcurrencyCounter();
  for (const record of history.tasks.slotRecords()) {
    const weight = cap.costs.get(record.chargedNode);
    const from = holdStart(cap, record);
    if (weight !== undefined && from < Infinity) use.add(from, record.end, weight);
  }
  return use.toSteps();
}

/** A clause such as "`etl` waits 22 minutes for `parallelism` at 10:00 UTC". */
export function describeLongestWait({ longestWait, worst }: SharedWaitSummary, period: SimulatedDays): string {
  if (!worst) return 'nothing waits';
  if (longestWait === null) return `${code(worst.dag)} waits for ${worst.label} for ever`;
  const from = formatSimulatedTime(worst.from, period);
  return `${code(worst.dag)} waits ${formatRoundedDuration(longestWait)} for ${worst.label}, from ${from} UTC`;
}

// The page and the report ask for a plan right after a day that has a problem, and the plan starts from that same day.
import type { Environment } from '../../model/environment';
import type { DagsToSimulate } from '../timelines/simulate-day';
import type { PeriodSimulationRequest, SimulatedPeriod } from '../timelines/simulate-period';

type SimulationQuestion = Pick<DagsToSimulate, 'dags' | 'environment'> &
  Pick<PeriodSimulationRequest, 'start' | 'end' | 'duration'>;

/** Held weakly, since no plan may follow. */
const keptDays = new WeakMap<
  Environment,
  WeakRef<{ readonly asked: SimulationQuestion; readonly period: SimulatedPeriod }>
>();

export function keepDayForPlan(asked: SimulationQuestion, period: SimulatedPeriod): void {
  keptDays.set(asked.environment, new WeakRef({ asked, period }));
}

/** The day is handed out only once, since that of a large project takes much memory. */
export function takeKeptDay({
  dags,
  environment,
  start,
  end,
  duration,
}: SimulationQuestion): SimulatedPeriod | undefined {
  const kept = keptDays.get(environment)?.deref();
  keptDays.delete(environment);
  if (!kept) return undefined;
  const { asked, period } = kept;
  const hasSameDags = asked.dags.length === dags.length && asked.dags.every((dag, index) => dag === dags[index]);
  return hasSameDags && asked.start === start && asked.end === end && asked.duration === duration ? period : undefined;
}

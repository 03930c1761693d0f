import type { Deadline } from '../../model/deadline';
import type { SimulatedPeriod } from '../timelines/simulate-period';
import { findTightestRun } from './deadline-runs';
import { hasSharedWaitLongerThan, longestSharedWaitOfEachDag } from './shared-waits';

/** What a plan must achieve. Lengths are in milliseconds. */
export interface PlanGoal {
  readonly maxWait: number;
  /** Longer waits that some DAGs are allowed, because nothing that the plan may change would end them. */
  readonly toleratedWaits?: ReadonlyMap<string, number>;
  readonly deadlines: readonly Deadline[];
}

export function allowedWaitOf({ maxWait, toleratedWaits }: PlanGoal): (dag: string) => number {
  return (dag) => toleratedWaits?.get(dag) ?? maxWait;
}

/** By DAG id, how much too long it waits or how much too late it ends. Empty when the goal is met. */
export function findShortfalls(simulated: SimulatedPeriod, goal: PlanGoal): Map<string, number> {
  const shortfalls = new Map<string, number>();
  const record = (dag: string, actual: number, allowed: number): void => {
    if (actual > allowed) shortfalls.set(dag, Math.max(actual - allowed, shortfalls.get(dag) ?? 0));
  };
  const allowedWait = allowedWaitOf(goal);
  for (const [dag, { length }] of longestSharedWaitOfEachDag(simulated, allowedWait))
    record(dag, length, allowedWait(dag));
  for (const deadline of goal.deadlines) {
    const tightest = findTightestRun(simulated, deadline);
    if (tightest) record(deadline.dag, tightest.end, tightest.deadlineAt);
  }
  return shortfalls;
}

export function meetsGoal(simulated: SimulatedPeriod, goal: PlanGoal): boolean {
  return (
    !hasSharedWaitLongerThan(simulated, allowedWaitOf(goal)) &&
    goal.deadlines.every((deadline) => findTightestRun(simulated, deadline)?.isMet !== false)
  );
}

/** The goal, less whatever of it this simulation misses. */
export function relaxGoalTo(simulated: SimulatedPeriod, goal: PlanGoal): PlanGoal {
  const toleratedWaits = new Map(goal.toleratedWaits);
  for (const [dag, { length }] of longestSharedWaitOfEachDag(simulated, allowedWaitOf(goal)))
    toleratedWaits.set(dag, length);
  const deadlines = goal.deadlines.filter((deadline) => findTightestRun(simulated, deadline)?.isMet !== false);
  return { maxWait: goal.maxWait, toleratedWaits, deadlines };
}

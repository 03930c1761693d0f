import { getOrInsert, sum } from '../../base/collections';
import { count } from '../../base/text';
import { day, hour, second } from '../../base/time';
import type { Dag } from '../../model/dag';
import { runCalendarOfDag } from '../../schedule';
import type { AnalysisWorkspace } from '../../workspace/workspace';
import { throwIfOptionsInvalid } from '../dag-lookup';
import { maxSimulatedDays } from '../timelines/api';
import { describePeriodBasis, selectDagsToSimulate, type DagsToSimulate } from '../timelines/simulate-day';
import { simulatePeriod, type PeriodSimulationRequest, type SimulatedPeriod } from '../timelines/simulate-period';
import { maxSimulatedInstances } from '../timelines/simulation-setup';
import type { PlanningPeriod, PlanProgressListener, SimulatedPlanBasis } from './api';
import { takeKeptDay } from './day-to-plan';
import { allowedWaitOf, meetsGoal, type PlanGoal } from './goal';
import { hasSharedWaitLongerThan } from './shared-waits';
import { withTrialValues } from './trial-values';

interface TrialOptions extends Pick<PeriodSimulationRequest, 'backfill' | 'checkpointFor' | 'withOtherSizes'> {
  /** Leaves every other DAG out. */
  readonly only?: ReadonlySet<Dag>;
  readonly days?: number;
}

/** A search simulates the period dozens of times, so by default it is kept to this many task instances. */
const maxInstancesInDefaultPeriod = 30_000;
/** What may be spent on ruling out smaller plans, once there is a good one. In task instances, so all machines agree. */
const workToRuleOutSmallerPlans = 60_000;
/** After this many task instances a search keeps the best that it has. */
const maxWorkOfSearch = 1_000_000;
/** What it costs to set a DAG up for a simulation, in task instances. */
const workPerDag = 5;
/** Each look at a trial costs a pass over its tasks, so there is only one. */
const timeUntilJamShows = hour;

class TrialGivenUp extends Error {}

/** Simulates one deployment's days again and again with other `--set` values, so that a plan is exactly its replay. */
export class TrialSimulator {
  readonly selection: DagsToSimulate;
  readonly midnight: number;
  readonly days: number;
  /** What the search is doing, for the line of progress. */
  step = 'Simulating';
  private simulations = 0;
  private work = 0;
  /** A trial changes shared limits or a few DAGs, so what was worked out for the other DAGs holds. */
  private readonly caches: Required<Pick<PeriodSimulationRequest, 'encodedDags' | 'plannedSchedules'>> = {
    encodedDags: new Map(),
    plannedSchedules: new Map(),
  };
  private readonly unchangedByDays = new Map<number, SimulatedPeriod>();

  constructor(
    readonly workspace: AnalysisWorkspace,
    private readonly period: PlanningPeriod & { readonly leastDays?: number },
    private readonly onProgress?: PlanProgressListener,
  ) {
    throwIfOptionsInvalid(workspace);
    this.selection = selectDagsToSimulate(workspace, period.paths);
    this.midnight = Math.floor((period.date ?? workspace.userOptions.get('now')) / day) * day;
    this.days = period.days ?? Math.max(period.leastDays ?? 1, daysUntilSchedulesRepeat(this.selection, this.midnight));
  }

  /** The days as the files have them. */
  get baseline(): SimulatedPeriod {
    return this.simulate([]);
  }

  simulate(set: readonly string[], options: TrialOptions = {}): SimulatedPeriod {
    const { only, days = this.days, backfill } = options;
    const isUnchanged = set.length === 0 && !backfill && (!only || only.size === this.selection.dags.length);
    return isUnchanged
      ? getOrInsert(this.unchangedByDays, days, () => this.play([], { days }))
      : this.play(set, options);
  }

  /** Undefined if the values miss the goal. A lasting jam costs the most to simulate, and is given up as it shows. */
  simulateIfEnough(
    set: readonly string[],
    goal: PlanGoal,
    withOtherSizes?: SimulatedPeriod,
  ): SimulatedPeriod | undefined {
    const checkpointFor: TrialOptions['checkpointFor'] = (setup) => ({
      at: this.midnight + timeUntilJamShows,
      inspect(tasks) {
        const soFar = { setup, history: { tasks, stuck: [], runs: [] } };
        if (hasSharedWaitLongerThan(soFar, allowedWaitOf(goal))) throw new TrialGivenUp();
      },
    });
    try {
      const simulated = this.simulate(set, { checkpointFor, withOtherSizes });
      return meetsGoal(simulated, goal) ? simulated : undefined;
    } catch (error) {
      if (!(error instanceof TrialGivenUp)) throw error;
      // It counts in full, or a search could try a great many.
      this.work += workOfSimulation(this.baseline);
      return undefined;
    }
  }

  private play(set: readonly string[], { only, days = this.days, ...options }: TrialOptions): SimulatedPeriod {
    this.onProgress?.({ step: this.step, simulations: this.simulations++ });
    const some = only ? { ...this.selection, dags: this.selection.dags.filter((dag) => only.has(dag)) } : undefined;
    const { dags, environment } = withTrialValues(this.workspace, some ?? this.selection, set);
    // The median of a few DAGs' durations is not that of all.
    const duration = only ? this.baseline.setup.fallback : this.period.duration;
    const span = { start: this.midnight, end: this.midnight + days * day, duration };
    try {
      const simulated =
        (options.backfill ? undefined : takeKeptDay({ dags, environment, ...span })) ??
        simulatePeriod(dags, environment, {
          ...span,
          ...options,
          maxInstances: maxSimulatedInstances.command,
          isCancelled: this.workspace.sources.host.isCancelled,
          ...this.caches,
        });
      this.work += workOfSimulation(simulated);
      return simulated;
    } finally {
      // A changed DAG is a new object in each trial, and would only fill the caches.
      const written = new Set(this.selection.dags);
      for (const dag of dags) if (!written.has(dag)) for (const cache of Object.values(this.caches)) cache.delete(dag);
    }
  }

  /** Starts an account for a search. The result says whether it has room for more simulations `like` this. */
  openBudget(like = this.baseline, work = workToRuleOutSmallerPlans): (simulations: number) => boolean {
    const limit = this.work + work;
    return (simulations) => this.work + simulations * workOfSimulation(like) <= limit;
  }

  /** Whether a search should stop improving on what it has. */
  readonly isSpent = (): boolean => this.work > maxWorkOfSearch;

  secondsAfterMidnight(time: number): number {
    return (time - this.midnight) / second;
  }

  describeBasis(days = this.days): SimulatedPlanBasis {
    const { environment, date, leftOut, assumptions } = describePeriodBasis(
      this.workspace,
      this.selection,
      this.simulate([], { days }),
      { duration: this.period.duration, date: this.midnight, days },
    );
    const period = `Only ${count(days, 'day')} from ${date} ${days === 1 ? 'is' : 'are'} simulated.`;
    const delay = "The scheduler's own delay is left out, and every task succeeds at its first try.";
    const omissions = leftOut.filter(({ mayRun }) => mayRun).map(({ reason }) => `Left out: ${reason}`);
    return { environment, date, days, leftOut, assumptions: [`${period} ${delay}`, ...omissions, ...assumptions] };
  }
}

function workOfSimulation({ setup, history }: SimulatedPeriod): number {
  return history.tasks.instanceCount + workPerDag * (1 + setup.dags.length);
}

/** A day, a week or a month. A plan made for one day would miss the weekly and monthly runs. */
function daysUntilSchedulesRepeat({ dags, environment }: DagsToSimulate, midnight: number): number {
  const calendars = dags.flatMap((dag) => {
    const runsByDay = runCalendarOfDag(dag, environment, midnight)?.days.slice(0, maxSimulatedDays);
    return runsByDay ? [{ runsByDay, tasks: dag.tasks.length }] : [];
  });
  const repeatsAfter = (days: number): boolean =>
    calendars.every(({ runsByDay }) => runsByDay.every((runs, index) => runs.size === runsByDay[index % days]?.size));
  const instancesIn = (days: number): number =>
    sum(calendars.map(({ runsByDay, tasks }) => tasks * sum(runsByDay.slice(0, days).map(({ size }) => size))));
  const affordable = [1, 7, maxSimulatedDays].filter((days) => instancesIn(days) <= maxInstancesInDefaultPeriod);
  return affordable.find(repeatsAfter) ?? affordable.at(-1) ?? 1;
}

import { getOrInsert } from '../../base/collections';
import { formatSimulatedTime } from '../../base/durations';
import { factValue } from '../../base/fact';
import { code, count } from '../../base/text';
import { day, second } from '../../base/time';
import { findSmallestSufficientSize } from '../../capacity';
import { backfillCommand, backfillMaxActiveRuns } from '../../facts/backfill';
import { effectiveMaxActiveRuns } from '../../model/effective-arguments';
import { formatRoundedDuration } from '../../wording/amounts';
import type { AnalysisWorkspace } from '../../workspace/workspace';
import { UsageError } from '../api';
import { requireSingleDag } from '../dag-lookup';
import { maxSimulatedDays } from '../timelines/api';
import { describeDagsInDoubt } from '../timelines/idle-dags';
import type { SimulatedPeriod } from '../timelines/simulate-period';
import { maxSimulatedInstances } from '../timelines/simulation-setup';
import { describeAdjustment, type AdjustableLimit } from './adjustable-limits';
import type { BackfillPlan, BackfillPlanRequest, PlanProgressListener } from './api';
import { findTightestRun, listStatedDeadlines } from './deadline-runs';
import { allowedWaitOf, relaxGoalTo, type PlanGoal } from './goal';
import {
  describeLongestWait,
  hasSharedWaitLongerThan,
  longestSharedWaitOfEachDag,
  summariseSharedWaits,
  type AllowedWait,
} from './shared-waits';
import { TrialSimulator } from './trial-simulator';

interface BackfillTrial {
  readonly runLimit: number;
  readonly simulated: SimulatedPeriod;
  readonly days: number;
  readonly runs: number;
  /** `Infinity` when some run never ends. */
  readonly end: number;
  readonly isSafe: boolean;
}

export function buildBackfillPlan(
  workspace: AnalysisWorkspace,
  request: BackfillPlanRequest,
  onProgress?: PlanProgressListener,
): BackfillPlan {
  const { dagId, maxWait } = request;
  requireSingleDag(workspace, request);
  const trials = new TrialSimulator(workspace, { ...request, days: request.days ?? 1 }, onProgress);
  const { environment, dags } = trials.selection;
  const dag = dags.find(({ id }) => id === dagId);
  if (!dag)
    throw new UsageError(
      `${code(dagId)} cannot be backfilled, as Airflow ${environment.version} does not import it. ${code('dagcap check')} says why.`,
    );
  const search = new BackfillSearch(trials, request);
  const best = search.findFastestSafe();
  const { runLimit, simulated, days, runs, end, isSafe } = best;
  const basis = trials.describeBasis(days);
  const without = trials.simulate([], { days });
  const before = summariseSharedWaits(longestSharedWaitOfEachDag(without), without, trials.midnight);
  const after = summariseSharedWaits(
    longestSharedWaitOfEachDag(simulated, exceptInBackfill(simulated)),
    simulated,
    trials.midnight,
  );

  const origin = search.hasOwnRunLimit ? undefined : effectiveMaxActiveRuns(dag, environment);
  const setting = { kind: 'dag', name: 'max_active_runs' } as const;
  const from = factValue(origin) ?? Infinity;
  const limit: AdjustableLimit | undefined = origin && {
    limit: setting.name,
    setting,
    dag,
    from,
    origin,
    step: 1,
    canShrink: true,
  };
  const isUsable = isSafe && runs > 0;
  const changes =
    limit && isUsable && Math.min(from, runs) !== runLimit
      ? [describeAdjustment(workspace.sources, limit, environment, runLimit)]
      : [];

  const subject = `${count(runs, 'run')} of ${code(dagId)}`;
  const given =
    simulated.setup.timed === 0 ? ` if each task takes ${formatRoundedDuration(simulated.setup.fallback ?? 0)}` : '';
  const seconds = end < Infinity ? (end - search.startsAt) / second : null;
  const headline =
    runs === 0
      ? `No run of ${code(dagId)} is due between these dates, so there is nothing to backfill.`
      : seconds === null
        ? `The backfill of ${subject} never finishes.`
        : isSafe
          ? `Backfill ${subject}, ${runLimit} at a time. That takes ${formatRoundedDuration(seconds)}${given}, and it makes no other task wait more than ${formatRoundedDuration(maxWait)}.`
          : `No run limit is safe for ${subject}${given}: even one at a time ${search.describeHarm(best, basis)}.`;
  const dates = findLogicalDateRange(simulated);
  const start = formatSimulatedTime(trials.secondsAfterMidnight(search.startsAt), basis);
  const notes = [
    `This holds for a start at ${start} UTC.`,
    ...describeCutLastDay(request, dates),
    ...((before.longestWait ?? Infinity) > maxWait
      ? [`Even without the backfill, ${describeLongestWait(before, basis)}.`]
      : []),
    ...(search.hasOwnRunLimit
      ? []
      : [
          `On Airflow ${environment.version} a backfill keeps to the DAG's ${code('max_active_runs')}, so the DAG's scheduled runs may wait for it.`,
        ]),
    ...(changes.length > 0 ? ['Change it back when the backfill has ended.'] : []),
    ...(seconds !== null && end > trials.midnight + days * day
      ? [`It outlasts the ${count(days, 'day')} simulated, so it may take longer and delay more.`]
      : []),
    ...(trials.isSpent() ? ['There are too many run limits to try them all, so a faster one may be safe.'] : []),
    ...(isSafe ? [] : ['Try another start, a longer wait, or a small pool for its tasks.']),
  ];
  const command = isUsable ? backfillCommand(environment.version, { dagId, ...dates }, runLimit) : undefined;
  const figures = {
    runs,
    maxActiveRuns: runLimit,
    startsAt: new Date(search.startsAt).toISOString(),
    seconds,
    before,
    after,
  };
  return {
    headline: isUsable ? headline + describeDagsInDoubt(basis.leftOut) : headline,
    dag: dagId,
    reachable: isSafe,
    ...figures,
    command,
    changes,
    notes: runs > 0 ? notes : [],
    ...basis,
  };
}

/** Airflow reads a bare date in its own time zone and not the DAG's, so the command names the exact instants. */
function findLogicalDateRange({ history }: SimulatedPeriod): { from: string; to: string } {
  const dates = history.runs.flatMap(({ kind, logicalDate = 0 }) => (kind === 'backfill' ? [logicalDate] : []));
  const format = (date = 0): string => new Date(date).toISOString().replace('.000Z', '+00:00');
  return { from: format(dates[0]), to: format(dates.at(-1)) };
}

/** Someone who types `..2025-12-31` for a DAG that runs at 01:00 expects that day's run too. */
function describeCutLastDay({ to }: BackfillPlanRequest, dates: { to: string }): string[] {
  return to % day === 0 && Date.parse(dates.to) !== to
    ? [
        `As in Airflow, the range ends at the midnight with which its last day begins. The last logical date is ${dates.to}.`,
      ]
    : [];
}

function backfillPassTest({ history }: SimulatedPeriod): (pass: Parameters<AllowedWait>[1]) => boolean {
  const runs = history.runs.filter(({ kind }) => kind === 'backfill');
  const own = new Set(runs.map(({ number }) => number));
  return ({ member, run }) => member === runs[0]?.member && run !== undefined && own.has(run);
}

/** Lets the backfill's own tasks wait for any time. */
function exceptInBackfill(simulated: SimulatedPeriod, allowed: AllowedWait = () => 0): AllowedWait {
  const isInBackfill = backfillPassTest(simulated);
  return (dag, pass) => (isInBackfill(pass) ? Infinity : allowed(dag, pass));
}

/** Behind a lasting jam, each longer period would only ask for a longer one, until it is refused as too large. */
function canSimulateMoreDays(simulated: SimulatedPeriod, days: number, wanted: number): boolean {
  const isInBackfill = backfillPassTest(simulated);
  // The backfill's own tasks are all in the shortest period. The others grow with the days, and the day before.
  const growth = (wanted + 1) / (days + 1);
  let instances = 0;
  for (const pass of simulated.history.tasks.slotRecords()) instances += isInBackfill(pass) ? 1 : growth;
  return instances <= maxSimulatedInstances.command;
}

class BackfillSearch {
  readonly startsAt: number;
  readonly hasOwnRunLimit: boolean;
  private readonly tried = new Map<number, BackfillTrial>();
  private readonly goalsByDays = new Map<number, PlanGoal>();

  constructor(
    private readonly trials: TrialSimulator,
    private readonly request: BackfillPlanRequest,
  ) {
    const [now, { midnight }] = [trials.workspace.userOptions.get('now'), trials];
    this.startsAt = midnight <= now && now < midnight + day ? now : midnight;
    this.hasOwnRunLimit = backfillMaxActiveRuns(trials.selection.environment.version) !== undefined;
    trials.step = 'Trying run limits';
  }

  /** A higher limit may be safe where a lower is not, as when it ends before the night's rush. So no failure ends the search. */
  findFastestSafe(): BackfillTrial {
    const slowest = this.tryLimit(1);
    const [{ runs }, { isSpent }] = [slowest, this.trials];
    const best = (): BackfillTrial =>
      [...this.tried.values()]
        .filter(({ isSafe }) => isSafe)
        .sort((a, b) => a.end - b.end || a.runLimit - b.runLimit)[0] ?? slowest;
    const triesAll = this.trials.openBudget(slowest.simulated)(runs);
    for (
      let limit = 2;
      limit <= runs && !isSpent();
      limit = triesAll || limit === runs ? limit + 1 : Math.min(runs, 2 * limit)
    )
      this.tryLimit(limit);
    const { runLimit, isSafe } = best();
    if (!isSafe) return slowest;
    const higher = { tooFew: runLimit, enough: Math.min(runs, 2 * runLimit), likely: 0 };
    findSmallestSufficientSize(higher, (limit) => !this.tryLimit(limit).isSafe, isSpent);
    const fastest = best();
    const lower = { tooFew: 0, enough: fastest.runLimit, likely: fastest.runLimit };
    findSmallestSufficientSize(
      lower,
      (limit) => this.tryLimit(limit).isSafe && this.tryLimit(limit).end <= fastest.end,
      isSpent,
    );
    return best();
  }

  /** A clause on the longest wait that the backfill causes, or else on the deadline that it breaks. */
  describeHarm({ simulated, days }: BackfillTrial, period: Parameters<typeof describeLongestWait>[1]): string {
    const { allowedWait, missed } = this.judge(simulated, days);
    const waits = longestSharedWaitOfEachDag(simulated, allowedWait);
    return waits.size > 0
      ? describeLongestWait(summariseSharedWaits(waits, simulated, this.trials.midnight), period)
      : `${code(missed[0] ?? '')} misses its deadline`;
  }

  /** The backfill is held only to what the same days achieve without it. */
  private judge(simulated: SimulatedPeriod, days: number): { allowedWait: AllowedWait; missed: string[] } {
    const goal = getOrInsert(this.goalsByDays, days, () =>
      relaxGoalTo(this.trials.simulate([], { days }), {
        maxWait: this.request.maxWait * second,
        deadlines: listStatedDeadlines(this.trials.selection.deployment),
      }),
    );
    return {
      allowedWait: exceptInBackfill(simulated, allowedWaitOf(goal)),
      missed: goal.deadlines.filter((each) => findTightestRun(simulated, each)?.isMet === false).map(({ dag }) => dag),
    };
  }

  private tryLimit(runLimit: number): BackfillTrial {
    return getOrInsert(this.tried, runLimit, () => {
      const { dagId, from, to } = this.request;
      const backfill = { dagId, from, to, maxActiveRuns: runLimit, startsAt: this.startsAt };
      const set = this.hasOwnRunLimit ? [] : [`max_active_runs:${dagId}=${runLimit}`];
      for (let days = this.trials.days; ;) {
        const simulated = this.trials.simulate(set, { backfill, days });
        const runs = simulated.history.runs.filter(({ kind }) => kind === 'backfill');
        const end = runs.reduce((latest, run) => Math.max(latest, run.end ?? Infinity), this.startsAt);
        const needed = Math.min(maxSimulatedDays, Math.ceil((end - this.trials.midnight) / day));
        const outlastsPeriod = this.request.days === undefined && end < Infinity && needed > days;
        if (outlastsPeriod && canSimulateMoreDays(simulated, days, needed)) {
          days = needed;
          continue;
        }
        const { allowedWait, missed } = this.judge(simulated, days);
        const isSafe = end < Infinity && missed.length === 0 && !hasSharedWaitLongerThan(simulated, allowedWait);
        return { runLimit, simulated, days, runs: runs.length, end, isSafe };
      }
    });
  }
}

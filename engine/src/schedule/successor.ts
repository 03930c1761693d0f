import { day, minute } from '../base/time';
import type { Version } from '../base/version';
import { holds } from '../facts/behaviour';
import type { Delta, TimetableStyle } from '../model/schedule';
import { cronCadence, deltaCadence, shifted, type Cadence } from './cadence';
import type { Pace } from './timetable';
import type { Zone } from './zone';

export interface ScheduledRun {
  /** When it is due, which is also where its data interval ends. In the past for a run that starts on unpause. */
  readonly runAt: number;
  /** Also where its data interval starts. */
  readonly logicalDate: number;
}

/** A timetable with nothing unknown left in it. */
export interface Plan {
  readonly version: Version;
  readonly pace: Pace;
  readonly style: TimetableStyle;
  readonly zone: Zone;
  readonly catchup: boolean;
  readonly start?: number;
  /** `Infinity` without an end date. */
  readonly end: number;
}

/** The run that follows `last`, or the first run, as asked at `now`: a timetable's `next_dagrun_info`. */
export type Successor = (last: ScheduledRun | undefined, now: number) => ScheduledRun | undefined;

export function successorOf(plan: Plan): Successor {
  const successor = successorByPace(plan);
  return (last, now) => {
    const run = successor(last, now);
    // Across some clock changes Airflow goes round in a circle. Python's dates end with the year 9999.
    return run && run.runAt > (last?.runAt ?? -Infinity) && run.runAt < Date.UTC(10_000, 0) ? run : undefined;
  };
}

function successorByPace(plan: Plan): Successor {
  const { pace, style, zone, version } = plan;
  switch (pace.kind) {
    case 'cron': {
      const successors = pace.crons.map((cron) => {
        const cadence = cronCadence(cron, zone, version);
        return style === 'interval'
          ? intervals(plan, cadence, (now) => latestCronInterval(cadence, now))
          : triggers(plan, cadence, pace.interval, (now) => firstCronTick(cadence, pace.runImmediately, now));
      });
      return mostPressing(successors, plan.catchup);
    }
    case 'delta': {
      const cadence = deltaCadence(pace.delta);
      return style === 'interval'
        ? intervals(plan, cadence, (now) => cadence.previous(latestDeltaBoundary(plan, pace.delta, now)))
        : triggers(plan, cadence, pace.interval, (now) => now);
    }
    case 'once':
      return once(plan);
    case 'continuous':
      return continuous(plan);
    case 'events':
      return events(plan, pace.dates);
    case 'never':
      return () => undefined;
  }
}

/** `_DataIntervalTimetable`. `latestStart` gives the start of the latest complete interval. */
function intervals(plan: Plan, cadence: Cadence, latestStart: (now: number) => number): Successor {
  const first = plan.start === undefined ? -Infinity : cadence.alignToNext(plan.start);
  const stepsPastRepeat = holds('intervalsStepPastRepeatedStart', plan.version);
  return (last, now) => {
    let start = Math.max(
      first,
      plan.catchup ? -Infinity : latestStart(now),
      last ? cadence.alignToPrevious(last.runAt) : -Infinity,
    );
    if (last && start <= last.logicalDate && stepsPastRepeat) start = cadence.next(start);
    if (!Number.isFinite(start) || start > plan.end) return undefined;
    return { logicalDate: start, runAt: cadence.next(start) };
  };
}

function latestCronInterval(cadence: Cadence, now: number): number {
  const tick = cadence.previous(now);
  // Just after a clock change the two steps can disagree. Airflow then raises, and has no next run for the moment.
  if (cadence.next(tick) < now) return Infinity;
  return cadence.next(tick) === now ? tick : cadence.previous(tick);
}

/** `DeltaDataIntervalTimetable._round`. */
function latestDeltaBoundary({ version, start }: Plan, delta: Delta, now: number): number {
  if (!holds('deltaIntervalsAlignToEpoch', version)) return now;
  if (delta.months !== 0 && holds('monthlyIntervalsAlignToStartDate', version)) {
    let boundary = start ?? now;
    while (shifted(boundary, delta, 1) <= now) boundary = shifted(boundary, delta, 1);
    return boundary;
  }
  const length = (Math.trunc(delta.months / 12) * 365 + (delta.months % 12) * 30) * day + delta.milliseconds;
  return now - (now % length);
}

/** `_TriggerTimetable`. `firstTick` says where a DAG without a start date begins. */
function triggers(
  plan: Plan,
  cadence: Cadence,
  interval: Delta | undefined,
  firstTick: (now: number) => number,
): Successor {
  const first = plan.start === undefined ? undefined : cadence.alignToNext(plan.start);
  const needsNoStart = holds('triggerRunsWithoutStartDate', plan.version);
  const runsLatestTick = holds('cronTriggerRunsLatestTick', plan.version);
  return (last, now) => {
    let tick = last ? cadence.next(last.runAt) : (first ?? (needsNoStart ? firstTick(now) : -Infinity));
    if (!plan.catchup) tick = Math.max(tick, runsLatestTick ? cadence.alignToPrevious(now) : cadence.alignToNext(now));
    if (tick === -Infinity || tick > plan.end) return undefined;
    return { logicalDate: interval ? shifted(tick, interval, -1) : tick, runAt: tick };
  };
}

/** `CronTriggerTimetable._calc_first_run`: the last tick if it was only just missed, else the next. */
function firstCronTick(cadence: Cadence, runImmediately: boolean | Delta | undefined, now: number): number {
  const [past, coming] = [cadence.alignToPrevious(now), cadence.alignToNext(now)];
  if (runImmediately === true) return past;
  const grace = runImmediately ? runImmediately.milliseconds : Math.max((coming - past) / 10, 5 * minute);
  return now - past <= grace ? past : coming;
}

/** `MultipleCronTriggerTimetable`: the oldest run, but without catch-up the latest of those that are due. */
function mostPressing(successors: readonly Successor[], catchup: boolean): Successor {
  return (last, now) => {
    const runs = successors.flatMap((successor) => successor(last, now) ?? []);
    runs.sort((a, b) => a.logicalDate - b.logicalDate);
    return (catchup ? undefined : runs.findLast((run) => run.logicalDate <= now)) ?? runs[0];
  };
}

function once({ version, start, end }: Plan): Successor {
  return (last, now) => {
    const date = start ?? (holds('onceRunsWithoutStartDate', version) ? now : undefined);
    return last || date === undefined || date > end ? undefined : { logicalDate: date, runAt: date };
  };
}

/** Only the first run has a date that can be known: each later one starts when the one before it ends. */
function continuous({ version, start, end }: Plan): Successor {
  return (last, now) => {
    const date = start ?? (holds('continuousRunsWithoutStartDate', version) ? now : undefined);
    if (last || date === undefined) return undefined;
    const runAt = Math.max(date, now);
    return runAt > end ? undefined : { logicalDate: date, runAt };
  };
}

function events({ version, start = -Infinity, end, catchup }: Plan, dates: readonly number[]): Successor {
  const isRestricted = holds('eventsRespectDatesAndCatchup', version);
  const allowed = isRestricted ? dates.filter((date) => start <= date && date <= end) : dates;
  return (last, now) => {
    const earliest = isRestricted && !catchup ? now : -Infinity;
    const date = allowed.find((event) => event >= earliest && (!last || event > last.runAt));
    return date === undefined ? undefined : { logicalDate: date, runAt: date };
  };
}

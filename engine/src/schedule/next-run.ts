import { day, minute } from '../base/time';
import type { AirflowVersion } from '../base/version';
import { hasBehaviour } from '../facts/behaviour';
import type { PlainTimedelta, TimetableStyle } from '../model/schedule';
import { createCronStepper, createDeltaStepper, shiftByDelta, type TickStepper } from './tick-stepper';
import type { Recurrence } from './timetable';
import type { ScheduleTimeZone } from './zone';

export interface ScheduledRun {
  /** When it is due, which is also where its data interval ends. In the past for a run that starts on unpause. */
  readonly runAt: number;
  /** The run's logical date, which is also the start of its data interval. */
  readonly logicalDate: number;
}

/** A timetable with nothing unknown left in it. */
export interface ResolvedTimetable {
  readonly version: AirflowVersion;
  readonly pace: Recurrence;
  readonly style: TimetableStyle;
  readonly zone: ScheduleTimeZone;
  readonly catchup: boolean;
  readonly start?: number;
  /** `Infinity` without an end date. */
  readonly end: number;
}

/** The run that follows `last`, or the first run, as asked at `now`: a timetable's `next_dagrun_info`. */
export type NextRunFinder = (last: ScheduledRun | undefined, now: number) => ScheduledRun | undefined;

const endOfPythonDates = Date.UTC(10_000, 0);

export function createNextRunFinder(plan: ResolvedTimetable): NextRunFinder {
  const successor = runFinderForRecurrence(plan);
  return (last, now) => {
    const run = successor(last, now);
    // Stop if the run does not advance, as happens in Airflow at some DST changes, or passes Python's last year, 9999.
    return run && run.runAt > (last?.runAt ?? -Infinity) && run.runAt < endOfPythonDates ? run : undefined;
  };
}

function runFinderForRecurrence(plan: ResolvedTimetable): NextRunFinder {
  const { pace, style, zone, version } = plan;
  switch (pace.kind) {
    case 'cron': {
      const successors = pace.crons.map((cron) => {
        const cadence = createCronStepper(cron, zone, version);
        return style === 'interval'
          ? dataIntervalRunFinder(plan, cadence, (now) => latestCronIntervalStart(cadence, now))
          : triggerRunFinder(plan, cadence, pace.interval, (now) => firstCronTick(cadence, pace.runImmediately, now));
      });
      return multipleCronRunFinder(successors, plan.catchup);
    }
    case 'delta': {
      const cadence = createDeltaStepper(pace.delta);
      return style === 'interval'
        ? dataIntervalRunFinder(plan, cadence, (now) => cadence.previous(latestDeltaBoundary(plan, pace.delta, now)))
        : triggerRunFinder(plan, cadence, pace.interval, (now) => now);
    }
    case 'once':
      return onceRunFinder(plan);
    case 'continuous':
      return continuousRunFinder(plan);
    case 'events':
      return eventsRunFinder(plan, pace.dates);
    case 'never':
      return () => undefined;
  }
}

/** `_DataIntervalTimetable`. `latestStart` gives the start of the latest complete interval. */
function dataIntervalRunFinder(
  plan: ResolvedTimetable,
  cadence: TickStepper,
  latestStart: (now: number) => number,
): NextRunFinder {
  const first = plan.start === undefined ? -Infinity : cadence.alignToNext(plan.start);
  const stepsPastRepeat = hasBehaviour('intervalsStepPastRepeatedStart', plan.version);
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

function latestCronIntervalStart(cadence: TickStepper, now: number): number {
  const tick = cadence.previous(now);
  const following = cadence.next(tick);
  // Just after a DST change, `next` and `previous` can disagree. Airflow then raises and schedules no run for now.
  if (following < now) return Infinity;
  return following === now ? tick : cadence.previous(tick);
}

/** The latest interval boundary at or before `now`, as in Airflow's `DeltaDataIntervalTimetable._round`. */
function latestDeltaBoundary({ version, start }: ResolvedTimetable, delta: PlainTimedelta, now: number): number {
  if (!hasBehaviour('deltaIntervalsAlignToEpoch', version)) return now;
  if (delta.months !== 0 && hasBehaviour('monthlyIntervalsAlignToStartDate', version)) {
    let boundary = start ?? now;
    while (shiftByDelta(boundary, delta, 1) <= now) boundary = shiftByDelta(boundary, delta, 1);
    return boundary;
  }
  const length = (Math.trunc(delta.months / 12) * 365 + (delta.months % 12) * 30) * day + delta.milliseconds;
  return now - (now % length);
}

/** `_TriggerTimetable`. `firstTick` says where a DAG without a start date begins. */
function triggerRunFinder(
  plan: ResolvedTimetable,
  cadence: TickStepper,
  interval: PlainTimedelta | undefined,
  firstTick: (now: number) => number,
): NextRunFinder {
  const first = plan.start === undefined ? undefined : cadence.alignToNext(plan.start);
  const needsNoStart = hasBehaviour('triggerRunsWithoutStartDate', plan.version);
  const runsLatestTick = hasBehaviour('cronTriggerRunsLatestTick', plan.version);
  return (last, now) => {
    let tick = last ? cadence.next(last.runAt) : (first ?? (needsNoStart ? firstTick(now) : -Infinity));
    if (!plan.catchup) tick = Math.max(tick, runsLatestTick ? cadence.alignToPrevious(now) : cadence.alignToNext(now));
    if (tick === -Infinity || tick > plan.end) return undefined;
    return { logicalDate: interval ? shiftByDelta(tick, interval, -1) : tick, runAt: tick };
  };
}

/** `CronTriggerTimetable._calc_first_run`: the last tick if it was only just missed, else the next. */
function firstCronTick(
  cadence: TickStepper,
  runImmediately: boolean | PlainTimedelta | undefined,
  now: number,
): number {
  const [past, coming] = [cadence.alignToPrevious(now), cadence.alignToNext(now)];
  if (runImmediately === true) return past;
  const grace = runImmediately ? runImmediately.milliseconds : Math.max((coming - past) / 10, 5 * minute);
  return now - past <= grace ? past : coming;
}

/** `MultipleCronTriggerTimetable`: the oldest run, but without catch-up the latest of those that are due. */
function multipleCronRunFinder(successors: readonly NextRunFinder[], catchup: boolean): NextRunFinder {
  if (successors[0] && successors.length === 1) return successors[0];
  return (last, now) => {
    const runs = successors.flatMap((successor) => successor(last, now) ?? []);
    runs.sort((a, b) => a.logicalDate - b.logicalDate);
    return (catchup ? undefined : runs.findLast((run) => run.logicalDate <= now)) ?? runs[0];
  };
}

function onceRunFinder({ version, start, end }: ResolvedTimetable): NextRunFinder {
  return (last, now) => {
    const date = start ?? (hasBehaviour('onceRunsWithoutStartDate', version) ? now : undefined);
    return last || date === undefined || date > end ? undefined : { logicalDate: date, runAt: date };
  };
}

/** Only the first run has a date that can be known: each later one starts when the one before it ends. */
function continuousRunFinder({ version, start, end }: ResolvedTimetable): NextRunFinder {
  return (last, now) => {
    const date = start ?? (hasBehaviour('continuousRunsWithoutStartDate', version) ? now : undefined);
    if (last || date === undefined) return undefined;
    const runAt = Math.max(date, now);
    return runAt > end ? undefined : { logicalDate: date, runAt };
  };
}

function eventsRunFinder(
  { version, start = -Infinity, end, catchup }: ResolvedTimetable,
  dates: readonly number[],
): NextRunFinder {
  const isRestricted = hasBehaviour('eventsRespectDatesAndCatchup', version);
  const allowed = isRestricted ? dates.filter((date) => start <= date && date <= end) : dates;
  return (last, now) => {
    const earliest = isRestricted && !catchup ? now : -Infinity;
    const date = allowed.find((event) => event >= earliest && (!last || event > last.runAt));
    return date === undefined ? undefined : { logicalDate: date, runAt: date };
  };
}

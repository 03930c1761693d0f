import { DateTime } from 'luxon';
import { weakMemo } from '../base/collections';
import type { AirflowVersion } from '../base/version';
import { hasBehaviour } from '../facts/behaviour';
import type { PlainTimedelta } from '../model/schedule';
import { CronCalendar } from './calendar';
import type { ParsedCron } from './cron';
import type { ScheduleTimeZone } from './zone';

/**
 * How a timetable steps from one instant to another: Airflow's `CronMixin` and `DeltaMixin`.
 * Around a DST change `previous` does not always undo `next`. Airflow behaves the same way.
 */
export interface TickStepper {
  next(instant: number): number;
  previous(instant: number): number;
  /** The instant itself if the schedule fires at it, else the next time that it fires. */
  alignToNext(instant: number): number;
  alignToPrevious(instant: number): number;
}

const calendarOfCron = weakMemo((cron: ParsedCron) => new CronCalendar([cron]));

export function createCronStepper(cron: ParsedCron, zone: ScheduleTimeZone, version: AirflowVersion): TickStepper {
  const calendar = calendarOfCron(cron);
  const keepsWallClock = hasBehaviour('cronKeepsWallClockUnlessHourly', version)
    ? cron.hours.length < 24
    : cron.hours.length * cron.minutes.length === 1;

  const step = (instant: number, direction: 'next' | 'previous'): number => {
    const wall = zone.toWallTime(instant);
    const tick = direction === 'next' ? calendar.next(wall) : calendar.previous(wall);
    return keepsWallClock ? zone.toInstant(tick, true) : instant + (tick - wall);
  };
  const next = (instant: number): number => step(instant, 'next');
  const previous = (instant: number): number => step(instant, 'previous');
  return {
    next,
    previous,
    alignToNext: (instant) => (previous(next(instant)) === instant ? instant : next(instant)),
    alignToPrevious: (instant) => (next(previous(instant)) === instant ? instant : previous(instant)),
  };
}

export function createDeltaStepper(delta: PlainTimedelta): TickStepper {
  return {
    next: (instant) => shiftByDelta(instant, delta, 1),
    previous: (instant) => shiftByDelta(instant, delta, -1),
    alignToNext: (instant) => instant,
    alignToPrevious: (instant) => instant,
  };
}

/** Airflow keeps run dates in UTC, so a delta takes no notice of the DAG's zone. */
export function shiftByDelta(instant: number, { months, milliseconds }: PlainTimedelta, sign: 1 | -1): number {
  if (months === 0) return instant + sign * milliseconds;
  const date = DateTime.fromMillis(instant, { zone: 'utc' }).plus({ months: sign * months });
  return date.toMillis() + sign * milliseconds;
}

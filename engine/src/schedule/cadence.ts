import { DateTime } from 'luxon';
import type { Version } from '../base/version';
import { holds } from '../facts/behaviour';
import type { Delta } from '../model/schedule';
import { Calendar } from './calendar';
import type { Cron } from './cron';
import type { Zone } from './zone';

/**
 * How a timetable steps from one instant to another: Airflow's `CronMixin` and `DeltaMixin`.
 * Around a clock change `previous` does not always undo `next`, in Airflow and therefore here.
 */
export interface Cadence {
  next(instant: number): number;
  previous(instant: number): number;
  /** The instant itself if it is a tick, else the next one. */
  alignToNext(instant: number): number;
  alignToPrevious(instant: number): number;
}

export function cronCadence(cron: Cron, zone: Zone, version: Version): Cadence {
  const calendar = new Calendar([cron]);
  const keepsWallClock = holds('cronKeepsWallClockUnlessHourly', version)
    ? cron.hours.length < 24
    : cron.hours.length * cron.minutes.length === 1;

  const step = (instant: number, direction: 'next' | 'previous'): number => {
    const wall = zone.wallOf(instant);
    const tick = calendar[direction](wall);
    return keepsWallClock ? zone.instantOf(tick, true) : instant + (tick - wall);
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

export function deltaCadence(delta: Delta): Cadence {
  return {
    next: (instant) => shifted(instant, delta, 1),
    previous: (instant) => shifted(instant, delta, -1),
    alignToNext: (instant) => instant,
    alignToPrevious: (instant) => instant,
  };
}

/** Airflow keeps run dates in UTC, so a delta takes no notice of the DAG's zone. */
export function shifted(instant: number, { months, milliseconds }: Delta, sign: 1 | -1): number {
  if (months === 0) return instant + sign * milliseconds;
  const date = DateTime.fromMillis(instant, { zone: 'utc' }).plus({ months: sign * months });
  return date.toMillis() + sign * milliseconds;
}

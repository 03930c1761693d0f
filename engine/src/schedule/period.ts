import { exactly, hull, type Bounds } from '../base/bounds';
import { memoised } from '../base/collections';
import { valueOf } from '../base/fact';
import { day } from '../base/time';
import type { Delta } from '../model/schedule';
import { shifted } from './cadence';
import { Calendar } from './calendar';
import type { Cron } from './cron';
import type { Timetable } from './timetable';

/** The pause of a schedule such as "every 20 minutes from 01:00 to 12:40", as times of day. */
export interface OvernightGap {
  readonly lastTick: number;
  readonly firstTick: number;
}

/**
 * The shortest and the longest time from one run to the next, clock changes aside.
 * Absent when runs do not repeat at times that are known.
 */
export function periodOf(timetable: Timetable): Bounds | undefined {
  const pace = timetable.kind === 'timed' ? timetable.pace.value : undefined;
  switch (pace?.kind) {
    case 'cron':
      return cronPeriod(pace.crons);
    case 'delta':
      return deltaPeriod(pace.delta);
    case 'events':
      return spacingOf([...new Set(pace.dates)]);
    default:
      return undefined;
  }
}

/** For a cron that runs several times a day: its pause across midnight, if that is longer than any within the day. */
export function overnightGap(timetable: Timetable): OvernightGap | undefined {
  if (timetable.kind !== 'timed' || timetable.pace.value.kind !== 'cron') return undefined;
  const calendar = new Calendar(timetable.pace.value.crons);
  const times = calendar.timesOn(Math.floor(calendar.next(0) / day) * day);
  const [firstTick, lastTick, spacing] = [times[0], times.at(-1), spacingOf(times)];
  if (firstTick === undefined || lastTick === undefined || !spacing) return undefined;
  return firstTick + day - lastTick > spacing.hi ? { lastTick, firstTick } : undefined;
}

/** Whether each scheduled run is known to have a data interval that starts where it ends. */
export function hasEmptyIntervals(timetable: Timetable): boolean {
  if (timetable.kind !== 'timed' || valueOf(timetable.style) !== 'trigger') return false;
  const pace = timetable.pace.value;
  const interval = 'interval' in pace ? pace.interval : undefined;
  return !interval || shifted(0, interval, 1) === 0;
}

function cronPeriod(crons: readonly Cron[]): Bounds | undefined {
  const calendar = new Calendar(crons);
  const spacings = new Map<readonly number[], Bounds | undefined>();
  let period: Bounds | undefined;
  let lastTick: number | undefined;
  for (let midnight = 0, end = daysToSeeEveryStep(crons) * day; midnight < end; midnight += day) {
    const times = calendar.timesOn(midnight);
    const [first, last] = [times[0], times.at(-1)];
    if (first === undefined || last === undefined) continue;
    period = widened(
      period,
      memoised(spacings, times, () => spacingOf(times)),
    );
    if (lastTick !== undefined) period = widened(period, exactly(midnight + first - lastTick));
    lastTick = midnight + last;
  }
  return period;
}

/** Two turns of the cycle that the day fields go through: a week, the leap years, or both together. */
function daysToSeeEveryStep(crons: readonly Cron[]): number {
  const readsDates = crons.some(
    ({ months, monthDays, weekdays }) =>
      months.length < 12 || monthDays !== undefined || weekdays?.some(({ nth }) => nth),
  );
  if (!readsDates) return 2 * 7;
  const readsWeekdays = crons.some(({ monthDays, weekdays }) => weekdays ?? monthDays?.weekdayNear);
  return 2 * (readsWeekdays ? 28 : 4) * 366;
}

function deltaPeriod(delta: Delta): Bounds {
  const starts = Array.from({ length: delta.months === 0 ? 1 : 48 }, (_, month) => Date.UTC(2000, month));
  return starts.map((start) => exactly(shifted(start, delta, 1) - start)).reduce(hull);
}

function spacingOf(ascending: readonly number[]): Bounds | undefined {
  let spacing: Bounds | undefined;
  let previous: number | undefined;
  for (const time of ascending) {
    if (previous !== undefined) spacing = widened(spacing, exactly(time - previous));
    previous = time;
  }
  return spacing;
}

function widened(a: Bounds | undefined, b: Bounds | undefined): Bounds | undefined {
  return a && b ? hull(a, b) : (a ?? b);
}

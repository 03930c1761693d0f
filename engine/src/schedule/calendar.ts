import { countValuesAtMost } from '../base/ascending';
import { getOrInsert, weakMemo } from '../base/collections';
import { day, hour, minute, second } from '../base/time';
import type { ParsedCron, CronMonthDays, CronWeekday } from './cron';

/** Dates and weekdays repeat after 28 years, or after 40 across a century that has no leap day. */
const maxDaysBetweenTicks = 41 * 366;

/**
 * Finds ticks: the wall-clock times that match any of some cron expressions. It ignores time zones.
 * It goes by whole days, so a tick every second costs no more than one a day.
 */
export class CronCalendar {
  private readonly timesByMatch = new Map<string, readonly number[]>();
  /** Stepping from tick to tick asks about one day again and again. */
  private lastDay = { midnight: NaN, times: noTimes };

  constructor(private readonly crons: readonly ParsedCron[]) {}

  /** The ticks of the day starting at `midnight`, as ascending times of day. Days that match alike share an array. */
  timesOn(midnight: number): readonly number[] {
    if (this.lastDay.midnight !== midnight) this.lastDay = { midnight, times: this.findTimesOn(midnight) };
    return this.lastDay.times;
  }

  private findTimesOn(midnight: number): readonly number[] {
    const [only, another] = this.crons;
    if (only && !another) return cronMatchesDay(only, midnight) ? cronTimesOfDay(only) : noTimes;
    const matches = this.crons.map((cron) => cronMatchesDay(cron, midnight));
    return getOrInsert(this.timesByMatch, matches.join(), () => {
      const times = this.crons.filter((_, index) => matches[index]).flatMap(cronTimesOfDay);
      return [...new Set(times)].sort((a, b) => a - b);
    });
  }

  /** The first tick after `wall`; `Infinity` when there is none, as for 30 February. */
  next(wall: number): number {
    for (let days = 0, midnight = startOfWallDay(wall); days < maxDaysBetweenTicks; days++, midnight += day) {
      const times = this.timesOn(midnight);
      const time = times[countValuesAtMost(times, wall - midnight)];
      if (time !== undefined) return midnight + time;
    }
    return Infinity;
  }

  /** The last tick before `wall`. */
  previous(wall: number): number {
    for (let days = 0, midnight = startOfWallDay(wall); days < maxDaysBetweenTicks; days++, midnight -= day) {
      const times = this.timesOn(midnight);
      const time = times[countValuesAtMost(times, wall - 1 - midnight) - 1];
      if (time !== undefined) return midnight + time;
    }
    return -Infinity;
  }

  /** The number of ticks after `from`, up to and including `to`. */
  count(from: number, to: number): number {
    let ticks = 0;
    for (let midnight = startOfWallDay(from); midnight <= to; midnight += day) {
      const times = this.timesOn(midnight);
      ticks += countValuesAtMost(times, to - midnight) - countValuesAtMost(times, from - midnight);
    }
    return ticks;
  }
}

const noTimes: readonly number[] = [];

const cronTimesOfDay = weakMemo(({ hours, minutes, seconds }: ParsedCron): readonly number[] =>
  hours.flatMap((h) => minutes.flatMap((m) => seconds.map((s) => h * hour + m * minute + s * second))),
);

function startOfWallDay(wall: number): number {
  return Math.floor(wall / day) * day;
}

function cronMatchesDay({ months, monthDays, weekdays }: ParsedCron, midnight: number): boolean {
  const date = new Date(midnight);
  if (!months.includes(date.getUTCMonth() + 1)) return false;
  if (!monthDays && !weekdays) return true;
  if (monthDays && matchesMonthDay(monthDays, date)) return true;
  return weekdays?.some((weekday) => matchesWeekday(weekday, date)) ?? false;
}

function matchesMonthDay({ days, last, weekdayNear }: CronMonthDays, date: Date): boolean {
  const dayOfMonth = date.getUTCDate();
  if (weekdayNear !== undefined) return dayOfMonth === nearestWeekday(weekdayNear, date);
  return days.includes(dayOfMonth) || (last && dayOfMonth === lengthOfMonth(date));
}

function matchesWeekday({ day: weekday, nth }: CronWeekday, date: Date): boolean {
  if (date.getUTCDay() !== weekday) return false;
  if (nth === 'last') return date.getUTCDate() + 7 > lengthOfMonth(date);
  return nth === undefined || Math.ceil(date.getUTCDate() / 7) === nth;
}

/** The day from Monday to Friday that is nearest to `wanted` without leaving the month of `date`. */
function nearestWeekday(wanted: number, date: Date): number {
  const lastDay = lengthOfMonth(date);
  const target = Math.min(wanted, lastDay);
  const weekday = new Date(date.getTime() + (target - date.getUTCDate()) * day).getUTCDay();
  if (weekday === 6) return target === 1 ? 3 : target - 1;
  if (weekday === 0) return target === lastDay ? target - 2 : target + 1;
  return target;
}

function lengthOfMonth(date: Date): number {
  return new Date(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1, 0)).getUTCDate();
}

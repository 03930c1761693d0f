import { Calendar } from './calendar';
import { successorOf, type Plan, type ScheduledRun } from './successor';
import type { Zone } from './zone';

/** Runs near clock changes are taken one by one. This many allows a run a minute for about two centuries. */
const maxSteps = 100_000;

/** Passes over evenly running time: from a tick to a later one before `limit`, and the number of steps to it. */
type Leap = (tick: number, limit: number) => { readonly ticks: number; readonly to: number } | undefined;

/** How many runs are due by `now` when none exists; `undefined` when that takes too many steps to tell. */
export function countRuns(plan: Plan, now: number): number | undefined {
  const successor = successorOf(plan);
  const leap = plan.catchup ? leapOf(plan) : undefined;
  let runs = 0;
  let last: ScheduledRun | undefined;
  for (let steps = 0; steps < maxSteps; steps++) {
    last = successor(last, now);
    if (!last || last.runAt > now) return runs;
    runs++;
    const passed = leap?.(last.runAt, Math.min(now, plan.end));
    if (!passed) continue;
    runs += passed.ticks;
    // The next run depends only on where this one ends, as long as it starts earlier than that.
    last = { logicalDate: -Infinity, runAt: passed.to };
  }
  return undefined;
}

function leapOf({ pace, zone }: Plan): Leap | undefined {
  if (pace.kind === 'cron') return cronLeap(new Calendar(pace.crons), zone);
  return pace.kind === 'delta' && pace.delta.months === 0 ? deltaLeap(pace.delta.milliseconds) : undefined;
}

function deltaLeap(length: number): Leap {
  return (tick, limit) => {
    const ticks = Math.floor((limit - tick) / length);
    return ticks > 0 ? { ticks, to: tick + ticks * length } : undefined;
  };
}

/** Counts on the calendar up to the next clock change. Ticks on and beside a change are left to the timetable. */
function cronLeap(calendar: Calendar, zone: Zone): Leap {
  return (tick, limit) => {
    const wall = zone.wallOf(tick);
    const offset = wall - tick;
    const quietUntil = zone.steadyUntil(calendar.previous(wall) - offset, limit);
    if (quietUntil <= tick) return undefined;
    const lastWall = calendar.previous(quietUntil + offset);
    return lastWall > wall ? { ticks: calendar.count(wall, lastWall), to: lastWall - offset } : undefined;
  };
}

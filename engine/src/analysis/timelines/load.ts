import { groupBy } from '../../base/collections';
import { second } from '../../base/time';
import type { Environment } from '../../model/environment';
import { levelsOf, runningLevelsOf, waitIntervals, type Level, type Stint } from '../../simulation';
import type { Load } from './api';
import { causesOf } from './timeline';

/** Five minutes each, over a day. */
const maxSteps = 288;

/** How many tasks run and wait through a stretch of time. A step shows its busiest moment, so no spike is lost. */
export function loadOf(
  stints: readonly Stint[],
  environment: Environment,
  start: number,
  length: number,
  running = runningLevelsOf(stints),
): Load {
  const stepLength = Math.max(1, Math.ceil(length / maxSteps / second)) * second;
  const steps = Array.from({ length: Math.ceil(length / stepLength) }, (_, step) => start + step * stepLength);
  const busiestOf = (levels: readonly Level[]): Level[] => {
    const within = groupBy(levels, ({ from }) => Math.floor((from - start) / stepLength));
    const opening = levelsAt(levels, steps);
    return steps.map((from, step) =>
      (within.get(step) ?? []).reduce<Level>((best, next) => (next.level > best.level ? next : best), {
        from,
        level: opening[step] ?? 0,
      }),
    );
  };
  const waits = stints.flatMap(waitIntervals);
  const byLimit = groupBy(waits, ({ limit }) => limit);
  const moments = busiestOf(levelsOf(waits)).map(({ from }) => from);
  return {
    step: stepLength / second,
    running: busiestOf(running).map(({ level }) => level),
    waiting: causesOf(stints, environment).map(({ limit, label }) => ({
      limit,
      label,
      tasks: levelsAt(levelsOf(byLimit.get(limit) ?? []), moments),
    })),
  };
}

function levelsAt(levels: readonly Level[], ascending: readonly number[]): number[] {
  let passed = 0;
  return ascending.map((moment) => {
    while ((levels[passed]?.from ?? Infinity) <= moment) passed++;
    return levels[passed - 1]?.level ?? 0;
  });
}

import { groupBy } from '../../base/collections';
import type { Environment } from '../../model/environment';
import { levelsOf, waitIntervals, type Level, type Stint } from '../../simulation';
import { nameOf } from '../wording/limits';
import type { Day } from './api';
import { second } from './stage';

const stepLength = 300 * second;

/** How many tasks run and wait through a stretch of time. A step shows its busiest moment, so no spike is lost. */
export function loadOf(stints: readonly Stint[], environment: Environment, start: number, length: number): Day['load'] {
  const steps = Array.from({ length: length / stepLength }, (_, step) => start + step * stepLength);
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
  const moments = busiestOf(levelsOf(waits)).map(({ from }) => from);
  return {
    step: stepLength / second,
    running: busiestOf(levelsOf(stints.filter(({ holdsSlot }) => holdsSlot))).map(({ level }) => level),
    waiting: [...groupBy(waits, ({ limit }) => limit)]
      .sort(([, a], [, b]) => b.length - a.length)
      .map(([limit, own]) => ({ limit, label: nameOf(limit, environment), tasks: levelsAt(levelsOf(own), moments) })),
  };
}

function levelsAt(levels: readonly Level[], ascending: readonly number[]): number[] {
  let passed = 0;
  return ascending.map((moment) => {
    while ((levels[passed]?.from ?? Infinity) <= moment) passed++;
    return levels[passed - 1]?.level ?? 0;
  });
}

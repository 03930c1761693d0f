import { getOrInsert, groupBy } from '../../base/collections';
import { second } from '../../base/time';
import type { LimitName } from '../../model/capacity';
import type { Environment } from '../../model/environment';
import {
  ConcurrencyCounter,
  highestConcurrencyStep,
  type ConcurrencyStep,
  type ChartedTaskInstance,
} from '../../simulation';
import type { TaskLoadOverTime } from './api';
import { WaitTally } from './wait-tally';

const maxLoadChartSteps = 288;

/** Counts the running and waiting tasks over time. Each step reports its busiest moment, so no spike is lost. */
export function computeTaskLoadOverTime(
  stints: Iterable<ChartedTaskInstance>,
  environment: Environment,
  start: number,
  length: number,
  stepLength = Math.max(1, Math.ceil(length / maxLoadChartSteps / second)) * second,
): { load: TaskLoadOverTime; busiest: ConcurrencyStep | undefined } {
  const steps = Array.from({ length: Math.ceil(length / stepLength) }, (_, step) => start + step * stepLength);
  const busiestOf = (levels: readonly ConcurrencyStep[]): ConcurrencyStep[] => {
    const within = groupBy(levels, ({ from }) => Math.floor((from - start) / stepLength));
    const opening = taskCountsAtTimes(levels, steps);
    return steps.map((from, step) =>
      (within.get(step) ?? []).reduce<ConcurrencyStep>((best, next) => (next.level > best.level ? next : best), {
        from,
        level: opening[step] ?? 0,
      }),
    );
  };
  const { running, waiting, waitingByLimit, tally } = countTasks(stints);
  const levels = running.toSteps();
  const moments = busiestOf(waiting.toSteps()).map(({ from }) => from);
  const load = {
    step: stepLength / second,
    running: busiestOf(levels).map(({ level }) => level),
    waiting: tally.summarise(environment, 'total').map(({ limit, label }) => ({
      limit,
      label,
      tasks: taskCountsAtTimes(waitingByLimit.get(limit)?.toSteps() ?? [], moments),
    })),
  };
  return { load, busiest: highestConcurrencyStep(levels) };
}

interface TaskCounts {
  readonly running: ConcurrencyCounter;
  readonly waiting: ConcurrencyCounter;
  readonly waitingByLimit: ReadonlyMap<LimitName | null, ConcurrencyCounter>;
  readonly tally: WaitTally<LimitName | null>;
}

/** A task's waits count as consecutive intervals that end at its start. */
function countTasks(stints: Iterable<ChartedTaskInstance>): TaskCounts {
  const createCounter = (): ConcurrencyCounter => new ConcurrencyCounter();
  const [running, waiting, tally] = [createCounter(), createCounter(), new WaitTally()];
  const waitingByLimit = new Map<LimitName | null, ConcurrencyCounter>();
  for (const { start, end, holdsSlot, waits } of stints) {
    if (holdsSlot) running.add(start, end);
    if (waits.length === 0) continue;
    const ready = waits.reduce((time, { length }) => time - length, start);
    let from = ready;
    for (const { limit, length } of waits) {
      getOrInsert(waitingByLimit, limit, createCounter).add(from, (from += length));
      tally.add(limit, length);
    }
    waiting.add(ready, from);
  }
  return { running, waiting, waitingByLimit, tally };
}

function taskCountsAtTimes(levels: readonly ConcurrencyStep[], ascending: readonly number[]): number[] {
  let passed = 0;
  return ascending.map((moment) => {
    while ((levels[passed]?.from ?? Infinity) <= moment) passed++;
    return levels[passed - 1]?.level ?? 0;
  });
}

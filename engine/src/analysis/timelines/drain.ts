import { valueOf } from '../../base/fact';
import { day } from '../../base/time';
import { runsDue, type Successor } from '../../schedule';
import type { History } from '../../simulation';
import { endOf, type SimulationSetup } from './simulation-setup';

/** A pile of runs to work off. */
export interface Backlog {
  readonly runs: number;
  readonly now: number;
  /** Present when further runs keep falling due meanwhile. */
  readonly successor?: Successor;
  /** In place of the DAG's own limit. */
  readonly activeRuns?: number;
}

export interface Drain {
  /** All of it when `isExact`; else the first runs. */
  readonly history: History;
  readonly isExact: boolean;
  /** Milliseconds; absent when the backlog never clears. */
  readonly length?: number;
  /** The milliseconds between two runs ending at full load, and between two falling due. */
  readonly pace?: number;
  readonly period: number;
}

/** Up to this many task instances are played one by one. */
const maxExactInstances = 50_000;
/** More runs than this at once are taken to go no faster. */
const maxBatch = 64;
/** Runs end in batches. The first and the last have the machine to themselves, so the pace is taken in between. */
const sample = { batches: 6, from: 2, to: 5 };
const year = 365 * day;

export function drain(setup: SimulationSetup, backlog: Backlog): Drain {
  const { runs, now, successor, activeRuns } = backlog;
  const member = setup.fleet.members[0];
  const size = setup.runSize;
  const batch = Math.max(1, Math.min(activeRuns ?? member?.activeRuns.size ?? 1, maxBatch));
  const period = successor ? periodOf(setup, now) : Infinity;
  const exactly = (pace?: number): Drain => {
    const whileBehind: Successor = (last, time) => {
      const next = successor?.(last, Math.max(time, (last?.runAt ?? 0) + 1));
      return next && next.runAt <= time ? next : undefined;
    };
    const history = successor ? setup.play([whileBehind], now, activeRuns) : setup.playTogether(runs, now, activeRuns);
    const end = endOf(history, now);
    return { history, isExact: true, length: end === undefined ? end : end - now, pace, period };
  };
  if (!successor && runs * size <= maxExactInstances) return exactly();

  const history = setup.playTogether(sample.batches * batch, now, activeRuns);
  const ends = history.runs.flatMap(({ end }) => end ?? []).sort((a, b) => a - b);
  const [early, late] = [ends[sample.from * batch - 1], ends[sample.to * batch - 1]];
  if (early === undefined || late === undefined || history.stuck.length > 0) return { history, isExact: false, period };
  const pace = (late - early) / ((sample.to - sample.from) * batch);
  // What getting up to speed adds.
  const lead = late - now - sample.to * batch * pace;

  // N runs take `lead + N * pace`, and in that time one more falls due every `period`.
  const toCatchUp = pace < period ? (runs + lead / period) / (1 - pace / period) : Infinity;
  const inAll = Math.min(toCatchUp, successor ? runsEver(setup, now) : runs);
  if (inAll === Infinity) return { history, isExact: false, pace, period };
  if (inAll * size <= maxExactInstances) return exactly(pace);
  return { history, isExact: false, length: lead + inAll * pace, pace, period };
}

/** The mean over the coming year, had the schedule no end. */
function periodOf({ dags: [dag], environment }: SimulationSetup, now: number): number {
  const endless = dag && {
    ...dag,
    endDate: undefined,
    tasks: dag.tasks.map((task) => ({ ...task, endDate: undefined })),
  };
  const [due = 0, later = 0] = [now, now + year].map((time) => endless && valueOf(runsDue(endless, environment, time)));
  return later > due ? year / (later - due) : Infinity;
}

function runsEver({ dags: [dag], environment }: SimulationSetup, now: number): number {
  const [soon, late] = [50, 100].map((years) => dag && valueOf(runsDue(dag, environment, now + years * year)));
  return soon !== undefined && soon === late ? soon : Infinity;
}

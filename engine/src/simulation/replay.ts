/** Plays a real history again under other limits, with every task's real length and the scheduler's real delays. */
import { StepBudget } from '../base/budget';
import { countLeadingItems, groupBy } from '../base/collections';
import type { Cap } from '../limits';
import { AdmissionQueue, type QueuedTask } from './admission-queue';
import { EventQueue } from './event-queue';
import type { RecordedStep } from './recorded-steps';
import { maxHandOverDelay, type AttributedWait, type TaskSlotRecord } from './wait-attribution';

/**
 * What became of each step. One that had not been queued in reality has no known length, and never starts. The records
 * are used again by the next call, as a day may have very many.
 */
export type HistoryReplayer = (caps: readonly Cap[]) => ReadonlyMap<RecordedStep, TaskSlotRecord>;

export function createHistoryReplayer(
  steps: readonly RecordedStep[],
  waitsByStep: ReadonlyMap<RecordedStep, readonly AttributedWait[]>,
): HistoryReplayer {
  const replayed = linkSteps(steps, waitsByStep);
  const admitted = [...replayed.values()].filter(
    ({ real: { kind, start } }) => (kind === 'run' || kind === 'pass') && start < Infinity,
  );
  const delays = { scheduler: new RealDelays(admitted, 'scheduler'), executor: new RealDelays(admitted, 'executor') };
  return (caps) => {
    new HistoryReplay(caps, delays).run([...replayed.values()]);
    return replayed;
  };
}

interface ReplayedStep extends QueuedTask, TaskSlotRecord {
  readonly real: RecordedStep;
  /** Absent for the step of the run itself. */
  readonly ownRun: ReplayedStep | undefined;
  readonly priority: number;
  /** When it is first known to have asked for a slot, and until when a limit of the scheduler really held it back. */
  readonly reallyReady: number;
  readonly reallyHeldUntil: number;
  /** Until when one of the executor did. */
  readonly reallyHeldInQueueUntil: number;
  readonly dependants: ReplayedStep[];
  /** How many steps must end before it is ready, how many still must, and when the last of them really did. */
  prerequisites: number;
  awaited: number;
  reallyUnblocked: number;
  /** For a run: how many of its steps end, how many have yet to, and when the last of them really did. */
  endingSteps: number;
  unfinished: number;
  reallyFinished: number;
  ready: number;
  queued: number;
  start: number;
  end: number;
}

function linkSteps(
  steps: readonly RecordedStep[],
  waitsByStep: ReadonlyMap<RecordedStep, readonly AttributedWait[]>,
): Map<RecordedStep, ReplayedStep> {
  const replayed = new Map<RecordedStep, ReplayedStep>();
  const runs = new Map<number, ReplayedStep>();
  for (const real of steps) {
    const { member, run, chargedNode, isQueuedUncertain, isReadyUncertain, ready, queued } = real;
    const waits = (waitsByStep.get(real) ?? []).filter(({ cap }) => cap);
    const [before, inQueue] = [
      waits.filter(({ start }) => start < queued),
      waits.filter(({ start }) => start >= queued),
    ];
    const lastEnd = (some: readonly AttributedWait[], otherwise: number): number =>
      some.length > 0 ? Math.max(...some.map(({ end }) => end)) : otherwise;
    const ownRun = runs.get(run);
    const step: ReplayedStep = {
      real,
      ownRun,
      member,
      run,
      chargedNode,
      node: chargedNode,
      isQueuedUncertain,
      priority: real.attempt?.priority ?? 0,
      reallyReady: isReadyUncertain ? (before[0]?.start ?? queued) : ready,
      reallyHeldUntil: lastEnd(before, isReadyUncertain ? queued : ready),
      reallyHeldInQueueUntil: lastEnd(inQueue, queued),
      dependants: [],
      prerequisites: 0,
      awaited: 0,
      reallyUnblocked: -Infinity,
      endingSteps: 0,
      unfinished: 0,
      reallyFinished: real.start,
      ready: Infinity,
      queued: Infinity,
      start: Infinity,
      end: Infinity,
    };
    replayed.set(real, step);
    if (!ownRun) {
      runs.set(run, step);
      continue;
    }
    // The tries before a run was cleared are older than its start.
    for (const needed of queued < ownRun.real.start ? real.after : [ownRun.real, ...real.after]) {
      replayed.get(needed)?.dependants.push(step);
      step.prerequisites++;
      step.reallyUnblocked = Math.max(step.reallyUnblocked, needed === ownRun.real ? needed.start : needed.end);
    }
    if (real.end === Infinity) continue;
    ownRun.endingSteps++;
    ownRun.reallyFinished = Math.max(ownRun.reallyFinished, real.end);
  }
  return replayed;
}

type SlotGiver = 'scheduler' | 'executor';

/** The time from when a slot was free until the step had it. */
interface Delay {
  readonly from: number;
  readonly length: number;
}

const neighboursOnEachSide = 3;

/**
 * Delays belong more to the moment than to the task: everything starts slowly while many tasks start at once. So a
 * step that moves takes the median delay of those that were really given a slot on its queue at about that time.
 */
class RealDelays {
  private readonly byQueue = new Map<string | undefined, Delay[]>();

  constructor(
    steps: readonly ReplayedStep[],
    private readonly by: SlotGiver,
  ) {
    for (const [queue, some] of groupBy(steps, ({ real }) => real.attempt?.queue))
      this.byQueue.set(
        queue,
        some.map((step) => realDelay(step, by)).sort((a, b) => a.from - b.from),
      );
  }

  lengthAt(step: ReplayedStep, time: number): number {
    const own = realDelay(step, this.by);
    if (own.from === time) return own.length;
    const all = this.byQueue.get(step.real.attempt?.queue) ?? [];
    const next = countLeadingItems(all, ({ from }) => from < time);
    const near = all
      .slice(Math.max(0, next - neighboursOnEachSide), next + neighboursOnEachSide)
      .filter(({ from }) => Math.abs(from - time) < Math.min(maxHandOverDelay, Math.abs(own.from - time) / 2))
      .sort((a, b) => a.length - b.length);
    return (near[Math.floor(near.length / 2)] ?? own).length;
  }
}

/** Once no limit held the step back, it was only waiting for the scheduler or the executor to act. */
function realDelay({ real, reallyHeldUntil, reallyHeldInQueueUntil }: ReplayedStep, by: SlotGiver): Delay {
  if (by === 'executor') return { from: reallyHeldInQueueUntil, length: real.start - reallyHeldInQueueUntil };
  const length = real.queued - reallyHeldUntil;
  return { from: reallyHeldUntil, length: length > maxHandOverDelay ? 0 : length };
}

class HistoryReplay {
  private readonly scheduler: AdmissionQueue<ReplayedStep>;
  private readonly executor: AdmissionQueue<ReplayedStep>;
  private readonly events = new EventQueue();
  private now = -Infinity;

  constructor(
    caps: readonly Cap[],
    private readonly delays: Record<SlotGiver, RealDelays>,
  ) {
    const budget = new StepBudget(Infinity);
    const capsOf = (isExecutors: boolean): Cap[] =>
      caps.filter(({ size, waitsAs }) => size < Infinity && (waitsAs === 'queued') === isExecutors);
    this.scheduler = new AdmissionQueue(capsOf(false), compareInSchedulerOrder, budget);
    this.executor = new AdmissionQueue(
      capsOf(true),
      (a, b) => a.queued - b.queued || a.real.start - b.real.start,
      budget,
    );
  }

  run(steps: readonly ReplayedStep[]): void {
    for (const step of steps) {
      step.awaited = step.prerequisites;
      step.unfinished = step.endingSteps;
      step.ready = step.queued = step.start = step.end = Infinity;
    }
    for (const step of steps) if (step.awaited === 0) this.unblock(step, 0);
    while (!this.events.isEmpty) {
      this.now = this.events.nextTime;
      this.events.playEventsAt(this.now);
      for (const step of this.scheduler.admit()) this.dispatch(step);
      for (const step of this.executor.admit()) this.launch(step);
    }
  }

  /** `shift` is how much later than in reality the step's prerequisites were met. */
  private unblock(step: ReplayedStep, shift: number): void {
    const { real } = step;
    if (real.queued === Infinity) return;
    const ready = Math.max(this.now, step.reallyReady + shift);
    // A long time with no limit full, as when the scheduler was stopped, stays where it was on the clock.
    const stalledFrom = step.reallyHeldUntil;
    const isStalled = real.queued - stalledFrom > maxHandOverDelay && ready >= stalledFrom;
    this.at(isStalled ? Math.max(ready, real.queued) : ready, () => {
      step.ready = this.now;
      if (real.kind === 'run' || real.kind === 'pass') {
        this.scheduler.enqueue(step);
        return;
      }
      this.scheduler.occupy(step);
      step.queued = this.now;
      this.begin(step);
    });
  }

  private dispatch(step: ReplayedStep): void {
    this.at(this.now + this.delays.scheduler.lengthAt(step, this.now), () => {
      step.queued = this.now;
      this.executor.enqueue(step);
    });
  }

  private launch(step: ReplayedStep): void {
    const { real } = step;
    if (real.start === Infinity) this.executor.release(step);
    else this.at(this.now + this.delays.executor.lengthAt(step, this.now), () => this.begin(step));
  }

  private begin(step: ReplayedStep): void {
    const { real } = step;
    step.start = this.now;
    if (real.kind !== 'run') this.at(this.now + real.end - real.start, () => this.finish(step));
    else {
      this.notifyDependants(step);
      this.finishRunIfDone(step);
    }
  }

  private finish(step: ReplayedStep): void {
    step.end = this.now;
    this.scheduler.release(step);
    if (step.real.kind === 'pass') this.executor.release(step);
    const { ownRun } = step;
    if (!ownRun) return;
    this.notifyDependants(step);
    ownRun.unfinished--;
    this.finishRunIfDone(ownRun);
  }

  private finishRunIfDone(run: ReplayedStep): void {
    if (run.unfinished === 0 && run.start < Infinity)
      this.at(this.now + Math.max(0, run.real.end - run.reallyFinished), () => this.finish(run));
  }

  private notifyDependants({ dependants }: ReplayedStep): void {
    for (const next of dependants) if (--next.awaited === 0) this.unblock(next, this.now - next.reallyUnblocked);
  }

  private at(time: number, happen: () => void): void {
    if (time < Infinity) this.events.add(time, happen);
  }
}

/** Among equal priorities, the order in which the scheduler really took them stands for the database's. */
function compareInSchedulerOrder(a: ReplayedStep, b: ReplayedStep): number {
  return b.priority - a.priority || a.real.queued - b.real.queued;
}

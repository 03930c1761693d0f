/** Who waited, on what, behind whom. It reads only times and limits, so the records may be simulated or real. */
import { countLeadingItems, groupBy } from '../base/collections';
import { second } from '../base/time';
import type { Cap, NodeId } from '../limits';
import { concurrencyOverTime, highestConcurrencyStep } from './concurrency';
import { SlotHoldIndex, type CapHolds, type TaskSlotRecords } from './slot-holds';
import type { SlotUsageTimeline, TimeInterval } from './usage-timeline';

/** One pass of a task instance through the scheduler and the executor. A time that never came is `Infinity`. */
export interface TaskSlotRecord {
  /** The task's DAG. */
  readonly member: number;
  readonly run: number;
  /** The task's key in `Cap.costs`. */
  readonly chargedNode: NodeId;
  readonly ready: number;
  readonly queued: number;
  readonly start: number;
  readonly end: number;
  /** The task may have become ready later, so only the limits that held it back up to the last moment are named. */
  readonly isReadyUncertain?: boolean;
  /** `queued` stands for a time between `ready` and `start`, so any limit may have held it back before. */
  readonly isQueuedUncertain?: boolean;
}

/** The most that a working scheduler takes to hand a free slot on, and so what a real wait may be interrupted by. */
export const maxHandOverDelay = 30 * second;

/** All of one record's waiting for one limit. It lies within `start` and `end`, and need not fill them. */
export interface AttributedWait extends TimeInterval {
  readonly record: TaskSlotRecord;
  /** Absent for time in which no limit was full, which is the scheduler's own delay or something unseen. */
  readonly cap?: Cap;
  readonly length: number;
  /** The part of `length` that other DAGs caused. */
  readonly behindOthers: number;
}

export interface WaitAttribution {
  /** A task that never starts has waits only `within` a time that ends. */
  readonly waitsOfRecord: (record: TaskSlotRecord, within?: TimeInterval) => AttributedWait[];
  /**
   * For each wait, who held its limit meanwhile, the heaviest user first: the other DAGs, or else whatever `holderOf`
   * makes of each record, those of the waiting DAG included.
   */
  readonly findHolders: (
    waits: readonly AttributedWait[],
    holderOf?: (record: TaskSlotRecord) => number,
  ) => Map<AttributedWait, number[]>;
}

/** If many waits are each behind thousands of tasks, only the first of those are read, to keep the search linear. */
const maxHoldsRead = { inAll: 2_000_000, orForEachWait: 1000 };

/** A limit explains a wait only while it is full, and a DAG's own limits are blamed before other DAGs are. */
export function attributeWaits(
  records: TaskSlotRecords,
  caps: readonly Cap[],
  sizeAt: (cap: Cap, time: number) => number = ({ size }) => size,
): WaitAttribution {
  return new WaitAttributor(records, caps, sizeAt);
}

export interface ObservedCapUse {
  /** The most that was in use at once, in any one of the cap's scopes. */
  readonly peak: number;
  /** When a task last took a slot beyond the cap's size. */
  readonly lastOverfilled?: number;
}

/** Ends come from a worker's clock and the next task's slot from a scheduler's, so so short an overlap proves nothing. */
const maxClockSkew = 2 * second;

/** How full each cap that was used at all really got, to check its size against. */
export function observeCapUse(records: readonly TaskSlotRecord[], caps: readonly Cap[]): Map<Cap, ObservedCapUse> {
  const observed = new Map<Cap, ObservedCapUse>();
  for (const [cap, ofCap] of new SlotHoldIndex(records, caps).holdsByCap) {
    const holds = listHoldsByStart(ofCap);
    if (holds.length === 0) continue;
    let [peak, lastOverfilled] = [0, -Infinity];
    for (const inScope of groupBy(holds, ({ run }) => (cap.per === 'run' ? run : 0)).values()) {
      const steps = concurrencyOverTime(
        inScope.map(({ start, end, weight }) => ({ start, end: Math.max(start, end - maxClockSkew), weight })),
      );
      peak = Math.max(peak, highestConcurrencyStep(steps)?.level ?? 0);
      const last = steps.findLast(({ level }, index) => level > Math.max(cap.size, steps[index - 1]?.level ?? 0));
      lastOverfilled = Math.max(lastOverfilled, last?.from ?? -Infinity);
    }
    observed.set(cap, { peak, lastOverfilled: lastOverfilled > -Infinity ? lastOverfilled : undefined });
  }
  return observed;
}

function listHoldsByStart(ofCap: CapHolds | undefined): SlotHold[] {
  const holds: SlotHold[] = [];
  ofCap?.forEach(({ end, run, member }, start, weight, index) =>
    holds.push({ start, end, weight, run, member, index }),
  );
  return holds.sort((a, b) => a.start - b.start);
}

const allTime: TimeInterval = { start: -Infinity, end: Infinity };

interface SlotHold extends TimeInterval, Pick<TaskSlotRecord, 'run' | 'member'> {
  readonly weight: number;
  /** The index of its record. */
  readonly index: number;
}

/** A cap that may have had no room for a task. */
interface WaitSuspect {
  readonly cap: Cap;
  /** The task fits while at most this many slots are in use. */
  readonly room: number;
  /** The use of the cap by the task's own DAG, or by its own run for a cap on each run. */
  readonly own: SlotUsageTimeline;
  /** Its use by all DAGs, for a shared cap. */
  readonly all?: SlotUsageTimeline;
}

/** A task waits for the scheduler to queue it, and then for the executor to start it. */
type WaitStage = 'scheduler' | 'executor';

class WaitAttributor implements WaitAttribution {
  private builtIndex: SlotHoldIndex | undefined;

  constructor(
    private readonly records: TaskSlotRecords,
    private readonly caps: readonly Cap[],
    private readonly sizeAt: (cap: Cap, time: number) => number,
  ) {}

  waitsOfRecord(record: TaskSlotRecord, within = allTime): AttributedWait[] {
    const { ready, queued, start } = record;
    if ((start === Infinity && within.end === Infinity) || (ready === start && queued === start)) return [];
    const beforeQueued = this.explainInterval(record, clip(ready, queued, within), 'scheduler');
    const inQueue = this.explainInterval(record, clip(queued, start, within), 'executor');
    return inQueue.length === 0 ? beforeQueued : [...beforeQueued, ...inQueue];
  }

  findHolders(
    waits: readonly AttributedWait[],
    holderOf?: (record: TaskSlotRecord) => number,
  ): Map<AttributedWait, number[]> {
    const holders = new Map<AttributedWait, number[]>();
    const maxHolds = Math.max(maxHoldsRead.orForEachWait, Math.floor(maxHoldsRead.inAll / waits.length));
    for (const [cap, ofCap] of groupBy(waits, (wait) => wait.cap)) {
      const holds = listHoldsByStart(cap && this.holdIndex.holdsByCap.get(cap));
      let [passed, open] = [0, [] as SlotHold[]];
      for (const wait of ofCap.sort((a, b) => a.start - b.start)) {
        for (let hold = holds[passed]; hold && hold.start <= wait.start; hold = holds[++passed]) open.push(hold);
        open = open.filter(({ end }) => end > wait.start);
        const slotTimes = new Map<number, number>();
        const later = holds.slice(
          passed,
          Math.min(
            passed + maxHolds,
            countLeadingItems(holds, ({ start }) => start < wait.end),
          ),
        );
        for (const { start, end, weight, run, member, index } of open.concat(later)) {
          if (cap?.per === 'run' && run !== wait.record.run) continue;
          const overlap = Math.min(end, wait.end) - Math.max(start, wait.start);
          const holder = holderOf ? holderOf(this.records.at(index) as TaskSlotRecord) : member;
          slotTimes.set(holder, (slotTimes.get(holder) ?? 0) + overlap * weight);
        }
        if (!holderOf) slotTimes.delete(wait.record.member);
        const heaviestFirst = [...slotTimes].sort((a, b) => b[1] - a[1]).map((entry) => entry[0]);
        holders.set(wait, heaviestFirst);
      }
    }
    return holders;
  }

  private explainInterval(record: TaskSlotRecord, waited: TimeInterval, stage: WaitStage): AttributedWait[] {
    if (waited.end <= waited.start) return [];
    const suspects = this.listSuspects(record, waited, stage);
    const isStartUncertain = stage === 'scheduler' && record.isReadyUncertain === true;
    let waits: AttributedWait[] = [];
    for (let start = waited.start; start < waited.end;) {
      const own = findFullCap(suspects, 'own', start, waited.end);
      const { suspect, end } = own.suspect ? own : findFullCap(suspects, 'all', start, own.end);
      if (isStartUncertain && !suspect) {
        if (end - start > maxHandOverDelay) waits = [];
        start = end;
        continue;
      }
      const behindOthers = suspect && !own.suspect ? lengthBehindOthers(suspect, { start, end }, waited) : 0;
      let position = 0;
      while (position < waits.length && waits[position]?.cap !== suspect?.cap) position++;
      const earlier = waits[position];
      waits[position] = {
        record,
        cap: suspect?.cap,
        start: earlier?.start ?? start,
        end,
        length: (earlier?.length ?? 0) + end - start,
        behindOthers: (earlier?.behindOthers ?? 0) + behindOthers,
      };
      start = end;
    }
    return waits;
  }

  /** The caps of the stage that were full at some time of the wait. */
  private listSuspects(record: TaskSlotRecord, waited: TimeInterval, stage: WaitStage): WaitSuspect[] {
    const suspects: WaitSuspect[] = [];
    for (const { holds, cost } of this.holdIndex.chargesOf(record.chargedNode)) {
      const { cap } = holds;
      const isExecutors = cap.waitsAs === 'queued';
      if (stage === 'executor' ? !isExecutors : isExecutors && !record.isQueuedUncertain) continue;
      const room = this.sizeAt(cap, record.queued) - cost;
      const all = cap.per === 'all' ? holds.useByAll() : undefined;
      const full = (all ?? holds.useByScopeOf(record)).nextIntervalAbove(room, waited.start);
      if (full && full.start < waited.end) suspects.push({ cap, room, own: holds.useByScopeOf(record), all });
    }
    return suspects;
  }

  private get holdIndex(): SlotHoldIndex {
    return (this.builtIndex ??= new SlotHoldIndex(
      this.records,
      this.caps.filter(({ size }) => size < Infinity),
    ));
  }
}

function clip(start: number, end: number, within: TimeInterval): TimeInterval {
  return { start: Math.max(start, within.start), end: Math.min(end, within.end) };
}

/**
 * Of the caps that are full at the start of the interval, the one that stays full longest, and until when. If none is
 * full, `end` is when the first one fills.
 */
function findFullCap(
  suspects: readonly WaitSuspect[],
  users: 'own' | 'all',
  start: number,
  end: number,
): { suspect: WaitSuspect | undefined; end: number } {
  let found: WaitSuspect | undefined;
  let foundEnd = end;
  for (const suspect of suspects) {
    const full = (users === 'own' ? suspect.own : suspect.all)?.nextIntervalAbove(suspect.room, start);
    if (!full) continue;
    const fullUntil = Math.min(full.end, end);
    if (full.start <= start && (!found || fullUntil > foundEnd)) {
      found = suspect;
      foundEnd = fullUntil;
    } else if (!found && full.start < foundEnd) foundEnd = full.start;
  }
  return { suspect: found, end: foundEnd };
}

/**
 * If all that the DAG itself ran during the wait would have fitted beside the task, others caused the whole wait.
 * Otherwise the task would also have waited with its DAG alone, and others caused only their share of the slots.
 */
function lengthBehindOthers({ room, own, all = own }: WaitSuspect, full: TimeInterval, waited: TimeInterval): number {
  const length = full.end - full.start;
  const ownSlotTime = own.slotTimeWithin(full);
  if (ownSlotTime === 0 || own.slotsTakenWithin(waited) <= room) return length;
  return Math.round(length * (1 - ownSlotTime / all.slotTimeWithin(full)));
}

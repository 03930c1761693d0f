import Heap from 'tinyqueue';
import { countValuesAtMost } from '../base/ascending';
import type { DagRunRules } from '../limits';
import type { AssetNode } from '../model/dag-graph';
import { isAssetConditionMet, type AssetCondition } from '../model/links';
import type { RunDateContext } from '../model/run-date';
import type { DagRunKind, DagRunRecord } from './history';
import type { DagRunRequest, DagSimulationInput, SimulatedBackfill, SimulatedTrigger } from './inputs';

/** A DAG run that has been created, and may not have started. */
export interface CreatedDagRun {
  readonly record: DagRunRecord;
  readonly dates: RunDateContext;
  /** The logical date by which a sensor finds the run. Absent when it is a reading of the clock, which none can guess. */
  readonly findableDate?: number;
  /** From 1, the order in which runs of any DAG were triggered, and otherwise 0. */
  readonly triggerOrder: number;
  /** Bit `n` is set when a run of DAG `n` led to this one, through any chain of triggers and assets. */
  readonly causes: bigint;
  readonly onEnd?: (hasSucceeded: boolean) => void;
}

export interface DagRunQueueHost {
  readonly rules: DagRunRules;
  readonly isStillScheduling: (request: DagRunRequest) => boolean;
  /** Asks for `takeStartableRun` to be called again at that time. */
  readonly wakeAt: (time: number) => void;
  readonly onCreated: (record: DagRunRecord) => void;
  readonly onLoop: () => void;
}

/** Creates one DAG's runs from its schedule, its assets, triggers and a backfill, and says when each may start. */
export class DagRunQueue {
  /** A set with only this DAG, in the form of `CreatedDagRun.causes`. */
  readonly causeBit: bigint;
  private running = 0;
  private runningBackfill = 0;
  private readonly queued = new Heap<{ run: CreatedDagRun; rank: number }>(
    [],
    (a, b) => a.rank - b.rank || a.run.triggerOrder - b.run.triggerOrder,
  );
  private readonly bypassing: CreatedDagRun[] = [];
  /** Airflow keeps one flag for each asset, so updates that arrive before a run is created fold into that run. */
  private readonly updates = new Map<AssetNode, { at: number; causes: bigint }>();
  /** Ascending. A set would allocate each of them. */
  private readonly usedDates: number[] = [];
  private lastScheduled: DagRunRequest | undefined;
  /** The run that `nextRun` has returned but that has not started. */
  private coming: DagRunRequest | undefined;
  private alarmAt: number | undefined;
  private lastEndedKind: DagRunKind | undefined;
  private backfilled = 0;
  private leftInBackfillBatch = 0;

  constructor(
    private readonly member: number,
    private readonly maxActiveRuns: number,
    private readonly input: DagSimulationInput,
    private readonly host: DagRunQueueHost,
  ) {
    this.causeBit = 1n << BigInt(member);
    if (input.backfill) host.wakeAt(input.backfill.startsAt);
  }

  get isPartlyUpdated(): boolean {
    return this.updates.size > 0;
  }

  get hasBackfillRunsLeft(): boolean {
    return this.backfilled < (this.input.backfill?.runs.length ?? 0);
  }

  /** Call at the end. A backfill's run that never got room is recorded too, as one that never starts. */
  recordWaitingBackfillRuns(): void {
    const { backfill } = this.input;
    while (backfill && this.createNextBackfillRun(backfill));
  }

  hasRunAt(logicalDate: number): boolean {
    const earlier = countValuesAtMost(this.usedDates, logicalDate);
    return earlier > 0 && this.usedDates[earlier - 1] === logicalDate;
  }

  recordAssetUpdate(asset: AssetNode, now: number, causes: bigint): void {
    const earlier = this.updates.get(asset);
    this.updates.set(asset, { at: earlier?.at ?? now, causes: (earlier?.causes ?? 0n) | causes });
  }

  /** `logicalDate` is as `SimulatedTrigger.logicalDate` returns it. */
  trigger(
    { bypassesRunLimit }: Pick<SimulatedTrigger, 'bypassesRunLimit'>,
    logicalDate: number | null | undefined,
    now: number,
    origin: Pick<CreatedDagRun, 'triggerOrder' | 'causes' | 'onEnd'>,
  ): void {
    const dated = logicalDate === null ? undefined : (logicalDate ?? clockReading(now));
    const runAt = Math.max(now, logicalDate ?? now);
    const run = {
      ...this.create('triggered', runAt, pointInTimeDates(dated, now), logicalDate ?? undefined),
      ...origin,
    };
    if (bypassesRunLimit) this.bypassing.push(run);
    else this.enqueue(run);
    this.host.wakeAt(runAt);
  }

  /** The next run that may start now. It counts as running until `recordEnd`. */
  takeStartableRun(now: number): CreatedDagRun | undefined {
    const run = this.bypassing.shift() ?? this.takeWithinRunLimit(now) ?? this.takeBackfillRun(now);
    if (run) this.countRunning(run, 1);
    return run;
  }

  recordEnd(run: CreatedDagRun): void {
    this.countRunning(run, -1);
    this.lastEndedKind = run.record.kind;
  }

  private countRunning({ record }: CreatedDagRun, change: number): void {
    if (record.kind === 'backfill') this.runningBackfill += change;
    else this.running += change;
  }

  private enqueue(run: CreatedDagRun): void {
    const { runAt, logicalDate = runAt } = run.record;
    this.queued.push({ run, rank: this.host.rules.startsRunsByLogicalDate ? logicalDate : runAt });
  }

  /** A queued run exists already, so it goes first. The scheduler creates asset runs before scheduled ones. */
  private takeWithinRunLimit(now: number): CreatedDagRun | undefined {
    const sharedWithBackfill = this.input.backfill?.activeRuns === undefined ? this.runningBackfill : 0;
    if (this.running + sharedWithBackfill >= this.maxActiveRuns) {
      // Without catch-up, the timetable may skip this run by the time that there is room.
      if (this.coming && this.coming.runAt <= now) this.coming = undefined;
      return undefined;
    }
    // The DAG had room until now, so the run is created even if other runs fill the DAG at this very instant.
    const first = this.coming?.runAt === now ? this.takeAssetRunAndQueueScheduled(now) : undefined;
    const existing = first ?? this.takeQueuedRun(now);
    if (existing) return existing;
    const isScheduleResumed = this.host.rules.resumesScheduleAfterAssetRun || this.lastEndedKind === 'scheduled';
    const assetRun = isScheduleResumed ? this.takeAssetRunAndQueueScheduled(now) : this.takeAssetRun(now);
    const next = assetRun ?? this.takeQueuedRun(now);
    return (
      next ?? (this.hasBackfillJobRunJustEnded() ? this.takeBackfillRun(now) : undefined) ?? this.takeScheduledRun(now)
    );
  }

  /** Airflow 2's backfill starts its next batch at once, while a held schedule waits for the next parse of its file. */
  private hasBackfillJobRunJustEnded(): boolean {
    return this.input.backfill?.activeRuns === undefined && this.lastEndedKind === 'backfill';
  }

  private takeQueuedRun(now: number): CreatedDagRun | undefined {
    return (this.queued.peek()?.run.record.runAt ?? Infinity) <= now ? this.queued.pop()?.run : undefined;
  }

  /** The scheduler does not notice that an asset run has filled the DAG, and creates a scheduled run that is due too. */
  private takeAssetRunAndQueueScheduled(now: number): CreatedDagRun | undefined {
    const assetRun = this.takeAssetRun(now);
    const scheduled = this.takeScheduledRun(now);
    if (scheduled) this.enqueue(scheduled);
    return assetRun;
  }

  private takeAssetRun(now: number): CreatedDagRun | undefined {
    const { condition } = this.input;
    return condition && this.updates.size > 0 ? this.takeRunForUpdates(condition, now) : undefined;
  }

  private takeRunForUpdates(condition: AssetCondition<AssetNode>, now: number): CreatedDagRun | undefined {
    if (this.countActiveRuns(now) >= this.maxActiveRuns) return undefined;
    const isOwnUpdate = (asset: AssetNode): boolean => ((this.updates.get(asset)?.causes ?? 0n) & this.causeBit) !== 0n;
    if (isAssetConditionMet(condition, isOwnUpdate)) {
      for (const asset of [...this.updates.keys()].filter(isOwnUpdate)) this.updates.delete(asset);
      this.host.onLoop();
    }
    if (!isAssetConditionMet(condition, (asset) => this.updates.has(asset))) return undefined;
    const updates = [...this.updates.values()];
    this.updates.clear();
    const latest = updates.reduce((time, { at }) => Math.max(time, at), -Infinity);
    const dated = this.host.rules.datesAssetRuns ? clockReading(latest) : undefined;
    const causes = updates.reduce((all, update) => all | update.causes, 0n);
    return { ...this.create('asset', Math.min(latest, now), pointInTimeDates(dated, latest)), causes };
  }

  /** Running and queued runs of every kind. A backfill with a limit of its own queues all its runs at once. */
  private countActiveRuns(now: number): number {
    const { backfill } = this.input;
    const isQueued = backfill?.activeRuns !== undefined && now >= backfill.startsAt;
    const queuedBackfill = isQueued ? backfill.runs.length - this.backfilled : 0;
    return this.running + this.runningBackfill + this.queued.length + queuedBackfill;
  }

  private takeScheduledRun(now: number): CreatedDagRun | undefined {
    for (;;) {
      const request = (this.coming ??= this.input.nextRun(this.lastScheduled, now));
      if (!request || !this.host.isStillScheduling(request)) return undefined;
      if (request.runAt > now) {
        if (this.alarmAt !== request.runAt) this.host.wakeAt((this.alarmAt = request.runAt));
        return undefined;
      }
      this.lastScheduled = request;
      this.coming = undefined;
      if (!this.hasRunAt(request.logicalDate))
        return this.create('scheduled', request.runAt, dataIntervalDates(request), request.logicalDate);
    }
  }

  private takeBackfillRun(now: number): CreatedDagRun | undefined {
    const { backfill } = this.input;
    if (!backfill || now < backfill.startsAt || !this.hasRoomForBackfillRun(backfill)) return undefined;
    return this.createNextBackfillRun(backfill);
  }

  private createNextBackfillRun(backfill: SimulatedBackfill): CreatedDagRun | undefined {
    for (let request; (request = backfill.runs[this.backfilled]);) {
      this.backfilled++;
      if (this.hasRunAt(request.logicalDate)) continue;
      this.leftInBackfillBatch--;
      return this.create('backfill', backfill.startsAt, dataIntervalDates(request), request.logicalDate);
    }
    return undefined;
  }

  private hasRoomForBackfillRun({ activeRuns }: SimulatedBackfill): boolean {
    if (activeRuns !== undefined) return this.runningBackfill < activeRuns;
    if (this.runningBackfill === 0) this.leftInBackfillBatch = this.maxActiveRuns - this.running;
    return this.leftInBackfillBatch > 0;
  }

  private create(kind: DagRunKind, runAt: number, dates: RunDateContext, findableDate?: number): CreatedDagRun {
    const isDated = dates.dataIntervalStart !== undefined;
    const logicalDate = isDated ? dates.logicalDate : undefined;
    const record = {
      member: this.member,
      kind,
      runAt,
      logicalDate,
      number: undefined,
      start: undefined,
      end: undefined,
    };
    if (findableDate !== undefined)
      this.usedDates.splice(countValuesAtMost(this.usedDates, findableDate), 0, findableDate);
    this.host.onCreated(record);
    return { record, dates, findableDate, triggerOrder: 0, causes: 0n };
  }
}

/** A real clock is read to the microsecond, so a date that is taken from it never equals a tick of a schedule. */
function clockReading(now: number): number {
  return now + 1;
}

function dataIntervalDates({ logicalDate, runAt }: DagRunRequest): RunDateContext {
  return { logicalDate, dataIntervalStart: logicalDate, dataIntervalEnd: runAt };
}

/** In a run with no logical date, a sensor uses the time at which the run was due. */
function pointInTimeDates(logicalDate: number | undefined, runAt: number): RunDateContext {
  return logicalDate === undefined
    ? { logicalDate: clockReading(runAt) }
    : dataIntervalDates({ logicalDate, runAt: logicalDate });
}

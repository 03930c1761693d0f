import { getOrInsert } from '../base/collections';
import { CapUsage, type Cap, type NodeId } from '../limits';
import { ConcurrencyCounter } from './concurrency';
import { SlotUsageTimeline } from './usage-timeline';
import type { TaskSlotRecord } from './wait-attribution';

/** An array will do. */
export interface TaskSlotRecords {
  readonly length: number;
  at(index: number): TaskSlotRecord | undefined;
}

/** The scheduler's limits are held from when a task is queued, and the executor's from when it starts. */
export function holdStart({ waitsAs }: Cap, { queued, start }: TaskSlotRecord): number {
  return waitsAs === 'queued' ? start : queued;
}

/** A cap that a task uses, and what it takes of it. */
export interface HeldCharge {
  readonly holds: CapHolds;
  readonly cost: number;
}

/** The records that held each cap. */
export class SlotHoldIndex {
  readonly holdsByCap = new Map<Cap, CapHolds>();
  private readonly usage: CapUsage;
  private readonly chargesByNode = new Map<NodeId, readonly HeldCharge[]>();

  constructor(
    private readonly records: TaskSlotRecords,
    caps: readonly Cap[],
  ) {
    this.usage = new CapUsage(caps);
    for (let index = 0; index < records.length; index++) {
      const record = records.at(index) as TaskSlotRecord;
      for (const { holds } of this.chargesOf(record.chargedNode))
        if (record.end > holdStart(holds.cap, record)) holds.indexes.push(index);
    }
  }

  chargesOf(node: NodeId): readonly HeldCharge[] {
    return this.chargesByNode.get(node) ?? this.findCharges(node);
  }

  private findCharges(node: NodeId): readonly HeldCharge[] {
    const charges = this.usage.capsUsedBy(node).map(({ cap, cost }) => ({
      holds: getOrInsert(this.holdsByCap, cap, () => new CapHolds(cap, this.records)),
      cost,
    }));
    this.chargesByNode.set(node, charges);
    return charges;
  }
}

type HoldVisitor = (record: TaskSlotRecord, start: number, weight: number, index: number) => void;

/** The use of one cap over time, worked out as it is needed. A scope is a DAG, or a run for a cap on each run. */
export class CapHolds {
  /** Those of the records that held the cap. */
  readonly indexes: number[] = [];
  private inAll: SlotUsageTimeline | undefined;
  private countersByScope: Map<number, ConcurrencyCounter> | undefined;
  private readonly timelinesByScope = new Map<number, SlotUsageTimeline>();

  constructor(
    readonly cap: Cap,
    private readonly records: TaskSlotRecords,
  ) {}

  forEach(visit: HoldVisitor): void {
    for (const index of this.indexes) {
      const record = this.records.at(index) as TaskSlotRecord;
      visit(record, holdStart(this.cap, record), this.cap.costs.get(record.chargedNode) as number, index);
    }
  }

  useByAll(): SlotUsageTimeline {
    return (this.inAll ??= this.countAll());
  }

  useByScopeOf(record: TaskSlotRecord): SlotUsageTimeline {
    const scope = this.scopeOf(record);
    let timeline = this.timelinesByScope.get(scope);
    if (!timeline) {
      const counter = (this.countersByScope ??= this.countEachScope()).get(scope);
      this.timelinesByScope.set(scope, (timeline = new SlotUsageTimeline(counter ?? new ConcurrencyCounter())));
    }
    return timeline;
  }

  private scopeOf({ run, member }: TaskSlotRecord): number {
    return this.cap.per === 'run' ? run : member;
  }

  private countAll(): SlotUsageTimeline {
    const counter = new ConcurrencyCounter();
    this.forEach(({ end }, start, weight) => counter.add(start, end, weight));
    return new SlotUsageTimeline(counter);
  }

  private countEachScope(): Map<number, ConcurrencyCounter> {
    const counters = new Map<number, ConcurrencyCounter>();
    const createCounter = (): ConcurrencyCounter => new ConcurrencyCounter();
    this.forEach((record, start, weight) =>
      getOrInsert(counters, this.scopeOf(record), createCounter).add(start, record.end, weight),
    );
    return counters;
  }
}

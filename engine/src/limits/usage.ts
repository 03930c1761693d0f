import { getOrInsert } from '../base/collections';
import type { Cap, NodeId } from './problem';

export interface TaskInstanceRef {
  readonly node: NodeId;
  readonly run: number;
}

/** What one instance of a task takes of a cap. */
export interface CapCharge {
  readonly cap: Cap;
  readonly cost: number;
  readonly meter: CapMeter;
}

/** How much of one cap is in use. */
class CapMeter {
  /** The most that was ever in use, in any one run for a cap on each run. */
  peak = 0;
  private inAll = 0;
  private readonly byRun: number[] | undefined;
  private readonly size: number;

  constructor({ per, size }: Cap) {
    this.byRun = per === 'run' ? [] : undefined;
    this.size = size;
  }

  inUse(run: number): number {
    return this.byRun ? (this.byRun[run] ?? 0) : this.inAll;
  }

  hasRoomFor(cost: number, run: number): boolean {
    return this.inUse(run) + cost <= this.size;
  }

  add(amount: number, run: number): void {
    const inUse = this.inUse(run) + amount;
    if (this.byRun) this.byRun[run] = inUse;
    else this.inAll = inUse;
    if (inUse > this.peak) this.peak = inUse;
  }
}

const noCharges: readonly CapCharge[] = [];

/** How much of each cap the running instances hold. */
export class CapUsage {
  private readonly chargesByNode = new Map<NodeId, CapCharge[]>();
  private readonly meters = new Map<Cap, CapMeter>();

  constructor(caps: readonly Cap[]) {
    for (const cap of caps) {
      const meter = getOrInsert(this.meters, cap, () => new CapMeter(cap));
      let charge: CapCharge | undefined;
      cap.costs.forEach((cost, node) => {
        if (charge?.cost !== cost) charge = { cap, cost, meter };
        const charges = this.chargesByNode.get(node);
        if (charges) charges.push(charge);
        else this.chargesByNode.set(node, [charge]);
      });
    }
  }

  /** The first cap that has no room for the instance, in the order in which the scheduler checks them. */
  findBlockingCap({ node, run }: TaskInstanceRef): Cap | undefined {
    return findCapWithoutRoom(this.capsUsedBy(node), run);
  }

  amountInUse(cap: Cap, run = 0): number {
    return this.meters.get(cap)?.inUse(run) ?? 0;
  }

  /** Undefined for a cap that is not tracked here. */
  peakUse(cap: Cap): number | undefined {
    return this.meters.get(cap)?.peak;
  }

  /** The caps that a task uses, with what it takes of each. */
  capsUsedBy(node: NodeId): readonly CapCharge[] {
    return this.chargesByNode.get(node) ?? noCharges;
  }

  /** Adds running instances to the usage. A negative number releases what they held. */
  add({ node, run }: TaskInstanceRef, instances: number): void {
    addCharges(this.capsUsedBy(node), run, instances);
  }
}

export function addCharges(charges: readonly CapCharge[], run: number, instances: number): void {
  for (const { cost, meter } of charges) meter.add(cost * instances, run);
}

export function findCapWithoutRoom(charges: readonly CapCharge[], run: number): Cap | undefined {
  for (const { cap, cost, meter } of charges) if (!meter.hasRoomFor(cost, run)) return cap;
  return undefined;
}

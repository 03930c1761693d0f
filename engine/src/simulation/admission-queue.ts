import Heap from 'tinyqueue';
import type { StepBudget } from '../base/budget';
import { getOrInsert } from '../base/collections';
import {
  addCharges,
  CapUsage,
  findCapWithoutRoom,
  type CapCharge,
  type BlockedTaskBacklog,
  type QueryWindowCheck,
  type Cap,
  type TaskInstanceRef,
  type NodeId,
} from '../limits';
import type { LimitName } from '../model/capacity';
import { CountablePriorityQueue } from './priority-queue';

export interface QueuedTask extends TaskInstanceRef {
  /** The task's DAG. */
  readonly member: number;
}

/** One DAG's queued tasks with the same costs in the same caps, so a cap that blocks the first blocks them all. */
interface AdmissionBucket<T> {
  readonly kind: TaskKind<T>;
  readonly waiting: CountablePriorityQueue<T>;
  /** The bucket's place in its lane. Absent while it is set aside because its DAG's own limit is full. */
  turn: AdmissionTurn<T> | undefined;
}

/** A heap cannot reorder an item, so a bucket gets a new turn when its first task changes, and the old one is stale. */
interface AdmissionTurn<T> {
  readonly bucket: AdmissionBucket<T>;
  readonly task: T;
}

/** The buckets, of any DAG, with the same costs in the shared caps. One check passes over all of them. */
interface AdmissionLane<T> {
  readonly charges: readonly CapCharge[];
  readonly turns: Heap<AdmissionTurn<T>>;
}

/** The tasks of one DAG with the same costs in the same caps. */
interface TaskKind<T> {
  readonly dag: DagBacklog<T>;
  readonly charges: readonly CapCharge[];
  readonly lane: AdmissionLane<T>;
  /** If a cap is on each run, every run has a bucket for as long as it has tasks queued. Otherwise all share that of 0. */
  readonly isPerRun: boolean;
  readonly bucketsByRun: Map<number, AdmissionBucket<T>>;
}

interface DagBacklog<T> {
  readonly kinds: Map<string, TaskKind<T>>;
  /** The buckets that have tasks. */
  readonly occupied: AdmissionBucket<T>[];
  readonly setAside: AdmissionBucket<T>[];
}

/**
 * Admits queued tasks in order while the caps have room, passing over those that do not fit. The cost of a pass does
 * not grow with the number of DAGs that wait.
 */
export class AdmissionQueue<T extends QueuedTask> {
  /** Whether a task that fitted ever had to wait because it was outside the scheduler's query window. */
  hasOverlooked = false;
  /** Whether a task was ever left waiting. */
  hasHeldBack = false;
  readonly usage: CapUsage;
  private waitingTasks = 0;
  private readonly backlogs = new Map<number, DagBacklog<T>>();
  private readonly lanes = new Map<string, AdmissionLane<T>>();
  private readonly occupiedLanes: AdmissionLane<T>[] = [];
  private readonly kindsByNode = new Map<NodeId, TaskKind<T>>();
  private readonly compareTurns = (a: AdmissionTurn<T>, b: AdmissionTurn<T>): number => this.order(a.task, b.task);
  /** During a pass, the first turn of each lane that has room. */
  private readonly fronts = new Heap<AdmissionTurn<T>>([], this.compareTurns);
  private readonly capNumbers: ReadonlyMap<Cap, number>;

  constructor(
    caps: readonly Cap[],
    private readonly order: (a: T, b: T) => number,
    private readonly budget: StepBudget,
    private readonly blindSpot?: QueryWindowCheck,
  ) {
    this.usage = new CapUsage(caps);
    this.capNumbers = new Map(caps.map((cap, number) => [cap, number]));
  }

  enqueue(task: T): void {
    const kind = this.kindsByNode.get(task.node) ?? this.classify(task);
    const run = kind.isPerRun ? task.run : 0;
    let bucket = kind.bucketsByRun.get(run);
    if (!bucket) {
      bucket = { kind, waiting: new CountablePriorityQueue(this.order), turn: undefined };
      kind.bucketsByRun.set(run, bucket);
    }
    if (bucket.waiting.length === 0) kind.dag.occupied.push(bucket);
    bucket.waiting.push(task);
    this.waitingTasks++;
    if (bucket.waiting.length === 1 || (bucket.turn && bucket.waiting.peek() === task)) this.giveTurn(bucket);
  }

  /** Returns the tasks that are admitted now. They hold their slots until `release`. */
  admit(): T[] {
    const admitted: T[] = [];
    for (;;) {
      const before = admitted.length;
      const hidden = this.admissionPass(admitted);
      for (const bucket of hidden) this.giveTurn(bucket);
      // Admitting tasks may have moved a hidden bucket into the scheduler's query window.
      if (hidden.length > 0 && admitted.length > before) continue;
      this.hasOverlooked ||= hidden.length > 0;
      this.waitingTasks -= admitted.length;
      this.hasHeldBack ||= this.waitingTasks > 0;
      return admitted;
    }
  }

  /** Takes slots without waiting for them, as a task does when it defers. */
  occupy(task: QueuedTask): void {
    this.usage.add(task, 1);
  }

  release(task: QueuedTask): void {
    const kind = this.kindsByNode.get(task.node);
    addCharges(kind?.charges ?? this.usage.capsUsedBy(task.node), task.run, -1);
    const setAside = (kind?.dag ?? this.backlogs.get(task.member))?.setAside;
    if (setAside?.length) for (const bucket of setAside.splice(0)) this.giveTurn(bucket);
  }

  /** The first task of each remaining bucket and its blocking limit. `isTooBig`: it would not fit even alone. */
  *stuckTasks(): Generator<{ task: T; limit: LimitName; isTooBig: boolean }> {
    for (const bucket of this.listBuckets()) {
      const task = firstTaskInBucket(bucket);
      const tooSmall = this.usage.capsUsedBy(task.node).find(({ cap, cost }) => cost > cap.size)?.cap;
      const cap = tooSmall ?? this.usage.findBlockingCap(task);
      if (cap) yield { task, limit: cap.limit, isTooBig: tooSmall !== undefined };
    }
  }

  /** Returns the buckets whose first task fits but is outside the scheduler's query window. */
  private admissionPass(admitted: T[]): AdmissionBucket<T>[] {
    this.budget.tick(1 + this.occupiedLanes.length);
    const hidden: AdmissionBucket<T>[] = [];
    for (const lane of this.occupiedLanes) this.offerFront(lane);
    for (let front = this.fronts.pop(); front; front = this.fronts.pop()) {
      const { bucket, task } = front;
      const { lane, dag, charges } = bucket.kind;
      if (!hasRoom(lane)) continue;
      this.budget.tick();
      lane.turns.pop();
      if (lane.turns.length === 0) removeItem(this.occupiedLanes, lane);
      if (bucket.turn === front) {
        bucket.turn = undefined;
        if (findCapWithoutRoom(charges, task.run)) dag.setAside.push(bucket);
        else if (this.blindSpot && this.isHidden(task, hidden, this.blindSpot)) hidden.push(bucket);
        else admitted.push(this.admitFirst(bucket));
      }
      this.offerFront(lane);
    }
    return hidden;
  }

  private offerFront(lane: AdmissionLane<T>): void {
    const front = lane.turns.peek();
    if (front && hasRoom(lane)) this.fronts.push(front);
  }

  private giveTurn(bucket: AdmissionBucket<T>): void {
    const { lane } = bucket.kind;
    if (lane.turns.length === 0) this.occupiedLanes.push(lane);
    bucket.turn = { bucket, task: firstTaskInBucket(bucket) };
    lane.turns.push(bucket.turn);
  }

  private admitFirst(bucket: AdmissionBucket<T>): T {
    const { kind, waiting } = bucket;
    const task = firstTaskInBucket(bucket);
    waiting.pop();
    addCharges(kind.charges, task.run, 1);
    if (waiting.length > 0) this.giveTurn(bucket);
    else {
      removeItem(kind.dag.occupied, bucket);
      if (kind.isPerRun) kind.bucketsByRun.delete(task.run);
    }
    return task;
  }

  private isHidden(task: T, hidden: readonly AdmissionBucket<T>[], blindSpot: QueryWindowCheck): boolean {
    const isAhead = (other: T): boolean => this.order(other, task) < 0;
    const toBacklogs = (buckets: readonly AdmissionBucket<T>[]): BlockedTaskBacklog[] => {
      this.budget.tick(buckets.length);
      return buckets
        .filter((bucket) => hidden.includes(bucket) || this.usage.findBlockingCap(firstTaskInBucket(bucket)))
        .map((bucket) => ({
          first: firstTaskInBucket(bucket),
          length: bucket.waiting.length,
          countAhead: (enough) => bucket.waiting.countLeading(isAhead, enough),
        }));
    };
    const backlogs = {
      ofSameDag: () => toBacklogs(this.backlogs.get(task.member)?.occupied ?? []),
      ofAllDags: () => toBacklogs(this.listBuckets()),
    };
    return blindSpot(task, backlogs, this.usage);
  }

  private listBuckets(): AdmissionBucket<T>[] {
    return [...this.backlogs.values()].flatMap(({ occupied }) => occupied);
  }

  private classify({ node, member }: T): TaskKind<T> {
    const all = this.usage.capsUsedBy(node);
    const dag = getOrInsert(this.backlogs, member, () => ({ kinds: new Map(), occupied: [], setAside: [] }));
    const kind = getOrInsert(dag.kinds, this.formatCharges(all), (): TaskKind<T> => {
      const charges = all.filter(({ cap }) => cap.per === 'all');
      const lane = getOrInsert(this.lanes, this.formatCharges(charges), () => ({
        charges,
        turns: new Heap<AdmissionTurn<T>>([], this.compareTurns),
      }));
      return { dag, charges: all, lane, isPerRun: all.some(({ cap }) => cap.per === 'run'), bucketsByRun: new Map() };
    });
    this.kindsByNode.set(node, kind);
    return kind;
  }

  private formatCharges(charges: readonly CapCharge[]): string {
    return charges.map(({ cap, cost }) => `${String(this.capNumbers.get(cap))}x${cost}`).join();
  }
}

function hasRoom<T>({ charges }: AdmissionLane<T>): boolean {
  return !findCapWithoutRoom(charges, 0);
}

/** Keeps the order of the rest. */
function removeItem<Item>(items: Item[], item: Item): void {
  for (let index = items.indexOf(item) + 1; index < items.length; index++) items[index - 1] = items[index] as Item;
  items.pop();
}

function firstTaskInBucket<T>({ waiting }: AdmissionBucket<T>): T {
  const head = waiting.peek();
  if (!head) throw new Error('An empty bucket has no turn.');
  return head;
}

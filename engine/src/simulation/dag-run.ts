import type { Member, NodeId } from '../limits';
import type { Cell, Circuit, Outcome } from './circuit';

/** Hears that a cell may start. It has been ready since `since`, but for the run before. */
export type OnReady = (run: DagRun, cell: Cell, since: number) => void;

export interface RunRequest {
  readonly runAt: number;
  readonly logicalDate: number;
}

/** One run's way through its graph: which tasks are ready, skipped or done. It knows nothing of slots. */
export class DagRun {
  /** Set once the next run has begun. */
  private later: DagRun | undefined;
  private readonly inputsLeft: Int32Array;
  private readonly unfinished: number[];
  private unfinishedInAll = 0;
  private readonly decided = new Set<Cell>();
  /** Cells that wait for a task of the run before, by that task. */
  private readonly parked = new Map<NodeId, { cell: Cell; since: number }[]>();
  private readonly toSkip: Cell[] = [];
  private readonly toStart: { cell: Cell; since: number }[] = [];

  constructor(
    readonly member: Member,
    private readonly circuit: Circuit,
    /** From 0 within its DAG. */
    readonly number: number,
    readonly request: RunRequest,
    readonly startedAt: number,
    private earlier: DagRun | undefined,
    private readonly onReady: OnReady,
  ) {
    if (earlier) earlier.later = this;
    this.inputsLeft = Int32Array.from(circuit.gates, ({ inputs }) => inputs);
    this.unfinished = member.nodes.map(() => 0);
    for (const cell of circuit.cells) {
      this.unfinished[cell.node] = (this.unfinished[cell.node] ?? 0) + cell.copies;
      this.unfinishedInAll += cell.copies;
      if (cell.isRoot) this.toStart.push({ cell, since: startedAt });
    }
  }

  get isDone(): boolean {
    return this.unfinishedInAll === 0;
  }

  succeed(cell: Cell, now: number): void {
    this.finish(cell, 'success', 1, now);
  }

  /** Follows up all that has finished. Returns the next run when that has something to follow up in turn. */
  settle(now: number): DagRun | undefined {
    for (;;) {
      // A branch's success both frees and skips the arm that is not taken, so skips go first.
      const skipped = this.toSkip.pop();
      const ready = skipped ? undefined : this.toStart.pop();
      if (skipped) this.conclude(skipped, 'skipped', now);
      else if (ready) this.offer(ready.cell, ready.since, now);
      else break;
    }
    if (this.isDone) this.earlier = undefined;
    return this.later?.toStart.length ? this.later : undefined;
  }

  private offer(cell: Cell, since: number, now: number): void {
    const task = this.member.nodes[cell.node];
    if (!task || this.decided.has(cell)) return;
    const awaited = task.previous.find((node) => this.earlier?.unfinished[node]);
    if (task.copies === 0) this.conclude(cell, 'skipped', now);
    else if (awaited !== undefined) {
      const others = this.parked.get(awaited);
      if (others) others.push({ cell, since });
      else this.parked.set(awaited, [{ cell, since }]);
    } else if (!task.takesSlot) this.conclude(cell, 'success', now);
    else {
      this.decided.add(cell);
      this.onReady(this, cell, since);
    }
  }

  private conclude(cell: Cell, outcome: Outcome, now: number): void {
    if (this.decided.has(cell)) return;
    this.decided.add(cell);
    this.finish(cell, outcome, cell.copies, now);
  }

  private finish(cell: Cell, outcome: Outcome, copies: number, now: number): void {
    for (const gate of cell.feeds[outcome]) this.count(gate, copies, now);
    this.unfinishedInAll -= copies;
    this.unfinished[cell.node] = (this.unfinished[cell.node] ?? 0) - copies;
    if (this.unfinished[cell.node] !== 0 || !this.later) return;
    for (const freed of this.later.parked.get(cell.node) ?? []) this.later.toStart.push(freed);
  }

  private count(index: number, inputs: number, now: number): void {
    const [gate, left] = [this.circuit.gates[index], this.inputsLeft[index] ?? 0];
    if (!gate || left <= 0) return;
    this.inputsLeft[index] = left - inputs;
    if (left > inputs) return;
    for (const next of gate.feeds) this.count(next, 1, now);
    if (gate.skips) this.toSkip.push(gate.skips);
    if (gate.starts) this.toStart.push({ cell: gate.starts, since: now });
  }
}

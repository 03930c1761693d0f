import { getOrInsert, sum, weakMemo } from '../base/collections';
import type { NodeId } from '../limits';
import type { CreatedDagRun } from './dag-run-queue';
import type { InstanceBatch, TriggerRuleNetwork, TaskEndState } from './trigger-network';

/** Called when instances may start. `since` is when they became ready, not counting `depends_on_past`. */
export type TasksReadyCallback = (run: SimulatedDagRun, cell: InstanceBatch, since: number) => void;

/** How every run of a DAG begins. A day may have tens of thousands of runs, which only copy it. */
const startOfRun = weakMemo(({ gates, cells }: TriggerRuleNetwork) => {
  const unfinished: number[] = [];
  for (const { node, copies } of cells) unfinished[node] = (unfinished[node] ?? 0) + copies;
  return {
    inputsLeft: gates.map(({ inputs }) => inputs),
    unfinished: Array.from(unfinished, (copies?: number) => copies ?? 0),
    isDecided: cells.map(() => false),
    unfinishedInAll: sum(cells.map(({ copies }) => copies)),
    roots: cells.filter(({ isRoot }) => isRoot),
  };
});

/** Tracks which tasks of one DAG run are ready, skipped or done. It knows nothing of slots. */
export class SimulatedDagRun {
  /** Set while both runs are under way. A link from a finished run would keep all later ones in memory. */
  private nextRun: SimulatedDagRun | undefined;
  private readonly inputsLeft: number[];
  private readonly unfinished: number[];
  private unfinishedInAll: number;
  /** For each cell, whether it has been started or skipped. */
  private readonly isDecided: boolean[];
  /** Instances blocked by `depends_on_past`, keyed by the task of the previous run that they wait for. */
  private waitingOnPreviousRun: Map<NodeId, InstanceBatch[]> | undefined;
  /** When each of those became ready. */
  private blockedSince: Map<InstanceBatch, number> | undefined;
  /** Keyed by the awaited task, or by `undefined` for the whole run. */
  private listeners: Map<NodeId | undefined, (() => void)[]> | undefined;
  /** Set once a task has failed. The tasks that are skipped from then on stand for those in `upstream_failed`. */
  private failedNodes: Set<NodeId> | undefined;
  private readonly toSkip: InstanceBatch[] = [];
  private readonly toStart: InstanceBatch[];

  constructor(
    private readonly circuit: TriggerRuleNetwork,
    /** The run's index among the runs of its DAG, from 0. */
    readonly number: number,
    readonly created: CreatedDagRun,
    readonly startedAt: number,
    private previousRun: SimulatedDagRun | undefined,
    private readonly onReady: TasksReadyCallback,
  ) {
    if (previousRun && !previousRun.isDone) previousRun.nextRun = this;
    const { inputsLeft, unfinished, isDecided, unfinishedInAll, roots } = startOfRun(circuit);
    this.inputsLeft = inputsLeft.slice();
    this.unfinished = unfinished.slice();
    this.isDecided = isDecided.slice();
    this.unfinishedInAll = unfinishedInAll;
    this.toStart = roots.slice();
  }

  get isDone(): boolean {
    return this.unfinishedInAll === 0;
  }

  /** A failure keeps the tasks downstream from running, much as a skip does. */
  endInstance(cell: InstanceBatch, hasSucceeded: boolean): void {
    if (!hasSucceeded) this.failedNodes ??= new Set();
    this.finish(cell, hasSucceeded ? 'success' : 'skipped', 1);
  }

  /** Without a `node`, whether any task has. */
  hasFailed(node?: NodeId): boolean {
    return node === undefined ? this.failedNodes !== undefined : this.failedNodes?.has(node) === true;
  }

  /** Calls `listener` once all instances of the task, or without a `node` of the whole run, have finished. */
  whenFinished(node: NodeId | undefined, listener: () => void): void {
    if (node === undefined ? this.isDone : !this.unfinished[node]) listener();
    else getOrInsert((this.listeners ??= new Map<NodeId | undefined, (() => void)[]>()), node, () => []).push(listener);
  }

  /** Starts or skips the tasks that finished tasks have unblocked. Returns the next run if that has such tasks too. */
  propagateStates(now: number): SimulatedDagRun | undefined {
    for (;;) {
      // When a branch task succeeds, the arm not taken becomes both ready and skipped, so skips go first.
      const skipped = this.toSkip.pop();
      const ready = skipped ? undefined : this.toStart.pop();
      if (skipped) this.finishWithoutRunning(skipped, 'skipped');
      else if (ready) this.tryStart(ready, now);
      else break;
    }
    const { nextRun } = this;
    if (this.isDone) this.previousRun = this.nextRun = undefined;
    return nextRun?.toStart.length ? nextRun : undefined;
  }

  private tryStart(cell: InstanceBatch, now: number): void {
    const { task } = cell;
    if (this.isDecided[cell.index]) return;
    const since = this.blockedSince?.get(cell) ?? now;
    const awaited = task.previous.length > 0 ? this.previousRun?.findUnfinished(task.previous) : undefined;
    if (task.copies === 0) this.finishWithoutRunning(cell, 'skipped');
    else if (awaited !== undefined) this.block(cell, awaited, since);
    else if (!task.takesSlot) this.finishWithoutRunning(cell, 'success');
    else {
      this.isDecided[cell.index] = true;
      this.onReady(this, cell, since);
    }
  }

  private findUnfinished(nodes: readonly NodeId[]): NodeId | undefined {
    return nodes.find((node) => this.unfinished[node]);
  }

  private block(cell: InstanceBatch, awaited: NodeId, since: number): void {
    (this.blockedSince ??= new Map()).set(cell, since);
    getOrInsert((this.waitingOnPreviousRun ??= new Map<NodeId, InstanceBatch[]>()), awaited, () => []).push(cell);
  }

  private finishWithoutRunning(cell: InstanceBatch, outcome: TaskEndState): void {
    if (this.isDecided[cell.index]) return;
    this.isDecided[cell.index] = true;
    this.finish(cell, outcome, cell.copies);
  }

  private finish(cell: InstanceBatch, outcome: TaskEndState, copies: number): void {
    if (outcome === 'skipped') this.failedNodes?.add(cell.node);
    for (const gate of outcome === 'success' ? cell.feeds.success : cell.feeds.skipped)
      this.countDownGate(gate, copies);
    this.unfinishedInAll -= copies;
    this.unfinished[cell.node] = (this.unfinished[cell.node] ?? 0) - copies;
    if (this.unfinished[cell.node] !== 0) return;
    if (this.listeners) {
      for (const listener of this.listeners.get(cell.node) ?? []) listener();
      if (this.isDone) for (const listener of this.listeners.get(undefined) ?? []) listener();
    }
    const freed = this.nextRun?.waitingOnPreviousRun?.get(cell.node);
    if (freed) for (const waiting of freed) this.nextRun?.toStart.push(waiting);
  }

  private countDownGate(index: number, inputs: number): void {
    const gate = this.circuit.gates[index];
    const left = this.inputsLeft[index] ?? 0;
    if (!gate || left <= 0) return;
    this.inputsLeft[index] = left - inputs;
    if (left > inputs) return;
    for (const next of gate.feeds) this.countDownGate(next, 1);
    if (gate.skips) this.toSkip.push(gate.skips);
    if (gate.starts) this.toStart.push(gate.starts);
  }
}

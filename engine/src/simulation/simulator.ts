import type { StepBudget } from '../base/budget';
import { factValue } from '../base/fact';
import type { MultiDagWorkload, DagWorkload } from '../limits';
import { AdmissionQueue, type QueuedTask } from './admission-queue';
import { DagLinkSimulator, type LinkedDag, type LinkedTaskInstance } from './dag-links';
import { SimulatedDagRun, type TasksReadyCallback } from './dag-run';
import { DagRunQueue, type CreatedDagRun } from './dag-run-queue';
import { EventQueue } from './event-queue';
import type { DagRunRecord, LinkIncident, SimulationHistory, TaskHistory } from './history';
import { overlapsPeriod, type DagSimulationInput, type ReportedPeriod } from './inputs';
import { LoggedTaskHistory } from './logged-task-history';
import { InstanceLog, PassLog, type StartedTaskInstance } from './task-log';
import { createTriggerRuleNetworkFinder, type InstanceBatch, type TriggerRuleNetwork } from './trigger-network';

interface DagSimulationState extends LinkedDag {
  readonly workload: DagWorkload;
  readonly network: TriggerRuleNetwork;
  readonly onReady: TasksReadyCallback;
  startedRuns: number;
  isWoken: boolean;
  /** The runs that `depends_on_past` looks back to, until they end. */
  readonly latest: Record<RunSeries, SimulatedDagRun | undefined>;
}

/** A backfill's dates are older, so its runs follow one another. */
type RunSeries = 'ordinary' | 'backfill';

interface ReadyTaskInstance extends QueuedTask, LinkedTaskInstance, StartedTaskInstance {
  readonly dag: DagSimulationState;
  readonly cell: InstanceBatch;
  readonly priority: number;
  /** The run's logical date. PostgreSQL sorts a run that has none after all others. */
  readonly sortDate: number;
  /** Orders the runs that read their logical date from the clock at one instant, as microseconds really would. */
  readonly sortClock: number;
  /** Its current pass through the scheduler, as an index into the log. */
  pass: number;
  /** Its own index in the log, once it has started. The runs that are due after the period are not logged. */
  logged: number | undefined;
  /** Set during the second pass of a task that gave up its slot. */
  onResumed: (() => void) | undefined;
  /** The instance's position in the executor's first-in, first-out queue. */
  queuePosition: number;
}

/** The budget steps charged per task instance. It is high because each record stays in memory until the end. */
export const stepsPerTaskInstance = 40;

/** A look at a simulation that goes on past `at`. Whoever has seen enough throws. */
export interface SimulationCheckpoint {
  readonly at: number;
  /** The waits of the tasks that have started are final. */
  readonly inspect: (soFar: TaskHistory) => void;
}

const allTime: ReportedPeriod = { start: -Infinity, end: Infinity, scheduleUntil: Infinity };

/**
 * Simulates the scheduler and the executor from `start` until every run that is due before the end of `period` has
 * finished, or nothing is left to do. May throw `OutOfSteps`.
 */
export function simulateScheduler(
  fleet: MultiDagWorkload,
  inputs: readonly DagSimulationInput[],
  start: number,
  budget: StepBudget,
  period = allTime,
  checkpoint?: SimulationCheckpoint,
): SimulationHistory {
  return new SchedulerSimulator(fleet, inputs, start, budget, period).run(checkpoint);
}

/** `_executable_task_instances_to_queued`. Airflow leaves ties to the database; here the order of the DAGs decides. */
function compareInSchedulerOrder(a: ReadyTaskInstance, b: ReadyTaskInstance): number {
  return (
    b.priority - a.priority ||
    a.sortDate - b.sortDate ||
    a.sortClock - b.sortClock ||
    a.mapIndex - b.mapIndex ||
    a.node - b.node ||
    a.run - b.run
  );
}

class SchedulerSimulator {
  private readonly dags: readonly DagSimulationState[];
  private readonly links: DagLinkSimulator;
  /** The scheduler admits a task to `queued`. The task holds those slots while it waits for the executor to run it. */
  private readonly scheduler: AdmissionQueue<ReadyTaskInstance>;
  /** Absent if the executor has no limit. */
  private readonly executor: AdmissionQueue<ReadyTaskInstance> | undefined;
  private readonly events = new EventQueue();
  /** What happens at this instant once the scheduler has handed out the slots that were free. */
  private readonly afterAdmission: (() => void)[] = [];
  /** What the scheduler follows up in its next loop, which is still at this instant. */
  private readonly nextLoop: (() => void)[] = [];
  /** The DAGs that may be able to start a run at this instant. */
  private readonly woken: DagSimulationState[] = [];
  private readonly passLog = new PassLog();
  private readonly instanceLog = new InstanceLog();
  private readonly networkOf: ReturnType<typeof createTriggerRuleNetworkFinder>;
  private readonly runs: DagRunRecord[] = [];
  private readonly incidents = new Map<string, LinkIncident>();
  private unfinishedRunsOfPeriod = 0;
  private nextQueuePosition = 0;

  constructor(
    private readonly fleet: MultiDagWorkload,
    private readonly inputs: readonly DagSimulationInput[],
    private now: number,
    private readonly budget: StepBudget,
    private readonly period: ReportedPeriod,
  ) {
    const caps = fleet.caps.filter(({ size }) => size < Infinity);
    const [early, late] = [
      caps.filter(({ waitsAs }) => waitsAs !== 'queued'),
      caps.filter(({ waitsAs }) => waitsAs === 'queued'),
    ];
    this.scheduler = new AdmissionQueue(early, compareInSchedulerOrder, budget, fleet.blindSpot);
    if (late.length > 0) this.executor = new AdmissionQueue(late, (a, b) => a.queuePosition - b.queuePosition, budget);
    this.networkOf = createTriggerRuleNetworkFinder(budget);
    this.dags = fleet.members.flatMap((workload, index) => {
      const input = inputs[index];
      return input ? [this.createDagState(workload, index, input)] : [];
    });
    this.links = new DagLinkSimulator(this.dags, {
      now: () => this.now,
      at: (at, happen) => this.events.add(at, happen),
      wake: (member) => this.wake(this.dags[member]),
      report: (incident, { dagRun }) => this.report(incident, dagRun.created.record.runAt),
    });
  }

  run(checkpoint: SimulationCheckpoint | undefined): SimulationHistory {
    for (const dag of this.dags) this.wake(dag);
    this.playInstant();
    const backfilled = this.dags.find(({ input }) => input.backfill)?.queue;
    // A backfill that waits for the DAG's own runs has no run yet, but is part of the period all the same.
    const hasWorkLeft = (): boolean => this.unfinishedRunsOfPeriod > 0 || backfilled?.hasBackfillRunsLeft === true;
    while (!this.events.isEmpty && (this.events.nextTime < this.period.end || hasWorkLeft())) {
      if (checkpoint && this.now <= checkpoint.at && this.events.nextTime > checkpoint.at)
        checkpoint.inspect(this.readTasks());
      this.now = this.events.nextTime;
      this.playInstant();
    }
    backfilled?.recordWaitingBackfillRuns();
    return this.buildHistory();
  }

  private createDagState(workload: DagWorkload, index: number, input: DagSimulationInput): DagSimulationState {
    const wake = (): void => this.wake(dag);
    const queue = new DagRunQueue(index, workload.activeRuns.size, input, {
      rules: this.fleet.runRules,
      isStillScheduling: ({ runAt, logicalDate }) =>
        runAt < this.period.scheduleUntil || this.links.isAwaited(index, logicalDate),
      wakeAt: (at) => this.events.add(at, wake),
      onCreated: (record) => {
        this.budget.tick(stepsPerTaskInstance);
        if (record.runAt >= this.period.end) return;
        this.runs.push(record);
        this.unfinishedRunsOfPeriod++;
      },
      onLoop: () => this.report({ kind: 'loop', member: index, target: index }, this.now),
    });
    const startFromOutside = (): void =>
      queue.trigger({ bypassesRunLimit: false }, undefined, this.now, { triggerOrder: 0, causes: 0n });
    for (const at of input.externalStarts ?? []) this.events.add(at, startFromOutside);
    const dag: DagSimulationState = {
      index,
      workload,
      input,
      queue,
      network: this.networkOf(workload.nodes),
      onReady: (run, cell, since) => this.enqueue(dag, run, cell, since),
      startedRuns: 0,
      isWoken: false,
      latest: { ordinary: undefined, backfill: undefined },
    };
    return dag;
  }

  private wake(dag: DagSimulationState | undefined): void {
    if (!dag || dag.isWoken) return;
    dag.isWoken = true;
    this.woken.push(dag);
  }

  private playInstant(): void {
    do {
      // The scheduler's next loop comes before a task that it has just started can do anything.
      for (const happen of (this.nextLoop.length > 0 ? this.nextLoop : this.afterAdmission).splice(0)) happen();
      // Tasks that end at this instant release their slots, and update their assets, before anything starts.
      this.events.playEventsAt(this.now);
      for (const dag of this.woken) {
        dag.isWoken = false;
        this.startRunsOfOneLoop(dag);
      }
      this.woken.length = 0;
      for (const task of this.scheduler.admit()) {
        task.queuePosition = this.nextQueuePosition++;
        this.passLog.at(task.pass).queued = this.now;
        if (this.executor) this.executor.enqueue(task);
        else this.startTask(task);
      }
      if (this.executor) for (const task of this.executor.admit()) this.startTask(task);
    } while (this.nextLoop.length + this.afterAdmission.length > 0);
  }

  /** A loop that creates an asset run creates no scheduled run of the same DAG. */
  private startRunsOfOneLoop(dag: DagSimulationState): void {
    for (let created; (created = dag.queue.takeStartableRun(this.now));) {
      this.startRun(dag, created);
      if (created.record.kind !== 'asset') continue;
      this.nextLoop.push(() => this.wake(dag));
      return;
    }
  }

  private startRun(dag: DagSimulationState, created: CreatedDagRun): void {
    const { record } = created;
    this.budget.tick(dag.network.gates.length);
    const series = seriesOfRun(record);
    const number = (record.number = dag.startedRuns++);
    record.start = this.now;
    const { network, onReady } = dag;
    const run = new SimulatedDagRun(network, number, created, this.now, dag.latest[series], onReady);
    dag.latest[series] = run;
    this.links.recordRunStart(dag.index, run);
    this.settle(dag, run);
  }

  private settle(dag: DagSimulationState, first: SimulatedDagRun): void {
    for (let run: SimulatedDagRun | undefined = first, next; run; run = next) {
      next = run.propagateStates(this.now);
      if (run.isDone && run.created.record.end === undefined) this.endRun(dag, run);
    }
  }

  private endRun(dag: DagSimulationState, run: SimulatedDagRun): void {
    const { created } = run;
    const { record, onEnd } = created;
    record.end = this.now;
    if (record.runAt < this.period.end) this.unfinishedRunsOfPeriod--;
    const series = seriesOfRun(record);
    if (dag.latest[series] === run) dag.latest[series] = undefined;
    // The scheduler hands out the run's slots in this loop, and starts the DAG's next run only in the next.
    this.nextLoop.push(() => {
      dag.queue.recordEnd(created);
      this.wake(dag);
    });
    onEnd?.(!run.hasFailed());
  }

  private enqueue(dag: DagSimulationState, dagRun: SimulatedDagRun, cell: InstanceBatch, since: number): void {
    const { firstNodeId, backfillNodeOffset = 0, priorities } = dag.workload;
    const { record, findableDate, triggerOrder } = dagRun.created;
    const { runAt, kind, logicalDate: sortDate = Number.MAX_SAFE_INTEGER } = record;
    const sortClock = record.logicalDate === undefined || findableDate !== undefined ? 0 : triggerOrder;
    this.budget.tick(stepsPerTaskInstance * cell.copies);
    const waitForRunLimit = since === dagRun.startedAt ? since - runAt : 0;
    const node = firstNodeId + cell.node + (kind === 'backfill' ? backfillNodeOffset : 0);
    // Airflow 2's backfill ignores priorities. It queues tasks in the DAG's order, and does not wait for the scheduler.
    const isQueuedByBackfillJob = kind === 'backfill' && backfillNodeOffset > 0;
    const priority = isQueuedByBackfillJob ? Number.MAX_SAFE_INTEGER - cell.node : (priorities[cell.node] ?? 0);
    for (let mapIndex = cell.firstIndex; mapIndex < cell.firstIndex + cell.copies; mapIndex++) {
      this.schedule({
        member: dag.index,
        node,
        run: dagRun.number,
        priority,
        sortDate,
        sortClock,
        dag,
        dagRun,
        cell,
        mapIndex,
        waitForRunLimit,
        waitForPast: this.now - since,
        pass: 0,
        logged: undefined,
        onResumed: undefined,
        queuePosition: 0,
      });
    }
  }

  private schedule(task: ReadyTaskInstance): void {
    task.pass = this.passLog.add(task, this.now, Infinity).index;
    if (task.logged !== undefined) this.instanceLog.at(task.logged).lastPass = task.pass;
    this.scheduler.enqueue(task);
  }

  private startTask(task: ReadyTaskInstance): void {
    const { startDelay } = task.dag.input;
    this.passLog.at(task.pass).start = this.now;
    if (task.dagRun.created.record.runAt < this.period.end) task.logged ??= this.instanceLog.add(task).index;
    if (startDelay) this.events.add(this.now + startDelay, () => this.beginWork(task));
    else this.beginWork(task);
  }

  private beginWork(task: ReadyTaskInstance): void {
    const { input } = task.dag;
    if (task.onResumed) this.afterAdmission.push(task.onResumed);
    else if (input.slotReleasingNodes.has(task.cell.node)) this.afterAdmission.push(() => this.runWithoutSlot(task));
    else if (input.links?.has(task.cell.node)) this.afterAdmission.push(() => this.runLinkedWithSlot(task));
    else this.events.add(this.now + this.durationOf(task), () => this.finishTask(task, true));
  }

  private runLinkedWithSlot(task: ReadyTaskInstance): void {
    this.whenWorkIsOver(task, (hasSucceeded) => this.finishTask(task, hasSucceeded));
  }

  private runWithoutSlot(task: ReadyTaskInstance): void {
    const { dag, cell, member, run } = task;
    const suspended = { member, run, node: dag.workload.firstNodeId + cell.node + this.fleet.nodeCount };
    let onOver = (hasSucceeded: boolean): void => this.finishTask(task, hasSucceeded);
    const isOverAlready = this.whenWorkIsOver(task, (hasSucceeded) => onOver(hasSucceeded));
    // A sensor in `reschedule` mode pokes once before it gives up its slot, but a deferrable one always defers.
    if (isOverAlready && factValue(dag.workload.tasks[cell.node]?.waits) === 'reschedule') return;
    this.releaseSlots(task);
    this.scheduler.occupy(suspended);
    const pass = this.passLog.add(suspended, this.now, this.now);
    onOver = (hasSucceeded) => {
      pass.end = this.now;
      this.scheduler.release(suspended);
      task.onResumed = () => this.finishTask(task, hasSucceeded);
      this.schedule(task);
    };
  }

  /** Calls `onOver` later: when what the task waits for is done, or else after its duration. True if it is done now. */
  private whenWorkIsOver(task: ReadyTaskInstance, onOver: (hasSucceeded: boolean) => void): boolean {
    const before = this.afterAdmission.length;
    const isWaiting = this.links.beginWaiting(task, (result) => this.afterAdmission.push(() => onOver(result)));
    if (!isWaiting) this.events.add(this.now + this.durationOf(task), () => onOver(true));
    return this.afterAdmission.length > before;
  }

  private durationOf(task: ReadyTaskInstance): number {
    const { durations, instanceDuration } = task.dag.input;
    const { dates, record } = task.dagRun.created;
    // The data of a backfill's run is long due, although the run is new.
    const due = record.kind === 'backfill' ? (dates.dataIntervalEnd ?? record.runAt) : record.runAt;
    return instanceDuration?.(task.cell.node, task.mapIndex, this.now - due) ?? durations[task.cell.node] ?? 0;
  }

  private releaseSlots(task: ReadyTaskInstance): void {
    this.passLog.at(task.pass).end = this.now;
    this.scheduler.release(task);
    this.executor?.release(task);
  }

  private finishTask(task: ReadyTaskInstance, hasSucceeded: boolean): void {
    this.releaseSlots(task);
    if (task.logged !== undefined) this.instanceLog.at(task.logged).end = this.now;
    task.dagRun.endInstance(task.cell, hasSucceeded && this.links.completeTask(task));
    this.settle(task.dag, task.dagRun);
  }

  private report(incident: LinkIncident, runAt: number): void {
    if (runAt < this.period.end && this.now >= this.period.start)
      this.incidents.set(Object.values(incident).join(), incident);
  }

  private readTasks(): TaskHistory {
    return new LoggedTaskHistory(this.passLog, this.instanceLog, this.fleet, this.inputs, this.period);
  }

  private buildHistory(): SimulationHistory {
    const { scheduler, executor } = this;
    const stuck = this.unfinishedRunsOfPeriod > 0 ? [...(executor?.stuckTasks() ?? []), ...scheduler.stuckTasks()] : [];
    return {
      tasks: this.readTasks(),
      runs: this.runs.filter(({ runAt, end }) => overlapsPeriod(this.period, runAt, end)),
      stuck: stuck
        .sort((a, b) => Number(b.isTooBig) - Number(a.isTooBig))
        .map(({ task, limit }) => ({ member: task.member, node: task.cell.node, limit })),
      incidents: [...this.incidents.values()],
      partlyUpdated: this.dags.filter(({ queue }) => queue.isPartlyUpdated).map(({ index }) => index),
      hasOverlooked: scheduler.hasOverlooked,
      sufficientSizes:
        scheduler.hasHeldBack || executor?.hasHeldBack
          ? undefined
          : this.fleet.caps.map((cap) => scheduler.usage.peakUse(cap) ?? executor?.usage.peakUse(cap) ?? cap.size),
    };
  }
}

function seriesOfRun({ kind }: DagRunRecord): RunSeries {
  return kind === 'backfill' ? 'backfill' : 'ordinary';
}

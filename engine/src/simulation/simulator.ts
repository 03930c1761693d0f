import Heap from 'tinyqueue';
import type { Budget } from '../base/budget';
import type { Fleet, Member, NodeId } from '../limits';
import type { LimitName } from '../model/capacity';
import { circuitOf, type Cell, type Circuit } from './circuit';
import { DagRun, type RunRequest } from './dag-run';
import { Turnstile, type Entrant, type Wait } from './turnstile';

/** What is asked of one member of the fleet. Times and lengths are in any one unit, in whole numbers. */
export interface Demand {
  /** The run that follows `last`, asked whenever the DAG has room for one. */
  readonly nextRun: (last: RunRequest | undefined, now: number) => RunRequest | undefined;
  /** By node. */
  readonly durations: readonly number[];
  /** The nodes that spend their time deferred or rescheduled, and need a slot only to begin. */
  readonly lettingGo: ReadonlySet<NodeId>;
}

/** One task instance from start to end. */
export interface Stint {
  /** Indexes into the fleet's members, and that member's nodes. */
  readonly member: number;
  readonly node: NodeId;
  readonly run: number;
  readonly mapIndex: number;
  readonly start: number;
  readonly end: number;
  readonly holdsSlot: boolean;
  /** They fill the time before `start` in which only limits held it back. */
  readonly waits: readonly Wait[];
}

export interface RunRecord extends RunRequest {
  readonly member: number;
  readonly start: number;
  /** Absent for a run that can never finish. */
  end?: number;
}

export interface History {
  /** In the order in which they started. */
  readonly stints: readonly Stint[];
  readonly runs: readonly RunRecord[];
  /** Tasks that never start. Those that do not fit even alone come first; the rest wait behind them. */
  readonly stuck: readonly { readonly member: number; readonly node: NodeId; readonly limit: LimitName }[];
  /** Whether a task that fitted had to wait, because the scheduler did not look that far. */
  readonly hasOverlooked: boolean;
}

/** One DAG while it is simulated. */
interface Track {
  readonly index: number;
  readonly member: Member;
  readonly demand: Demand;
  readonly circuit: Circuit;
  readonly active: Map<DagRun, RunRecord>;
  latest?: DagRun;
  /** The next run, once it has been asked for and until it is due. */
  coming?: RunRequest;
}

interface Ticket extends Entrant {
  readonly track: Track;
  readonly dagRun: DagRun;
  readonly cell: Cell;
  readonly mapIndex: number;
  readonly priority: number;
  /** Its place in the executor's queue. */
  turn: number;
}

/** A task instance is worth this many steps, as it is kept until the end. */
export const stepsPerInstance = 40;

/** Plays the scheduler and the executor from `start` until nothing is left to do. May throw `OutOfSteps`. */
export function simulate(fleet: Fleet, demands: readonly Demand[], start: number, budget: Budget): History {
  return new Simulator(fleet, demands, start, budget).play();
}

/** `_executable_task_instances_to_queued`. Airflow leaves ties to the database; here the DAG's own order decides. */
function schedulerOrder(a: Ticket, b: Ticket): number {
  return (
    b.priority - a.priority ||
    a.dagRun.request.logicalDate - b.dagRun.request.logicalDate ||
    a.mapIndex - b.mapIndex ||
    a.node - b.node
  );
}

class Simulator {
  private readonly tracks: readonly Track[];
  /** A task passes the scheduler to be `queued`, keeps that room, and then passes the executor to run. */
  private readonly scheduler: Turnstile<Ticket>;
  private readonly executor: Turnstile<Ticket>;
  private readonly events = new Heap<{ at: number; happen: () => void }>([], (a, b) => a.at - b.at);
  private readonly stints: Stint[] = [];
  private readonly runs: RunRecord[] = [];
  private turns = 0;

  constructor(
    private readonly fleet: Fleet,
    demands: readonly Demand[],
    private now: number,
    private readonly budget: Budget,
  ) {
    const caps = fleet.caps.filter(({ size }) => size < Infinity);
    const [early, late] = [
      caps.filter(({ waitsAs }) => waitsAs !== 'queued'),
      caps.filter(({ waitsAs }) => waitsAs === 'queued'),
    ];
    this.scheduler = new Turnstile(early, schedulerOrder, budget, fleet.blindSpot);
    this.executor = new Turnstile(late, (a, b) => a.turn - b.turn, budget);
    this.tracks = fleet.members.flatMap((member, index) => {
      const demand = demands[index];
      return demand ? [{ index, member, demand, circuit: circuitOf(member.nodes, budget), active: new Map() }] : [];
    });
  }

  play(): History {
    for (const track of this.tracks) this.events.push({ at: this.now, happen: () => this.beginRuns(track) });
    for (let next = this.events.peek(); next; next = this.events.peek()) {
      this.now = next.at;
      // All that ends at one moment gives its room back before anything starts.
      while (this.events.peek()?.at === this.now) this.events.pop()?.happen();
      for (const ticket of this.scheduler.admit(this.now)) {
        ticket.turn = this.turns++;
        this.executor.join(ticket, this.now);
      }
      for (const ticket of this.executor.admit(this.now)) this.start(ticket);
    }
    const stuck = [...this.executor.leftOver(), ...this.scheduler.leftOver()]
      .sort((a, b) => Number(b.isTooBig) - Number(a.isTooBig))
      .map(({ entrant, limit }) => ({ member: entrant.track.index, node: entrant.cell.node, limit }));
    return { stints: this.stints, runs: this.runs, stuck, hasOverlooked: this.scheduler.hasOverlooked };
  }

  private beginRuns(track: Track): void {
    const { member, demand, circuit, active } = track;
    while (active.size < member.activeRuns.size) {
      const request = track.coming ?? demand.nextRun(track.latest?.request, this.now);
      if (!request) return;
      if (request.runAt > this.now) {
        if (!track.coming) this.events.push({ at: request.runAt, happen: () => this.beginRuns(track) });
        track.coming = request;
        return;
      }
      this.budget.tick(stepsPerInstance + circuit.gates.length);
      const number = (track.latest?.number ?? -1) + 1;
      const onReady = (run: DagRun, cell: Cell, since: number): void => this.enqueue(track, run, cell, since);
      const run = new DagRun(member, circuit, number, request, this.now, track.latest, onReady);
      const record = { ...request, member: track.index, start: this.now };
      this.runs.push(record);
      active.set(run, record);
      Object.assign(track, { latest: run, coming: undefined });
      this.settle(track, run);
    }
  }

  private settle({ active }: Track, first: DagRun): void {
    for (let run: DagRun | undefined = first, next; run; run = next) {
      next = run.settle(this.now);
      const record = active.get(run);
      if (!record || !run.isDone) continue;
      record.end = this.now;
      active.delete(run);
    }
  }

  private enqueue(track: Track, dagRun: DagRun, cell: Cell, since: number): void {
    const { first, priorities, activeRuns, pastLimit } = track.member;
    this.budget.tick(stepsPerInstance * cell.copies);
    const waits = [
      { limit: activeRuns.limit, length: since === dagRun.startedAt ? since - dagRun.request.runAt : 0 },
      { limit: pastLimit, length: this.now - since },
    ].filter(({ length }) => length > 0);
    const [node, run, priority] = [first + cell.node, dagRun.number, priorities[cell.node] ?? 0];
    for (let copy = 0; copy < cell.copies; copy++) {
      const mapIndex = cell.firstIndex + copy;
      this.scheduler.join({ node, run, priority, track, dagRun, cell, mapIndex, waits: [...waits], turn: 0 }, this.now);
    }
  }

  private start(ticket: Ticket): void {
    const { track, dagRun, cell, run, mapIndex, waits } = ticket;
    const end = this.now + (track.demand.durations[cell.node] ?? 0);
    const holdsSlot = !track.demand.lettingGo.has(cell.node);
    this.stints.push({ member: track.index, node: cell.node, run, mapIndex, start: this.now, end, holdsSlot, waits });

    const deferred = { node: ticket.node + this.fleet.size, run };
    const release = (): void => {
      for (const { usage } of [this.scheduler, this.executor]) usage.add(ticket, -1);
    };
    const defer = (): void => {
      release();
      this.scheduler.usage.add(deferred, 1);
    };
    const finish = (): void => {
      if (holdsSlot) release();
      else this.scheduler.usage.add(deferred, -1);
      dagRun.succeed(cell, this.now);
      this.settle(track, dagRun);
      this.beginRuns(track);
    };
    if (!holdsSlot) this.events.push({ at: this.now, happen: defer });
    this.events.push({ at: end, happen: finish });
  }
}

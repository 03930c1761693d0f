// The times of a simulation's tasks, kept outside the JavaScript heap. As objects they would cost the garbage collector
// more than the simulation itself costs. A row's object is only a view, made when it is asked for.
import type { NodeId } from '../limits';
import type { QueuedTask } from './admission-queue';
import type { TaskSlotRecord } from './wait-attribution';

const blockBits = 9;
const rowsPerBlock = 1 << blockBits;
/** As many as the wider of the two logs has. */
const columnsPerRow = 7;

class RowBlocks {
  length = 0;
  private readonly blocks: Float64Array[] = [];

  protected addRow(): number {
    if (this.length % rowsPerBlock === 0) this.blocks.push(new Float64Array(rowsPerBlock * columnsPerRow));
    return this.length++;
  }

  protected blockOf(row: number): Float64Array {
    return this.blocks[row >> blockBits] as Float64Array;
  }
}

function placeOf(row: number, column: number): number {
  return (row & (rowsPerBlock - 1)) * columnsPerRow + column;
}

function readTime({ block, index }: LoggedPass | LoggedInstance, column: number): number {
  return block[placeOf(index, column)] as number;
}

/** V8 would otherwise keep the whole number as a float, which it has to allocate. */
function readIndex(row: LoggedPass | LoggedInstance, column: number): number {
  return readTime(row, column) | 0;
}

function write({ block, index }: LoggedPass | LoggedInstance, column: number, value: number): void {
  block[placeOf(index, column)] = value;
}

const passColumns = { member: 0, run: 1, chargedNode: 2, ready: 3, queued: 4, start: 5, end: 6 } as const;

/** Every pass through the scheduler, in the order in which they became ready. */
export class PassLog extends RowBlocks {
  /** `start` is `Infinity` unless the pass needs no admission. */
  add({ member, run, node }: QueuedTask, ready: number, start: number): LoggedPass {
    const pass = this.at(this.addRow());
    write(pass, passColumns.member, member);
    write(pass, passColumns.run, run);
    write(pass, passColumns.chargedNode, node);
    write(pass, passColumns.ready, ready);
    pass.queued = pass.start = start;
    pass.end = Infinity;
    return pass;
  }

  at(index: number): LoggedPass {
    return new LoggedPass(this.blockOf(index), index);
  }
}

export class LoggedPass implements TaskSlotRecord {
  constructor(
    readonly block: Float64Array,
    readonly index: number,
  ) {}

  get member(): number {
    return readIndex(this, passColumns.member);
  }

  get run(): number {
    return readIndex(this, passColumns.run);
  }

  get chargedNode(): NodeId {
    return readIndex(this, passColumns.chargedNode);
  }

  get ready(): number {
    return readTime(this, passColumns.ready);
  }

  get queued(): number {
    return readTime(this, passColumns.queued);
  }

  set queued(time: number) {
    write(this, passColumns.queued, time);
  }

  get start(): number {
    return readTime(this, passColumns.start);
  }

  set start(time: number) {
    write(this, passColumns.start, time);
  }

  get end(): number {
    return readTime(this, passColumns.end);
  }

  set end(time: number) {
    write(this, passColumns.end, time);
  }
}

export interface StartedTaskInstance {
  /** The index of its current pass. */
  readonly pass: number;
  readonly cell: { readonly node: NodeId };
  readonly mapIndex: number;
  /** How long `max_active_runs` and `depends_on_past` delayed the task before the scheduler could consider it. */
  readonly waitForRunLimit: number;
  readonly waitForPast: number;
}

const instanceColumns = {
  firstPass: 0,
  lastPass: 1,
  node: 2,
  mapIndex: 3,
  forRunLimit: 4,
  forPast: 5,
  end: 6,
} as const;

/** Task instances, in the order in which they started. */
export class InstanceLog extends RowBlocks {
  add({ pass, cell, mapIndex, waitForRunLimit, waitForPast }: StartedTaskInstance): LoggedInstance {
    const instance = this.at(this.addRow());
    write(instance, instanceColumns.firstPass, pass);
    write(instance, instanceColumns.node, cell.node);
    write(instance, instanceColumns.mapIndex, mapIndex);
    write(instance, instanceColumns.forRunLimit, waitForRunLimit);
    write(instance, instanceColumns.forPast, waitForPast);
    instance.lastPass = pass;
    instance.end = Infinity;
    return instance;
  }

  at(index: number): LoggedInstance {
    return new LoggedInstance(this.blockOf(index), index);
  }
}

export class LoggedInstance {
  constructor(
    readonly block: Float64Array,
    readonly index: number,
  ) {}

  get firstPass(): number {
    return readIndex(this, instanceColumns.firstPass);
  }

  /** A task that gives up its slot passes through the scheduler again in order to end. */
  get lastPass(): number {
    return readIndex(this, instanceColumns.lastPass);
  }

  set lastPass(pass: number) {
    write(this, instanceColumns.lastPass, pass);
  }

  get node(): NodeId {
    return readIndex(this, instanceColumns.node);
  }

  get mapIndex(): number {
    return readIndex(this, instanceColumns.mapIndex);
  }

  get waitForRunLimit(): number {
    return readTime(this, instanceColumns.forRunLimit);
  }

  get waitForPast(): number {
    return readTime(this, instanceColumns.forPast);
  }

  get end(): number {
    return readTime(this, instanceColumns.end);
  }

  set end(time: number) {
    write(this, instanceColumns.end, time);
  }
}

import Heap from 'tinyqueue';
import type { Budget } from '../base/budget';
import { memoised } from '../base/collections';
import { Usage, type Backlog, type BlindSpot, type Cap, type Instance, type NodeId } from '../limits';
import type { LimitName } from '../model/capacity';

export interface Wait {
  readonly limit: LimitName;
  readonly length: number;
}

export interface Entrant extends Instance {
  /** Each limit that has held it back, once. */
  readonly waits: Wait[];
}

interface Place<T> {
  readonly entrant: T;
  readonly heldBefore: ReadonlyMap<LimitName, number>;
}

/** Entrants that ask the same of the same caps, so that whatever stops the first stops them all. */
interface Line<T> {
  readonly key: string;
  readonly waiting: Heap<Place<T>>;
  blocker?: Cap;
  /** How long each limit has held the line, up to `since`. Replaced, never changed, as entrants keep a copy. */
  held: ReadonlyMap<LimitName, number>;
  since: number;
}

/** Lets entrants through in order while the caps have room, passing over those that do not fit. */
export class Turnstile<T extends Entrant> {
  readonly usage: Usage;
  /** Whether an entrant that fitted has ever been left waiting in the blind spot. */
  hasOverlooked = false;
  private readonly lines = new Map<string, Line<T>>();
  private readonly charges = new Map<NodeId, { readonly key: string; readonly isPerRun: boolean }>();
  private readonly capNumbers: ReadonlyMap<Cap, number>;

  constructor(
    caps: readonly Cap[],
    private readonly order: (a: T, b: T) => number,
    private readonly budget: Budget,
    private readonly blindSpot?: BlindSpot,
  ) {
    this.usage = new Usage(caps);
    this.capNumbers = new Map(caps.map((cap, number) => [cap, number]));
  }

  join(entrant: T, now: number): void {
    const key = this.lineKeyOf(entrant);
    const line = memoised(this.lines, key, (): Line<T> => {
      const waiting = new Heap<Place<T>>([], (a, b) => this.order(a.entrant, b.entrant));
      return { key, waiting, held: new Map(), since: now };
    });
    accrue(line, now);
    line.waiting.push({ entrant, heldBefore: line.held });
  }

  /** Those that get through now. They hold their room until the caller gives it back through `usage`. */
  admit(now: number): T[] {
    const admitted: T[] = [];
    for (;;) {
      const before = admitted.length;
      const hasHidden = this.sweep(now, admitted);
      // What got through may have brought a hidden line into view.
      if (hasHidden && admitted.length > before) continue;
      this.hasOverlooked ||= hasHidden;
      return admitted;
    }
  }

  /** The first of each line that is left, with what stops it. `isTooBig`: it would not fit even alone. */
  *leftOver(): Generator<{ entrant: T; limit: LimitName; isTooBig: boolean }> {
    for (const line of this.lines.values()) {
      const entrant = headOf(line);
      const tooSmall = this.usage.chargesOf(entrant.node).find(([{ size }, cost]) => cost > size)?.[0];
      const cap = tooSmall ?? line.blocker;
      if (cap) yield { entrant, limit: cap.limit, isTooBig: tooSmall !== undefined };
    }
  }

  /** Gives each line its turns. True when one that fits was hidden. */
  private sweep(now: number, admitted: T[]): boolean {
    this.budget.tick(1 + this.lines.size);
    const passedOver: Line<T>[] = [];
    const isOpen = (line: Line<T>, blocker = this.usage.blockerOf(headOf(line))): boolean => {
      if (blocker) passedOver.push(block(line, blocker, now));
      return blocker === undefined;
    };
    const open = [...this.lines.values()].filter((line) => isOpen(line));
    const turns = new Heap(open, (a, b) => this.order(headOf(a), headOf(b)));
    let hasHidden = false;
    for (let line = turns.pop(); line; line = turns.pop()) {
      if (!isOpen(line)) continue;
      if (!isOpen(line, this.hiderOf(headOf(line), passedOver))) {
        hasHidden = true;
        continue;
      }
      accrue(line, now);
      admitted.push(this.letThrough(line));
      if (line.waiting.length > 0) turns.push(line);
      else this.lines.delete(line.key);
    }
    return hasHidden;
  }

  private hiderOf(entrant: T, passedOver: readonly Line<T>[]): Cap | undefined {
    if (!this.blindSpot || passedOver.length === 0) return undefined;
    const isAhead = (place: Place<T>): boolean => this.order(place.entrant, entrant) < 0;
    const backlogs = passedOver.map((line): Backlog => ({
      first: headOf(line),
      length: line.waiting.length,
      ahead: (enough) => countFromTop(line.waiting, isAhead, enough),
    }));
    return this.blindSpot(entrant, backlogs, this.usage);
  }

  private letThrough(line: Line<T>): T {
    const entrant = headOf(line);
    const heldBefore = line.waiting.pop()?.heldBefore;
    for (const [limit, total] of line.held) {
      const length = total - (heldBefore?.get(limit) ?? 0);
      if (length > 0) entrant.waits.push({ limit, length });
    }
    this.usage.add(entrant, 1);
    return entrant;
  }

  private lineKeyOf({ node, run }: T): string {
    const { key, isPerRun } = memoised(this.charges, node, () => {
      const charges = this.usage.chargesOf(node);
      const parts = charges.map(([cap, cost]) => `${String(this.capNumbers.get(cap))}x${cost}`);
      return { key: parts.join(), isPerRun: charges.some(([{ per }]) => per === 'run') };
    });
    return isPerRun ? `${run} ${key}` : key;
  }
}

function block<T>(line: Line<T>, blocker: Cap, now: number): Line<T> {
  if (blocker !== line.blocker) accrue(line, now);
  line.blocker = blocker;
  return line;
}

/**
 * How many of the heap's first items pass the test, up to `enough`. It relies on `data` being a binary heap, with the
 * children of `at` at `2 at + 1` and the next; the tests of the blind spots fail on any other layout.
 */
function countFromTop<T>({ data }: Heap<T>, passes: (item: T) => boolean, enough: number): number {
  let count = 0;
  for (const open = [0]; open.length > 0 && count < enough;) {
    const at = open.pop() ?? 0;
    const item = data[at];
    if (item === undefined || !passes(item)) continue;
    count++;
    open.push(2 * at + 1, 2 * at + 2);
  }
  return count;
}

function accrue<T>(line: Line<T>, now: number): void {
  const { blocker, held, since } = line;
  if (blocker && now > since)
    line.held = new Map(held).set(blocker.limit, (held.get(blocker.limit) ?? 0) + now - since);
  line.since = now;
}

function headOf<T>({ waiting }: Line<T>): T {
  const head = waiting.peek();
  if (!head) throw new Error('A line is dropped once it is empty.');
  return head.entrant;
}

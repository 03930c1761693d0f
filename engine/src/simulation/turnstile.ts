import Heap from 'tinyqueue';
import type { Budget } from '../base/budget';
import { memoised } from '../base/collections';
import { Usage, type Cap, type Instance, type NodeId } from '../limits';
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
  private readonly lines = new Map<string, Line<T>>();
  private readonly charges = new Map<NodeId, { readonly key: string; readonly isPerRun: boolean }>();
  private readonly capNumbers: ReadonlyMap<Cap, number>;

  constructor(
    caps: readonly Cap[],
    private readonly order: (a: T, b: T) => number,
    private readonly budget: Budget,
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
    this.budget.tick(1 + this.lines.size);
    const admitted: T[] = [];
    const open = [...this.lines.values()].filter((line) => this.isOpen(line, now));
    const turns = new Heap(open, (a, b) => this.order(headOf(a), headOf(b)));
    for (let line = turns.pop(); line; line = turns.pop()) {
      if (!this.isOpen(line, now)) continue;
      accrue(line, now);
      admitted.push(this.letThrough(line));
      if (line.waiting.length > 0) turns.push(line);
      else this.lines.delete(line.key);
    }
    return admitted;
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

  private isOpen(line: Line<T>, now: number): boolean {
    const blocker = this.usage.blockerOf(headOf(line));
    if (blocker && blocker !== line.blocker) {
      accrue(line, now);
      line.blocker = blocker;
    }
    return blocker === undefined;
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

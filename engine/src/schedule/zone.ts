import { FixedOffsetZone, Info, type Zone as LuxonZone } from 'luxon';
import { memoised } from '../base/collections';
import { day, minute, second } from '../base/time';

/** A moment at which a zone's clocks are set to another offset. */
interface ClockChange {
  readonly at: number;
  readonly before: number;
  readonly after: number;
}

interface Stretch {
  readonly offset: number;
  readonly changes: readonly ClockChange[];
}

/** Clocks are not changed and changed back within this time. */
const probeLength = 14 * day;
const stretchLength = 26 * probeLength;
/** No zone had changed its clocks by then, so a start date in the year 1 costs no look-ups. */
const beforeAnyChange = Date.UTC(1840, 0);

const zones = new Map<string, Zone>();

export function zoneNamed(name: string): Zone | undefined {
  const rules = Info.normalizeZone(name);
  // luxon also takes `local` and `system`, which would mean the machine that dagcap runs on.
  if (!rules.isValid || rules.type === 'system') return undefined;
  return memoised(zones, name, () => new Zone(name, rules));
}

/**
 * Converts between instants and wall-clock readings, which are written as if they were UTC.
 * It keeps the clock changes that it has found, because each look-up in `Intl` takes microseconds.
 */
export class Zone {
  private readonly stretches = new Map<number, Stretch>();

  constructor(
    /** As it was written; luxon takes it. */
    readonly name: string,
    private readonly rules: LuxonZone,
  ) {}

  wallOf(instant: number): number {
    return instant + this.offsetAt(instant);
  }

  /** A reading that the clocks skip moves forward with them. `fold` picks the later of two equal readings. */
  instantOf(wall: number, fold: boolean): number {
    const before = wall - this.offsetAt(wall - day);
    const after = wall - this.offsetAt(wall + day);
    if (this.wallOf(after) !== wall) return before;
    return fold || this.wallOf(before) !== wall ? after : before;
  }

  /**
   * How long after `from`, up to `limit`, clocks run evenly. A change disturbs as much time before and after it as it
   * moves the clocks by, so the result lies before `from` when that is inside such a time.
   */
  steadyUntil(from: number, limit: number): number {
    if (this.rules.isUniversal) return limit;
    for (let index = stretchOf(from - day); index <= stretchOf(limit + day); index++) {
      for (const { at, before, after } of this.stretch(index).changes) {
        const shift = Math.abs(after - before);
        if (at + shift > from) return Math.min(at - shift, limit);
      }
    }
    return limit;
  }

  private offsetAt(instant: number): number {
    if (this.rules.isUniversal) return this.lookUp(instant);
    const { offset, changes } = this.stretch(stretchOf(instant));
    return changes.findLast(({ at }) => at <= instant)?.after ?? offset;
  }

  private stretch(index: number): Stretch {
    return memoised(this.stretches, index, () => {
      const start = index * stretchLength;
      const changes: ClockChange[] = [];
      for (let from = start; from < start + stretchLength; from += probeLength) {
        const change = this.search(from, from + probeLength);
        if (change) changes.push(change);
      }
      return { offset: this.lookUp(start), changes };
    });
  }

  private search(from: number, to: number): ClockChange | undefined {
    const [before, after] = [this.lookUp(from), this.lookUp(to)];
    if (before === after) return undefined;
    while (to - from > second) {
      const middle = from + Math.floor((to - from) / second / 2) * second;
      if (this.lookUp(middle) === before) from = middle;
      else to = middle;
    }
    return { at: to, before, after };
  }

  private lookUp(instant: number): number {
    return Math.round(this.rules.offset(instant) * minute);
  }
}

function stretchOf(instant: number): number {
  return Math.floor(Math.max(instant, beforeAnyChange) / stretchLength);
}

export const utc = new Zone('UTC', FixedOffsetZone.utcInstance);

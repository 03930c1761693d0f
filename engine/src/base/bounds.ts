/** A count that may be only partly known. `hi` is `Infinity` when nothing known bounds it. */
export interface Bounds {
  readonly lo: number;
  readonly hi: number;
}

export function exactly(count: number): Bounds {
  return { lo: count, hi: count };
}

export function isExact({ lo, hi }: Bounds): boolean {
  return lo === hi;
}

/** The narrowest bounds that hold both. */
export function hull(a: Bounds, b: Bounds): Bounds {
  return { lo: Math.min(a.lo, b.lo), hi: Math.max(a.hi, b.hi) };
}

export function plus(a: Bounds, b: Bounds): Bounds {
  return { lo: a.lo + b.lo, hi: a.hi + b.hi };
}

export function times(a: Bounds, b: Bounds): Bounds {
  return { lo: product(a.lo, b.lo), hi: product(a.hi, b.hi) };
}

/** No copies of an unbounded count are none, where floating point says NaN. */
function product(a: number, b: number): number {
  return a === 0 || b === 0 ? 0 : a * b;
}

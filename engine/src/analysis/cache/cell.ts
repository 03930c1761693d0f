/** The sources of the cell that is being computed. The engine is synchronous, so one slot is enough. */
let collecting: Set<Cell<unknown>> | undefined;

/**
 * A cached value that knows which other cells it read. It is computed on demand, and again only when
 * one of those has really changed: a result that is `same` as before stops the change from spreading.
 */
export class Cell<T> {
  private state: 'fresh' | 'suspect' | 'stale' = 'stale';
  private result?: { readonly value: T };
  private sources = new Set<Cell<unknown>>();
  private readonly dependents = new Set<Cell<unknown>>();

  constructor(
    private readonly compute: () => T,
    private readonly same: (before: unknown, after: unknown) => boolean = Object.is,
  ) {}

  get(): T {
    const { value } = this.refresh();
    collecting?.add(this);
    return value;
  }

  /** The last value, however old, with nothing computed or recorded. */
  peek(): T | undefined {
    return this.result?.value;
  }

  /** For a cell that reads the outside world: that may have changed. */
  invalidate(): void {
    this.state = 'stale';
    this.warnDependents();
  }

  private warnDependents(): void {
    for (const dependent of this.dependents) {
      if (dependent.state !== 'fresh') continue;
      dependent.state = 'suspect';
      dependent.warnDependents();
    }
  }

  private refresh(): { readonly value: T } {
    // In the order they were read, since a later source may matter only for an earlier one's old value.
    for (const source of this.state === 'suspect' ? this.sources : []) {
      source.refresh();
      if (this.state === 'stale') break;
    }
    if (this.state === 'stale' || !this.result) return this.recompute();
    this.state = 'fresh';
    return this.result;
  }

  /** When `compute` throws, as it does on cancellation, the cell stays stale and keeps nothing of the attempt. */
  private recompute(): { readonly value: T } {
    const outer = collecting;
    const sources = (collecting = new Set());
    let value: T;
    try {
      value = this.compute();
    } catch (error) {
      // A caller that survives the error must still hear when its cause is edited.
      for (const source of sources) outer?.add(source);
      throw error;
    } finally {
      collecting = outer;
    }

    for (const source of this.sources) source.dependents.delete(this);
    for (const source of sources) source.dependents.add(this);
    this.sources = sources;
    this.state = 'fresh';
    if (this.result && this.same(this.result.value, value)) return this.result;
    for (const dependent of this.dependents) dependent.state = 'stale';
    return (this.result = { value });
  }
}

/** Reads cells without depending on them, so that they do not keep a short-lived reader alive. */
export function untracked<T>(read: () => T): T {
  const outer = collecting;
  collecting = undefined;
  try {
    return read();
  } finally {
    collecting = outer;
  }
}

/** One cell for each key, made on first use. */
export class Cells<T> {
  private readonly cells = new Map<string, Cell<T>>();

  constructor(
    private readonly compute: (key: string) => T,
    private readonly same?: (before: unknown, after: unknown) => boolean,
  ) {}

  get(key: string): T {
    let cell = this.cells.get(key);
    if (!cell) this.cells.set(key, (cell = new Cell(() => this.compute(key), this.same)));
    return cell.get();
  }

  peek(key: string): T | undefined {
    return this.cells.get(key)?.peek();
  }

  keys(): Iterable<string> {
    return this.cells.keys();
  }

  invalidate(key: string): void {
    this.cells.get(key)?.invalidate();
  }
}

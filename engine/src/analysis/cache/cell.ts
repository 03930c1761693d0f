/** The sources of the cell that is being computed. The engine is synchronous, so one slot is enough. */
let collecting: Set<Cell<unknown>> | undefined;

const none: readonly Cell<unknown>[] = [];

/**
 * A cached value that knows which other cells it read. It is computed on demand, and again only when
 * one of those has really changed: a result that is `same` as before stops the change from spreading.
 */
export class Cell<T> {
  /** `fresh`: the result holds. `suspect`: something below may have changed. `stale`: a source has. */
  private state: 'fresh' | 'suspect' | 'stale' = 'stale';
  private result?: { readonly value: T };
  // Arrays, which take a third of the room of sets: a project has some twenty cells for each file.
  private sources = none;
  private dependents: Cell<unknown>[] | undefined;

  constructor(
    private readonly compute: (key: string) => T,
    private readonly same: (before: unknown, after: unknown) => boolean = Object.is,
    private readonly key = '',
    /** Where the cell is kept under `key`. */
    private readonly table?: Map<string, unknown>,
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

  get isFresh(): boolean {
    return this.state === 'fresh';
  }

  /** For a cell that reads the outside world: that may have changed. */
  invalidate(): void {
    this.state = 'stale';
    this.warnDependents();
  }

  /** Lets go of an outdated result that nothing rests on, and then of those that only it rested on. */
  forgetIfUnused(): void {
    if (this.isFresh || this.dependents?.length || !this.table) return;
    const { sources } = this;
    this.table.delete(this.key);
    this.follow(new Set());
    for (const source of sources) source.forgetIfUnused();
  }

  private warnDependents(): void {
    for (const dependent of this.dependents ?? none) {
      if (dependent.state !== 'fresh') continue;
      dependent.state = 'suspect';
      dependent.warnDependents();
    }
  }

  private refresh(): { readonly value: T } {
    // In the order they were read, since a later source may matter only for an earlier one's old value.
    for (const source of this.state === 'suspect' ? this.sources : none) {
      source.refresh();
      // A source whose result changed has just marked this cell.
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
      value = this.compute(this.key);
    } catch (error) {
      // A caller that survives the error must still hear when its cause is edited.
      for (const source of sources) outer?.add(source);
      throw error;
    } finally {
      collecting = outer;
    }

    this.follow(sources);
    this.state = 'fresh';
    if (this.result && this.same(this.result.value, value)) return this.result;
    for (const dependent of this.dependents ?? none) dependent.state = 'stale';
    return (this.result = { value });
  }

  /** Touches only the sources that came or went, since one of them may have thousands of dependents. */
  private follow(sources: Set<Cell<unknown>>): void {
    const before = this.sources;
    this.sources = sources.size > 0 ? [...sources] : none;
    for (const source of before) {
      if (!sources.delete(source)) source.dependents?.splice(source.dependents.indexOf(this), 1);
    }
    for (const source of sources) {
      if (source.dependents) source.dependents.push(this);
      else source.dependents = [this];
    }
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
    if (!cell) this.cells.set(key, (cell = new Cell(this.compute, this.same, key, this.cells)));
    return cell.get();
  }

  peek(key: string): T | undefined {
    return this.cells.get(key)?.peek();
  }

  isFresh(key: string): boolean {
    return this.cells.get(key)?.isFresh ?? false;
  }

  /** Frees what was known of files that are gone. Never call it while a cell is being computed. */
  forgetUnused(): void {
    for (const cell of this.cells.values()) cell.forgetIfUnused();
  }

  keys(): Iterable<string> {
    return this.cells.keys();
  }

  invalidate(key: string): void {
    this.cells.get(key)?.invalidate();
  }
}

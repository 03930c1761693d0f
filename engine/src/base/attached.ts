/**
 * A `WeakMap` for values that lead back to their short-lived keys. V8's quick collections take whatever a `WeakMap`
 * holds for alive, and would copy all that it reaches: the whole heap of every finished run.
 */
export class Attached<Owner extends object, T> {
  private readonly key = Symbol();

  get(owner: Owner): T | undefined {
    return (owner as Record<symbol, T | undefined>)[this.key];
  }

  set(owner: Owner, value: T): void {
    (owner as Record<symbol, T>)[this.key] = value;
  }
}

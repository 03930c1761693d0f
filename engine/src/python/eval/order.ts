import type { Span } from '../../base/span';

/**
 * The order of a set or of a folder's listing, which differs between processes and machines. A run notes where it
 * first relies on one, so that a run in the opposite order can show whether that matters.
 */
export class Order {
  reliedOnAt?: Span;
  private ignorers = 0;

  constructor(readonly isReversed: boolean) {}

  /** Call before reading `count` items that are in no stated order. */
  relyOn(at: Span, count: number): void {
    if (count > 1 && this.ignorers === 0) this.reliedOnAt ??= at;
  }

  /** Runs an operation whose result is the same in whatever order it reads. */
  ignoring<T>(action: () => T): T {
    this.ignorers++;
    try {
      return action();
    } finally {
      this.ignorers--;
    }
  }
}

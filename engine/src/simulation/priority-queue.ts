import Heap from 'tinyqueue';

/** A priority queue whose first items can be counted without removing them. */
export class CountablePriorityQueue<T> {
  /** The first items in order, taken from the heap as far as a count has had to look. */
  private readonly front: T[] = [];
  private readonly rest: Heap<T>;

  constructor(private readonly compare: (a: T, b: T) => number) {
    this.rest = new Heap([], compare);
  }

  get length(): number {
    return this.front.length + this.rest.length;
  }

  peek(): T | undefined {
    return this.front.length > 0 ? this.front[0] : this.rest.peek();
  }

  pop(): T | undefined {
    return this.front.length > 0 ? this.front.shift() : this.rest.pop();
  }

  push(item: T): void {
    // The last of them goes to the heap, so that pushes never make `front` longer.
    if (this.front.length > 0)
      this.front.splice(this.front.findLastIndex((other) => this.compare(other, item) <= 0) + 1, 0, item);
    this.rest.push(this.front.pop() ?? item);
  }

  /** How many of the first items pass the test, up to `enough`. */
  countLeading(passes: (item: T) => boolean, enough: number): number {
    let count = 0;
    for (; count < enough; count++) {
      const item = this.front[count] ?? this.rest.pop();
      if (item === undefined || !passes((this.front[count] = item))) break;
    }
    return count;
  }
}

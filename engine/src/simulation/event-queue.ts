/**
 * What is to happen, earliest first. It is a binary heap of its own because a general one, with an object for each
 * event and a function to compare them, is among the main costs of a simulation.
 */
export class EventQueue {
  private readonly times: number[] = [];
  private readonly events: (() => void)[] = [];

  get isEmpty(): boolean {
    return this.times.length === 0;
  }

  /** `Infinity` when there is no event. */
  get nextTime(): number {
    return this.isEmpty ? Infinity : this.timeAt(0);
  }

  add(time: number, happen: () => void): void {
    let place = this.times.length;
    for (let parent; place > 0 && time < this.timeAt((parent = (place - 1) >> 1)); place = parent)
      this.put(place, this.timeAt(parent), this.eventAt(parent));
    this.put(place, time, happen);
  }

  /** Includes the events that these add for the same time. */
  playEventsAt(time: number): void {
    while (!this.isEmpty && this.nextTime === time) this.takeFirst()();
  }

  private takeFirst(): () => void {
    const first = this.eventAt(0);
    const time = this.times.pop() as number;
    const happen = this.events.pop() as () => void;
    const { length } = this.times;
    let place = 0;
    for (let child; (child = 2 * place + 1) < length; place = child) {
      if (child + 1 < length && this.timeAt(child + 1) < this.timeAt(child)) child++;
      if (this.timeAt(child) >= time) break;
      this.put(place, this.timeAt(child), this.eventAt(child));
    }
    if (length > 0) this.put(place, time, happen);
    return first;
  }

  private put(place: number, time: number, happen: () => void): void {
    this.times[place] = time;
    this.events[place] = happen;
  }

  private timeAt(place: number): number {
    return this.times[place] as number;
  }

  private eventAt(place: number): () => void {
    return this.events[place] as () => void;
  }
}

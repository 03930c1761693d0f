import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EventQueue } from './event-queue';

test('plays every event once, earliest first, those that other events add included', () => {
  const property = fc.property(fc.array(fc.tuple(fc.nat(20), fc.nat(3)), { size: 'medium' }), (events) => {
    const queue = new EventQueue();
    const played: number[] = [];
    for (const [time, delay] of events) {
      queue.add(time, () => {
        played.push(time);
        queue.add(time + delay, () => played.push(time + delay));
      });
    }
    while (!queue.isEmpty) queue.playEventsAt(queue.nextTime);
    expect(played).toEqual(events.flatMap(([time, delay]) => [time, time + delay]).sort((a, b) => a - b));
  });
  fc.assert(property, { seed: 1 });
});

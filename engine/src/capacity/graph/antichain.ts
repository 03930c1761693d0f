import type { Budget } from '../../base/budget';
import type { NodeId } from '../../limits';
import type { Item } from './part';

interface Junction {
  readonly pipes: Pipe[];
  /** Distance from the source in the residual network; -1 when out of reach. */
  level: number;
  nextPipe: number;
}

class Pipe {
  reverse: Pipe = this;

  constructor(
    readonly to: Junction,
    public room: number,
  ) {}
}

/** Weights may be fractions, so room below this counts as none. */
const negligible = 1e-9;

/**
 * The heaviest set of items none of which waits for another. By the weighted form of Dilworth's theorem it is what a
 * maximum flow from each item to its descendants leaves over; the flow follows the edges, so no closure is needed.
 */
export function heaviestAntichain(items: readonly Item[], weightOf: (item: Item) => number, budget: Budget): Item[] {
  const junctions: Junction[] = [];
  const junction = (): Junction => {
    const made = { pipes: [], level: -1, nextPipe: 0 };
    junctions.push(made);
    return made;
  };
  const [source, sink] = [junction(), junction()];
  const exits = new Map<NodeId, Junction>();
  const ports = items.map((item) => {
    const weight = weightOf(item);
    const entry = junction();
    const exit = weight > 0 ? junction() : entry;
    if (weight > 0) {
      connect(source, exit, weight);
      connect(entry, sink, weight);
      connect(entry, exit, Infinity);
    }
    for (const parent of item.parents) connect(exits.get(parent) ?? entry, entry, Infinity);
    exits.set(item.id, exit);
    return { item, entry, exit };
  });

  // Dinic's algorithm.
  while (setLevels(junctions, source, sink, budget)) while (augment(source, sink));
  return ports.filter(({ entry, exit }) => exit.level >= 0 && entry.level < 0).map(({ item }) => item);
}

function connect(from: Junction, to: Junction, room: number): void {
  const [forward, backward] = [new Pipe(to, room), new Pipe(from, 0)];
  forward.reverse = backward;
  backward.reverse = forward;
  from.pipes.push(forward);
  to.pipes.push(backward);
}

/** Returns whether the sink can still be reached. */
function setLevels(junctions: readonly Junction[], source: Junction, sink: Junction, budget: Budget): boolean {
  for (const junction of junctions) {
    junction.level = -1;
    junction.nextPipe = 0;
  }
  source.level = 0;
  const queue = [source];
  for (const from of queue) {
    if (from === sink) continue;
    for (const { to, room } of from.pipes) {
      if (room <= negligible || to.level >= 0) continue;
      to.level = from.level + 1;
      queue.push(to);
    }
  }
  budget.tick(queue.length);
  return sink.level >= 0;
}

/** Fills one path that only ever goes down a level, or to the sink; returns false when none is left. */
function augment(source: Junction, sink: Junction): boolean {
  const path: Pipe[] = [];
  for (let at = source; at !== sink;) {
    const pipe = at.pipes[at.nextPipe];
    if (!pipe) {
      const last = path.pop();
      if (!last) return false;
      at = last.reverse.to;
      at.nextPipe++;
    } else if (pipe.room > negligible && (pipe.to === sink || pipe.to.level === at.level + 1)) {
      path.push(pipe);
      at = pipe.to;
    } else {
      at.nextPipe++;
    }
  }
  const amount = path.reduce((least, { room }) => Math.min(least, room), Infinity);
  for (const pipe of path) {
    pipe.room -= amount;
    pipe.reverse.room += amount;
  }
  return true;
}

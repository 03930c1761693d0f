import { gapOf, type Fact } from '../base/fact';
import type { Dag } from '../model/dag';
import type { Environment } from '../model/environment';
import type { Task } from '../model/task';
import type { Cap, Costs, NodeId, Rating } from './problem';

/** Settles every unknown one way: towards the fewest tasks at once, or towards the most. */
export class Side {
  /** Whether the other side would have come out differently. */
  hasChosen = false;

  constructor(private readonly name: 'least' | 'most') {}

  pick<T>(least: T, most: T): T {
    if (least !== most) this.hasChosen = true;
    return this.name === 'least' ? least : most;
  }

  /** For a choice that only one side makes. */
  isLeast(): boolean {
    return this.pick(true, false);
  }

  read<T>(fact: Fact<T>, least: T, most: T): T {
    return fact.kind === 'unknown' ? this.pick(least, most) : fact.value;
  }

  /** An unknown size is taken to let something run: one that stops everything would soon be put right. */
  size(fact: Fact<number>, smallest = 1): number {
    return gapOf(fact)?.isLeftOut ? Infinity : Math.max(0, this.read(fact, smallest, Infinity));
  }
}

/** What every encoder of a limit works from. */
export interface Reading {
  readonly dag: Dag;
  readonly environment: Environment;
  readonly side: Side;
  /** The tasks that take a slot. */
  readonly tasks: ReadonlyMap<NodeId, Task>;
  /** One unit for each of those, and for the tasks that unread code may add. */
  readonly everyTask: Costs;
}

/** One limit: how it is shown, and the caps that enforce it. */
export interface Encoded {
  readonly rating: Rating;
  readonly caps: readonly Cap[];
}

export function capOf({ name, per, waitsAs }: Rating, size: number, costs: Costs): Cap {
  return { limit: name, size, per, costs, waitsAs };
}

export function oneEach(nodes: Iterable<NodeId>): Costs {
  const costs = new Map<NodeId, number>();
  for (const node of nodes) costs.set(node, 1);
  return costs;
}

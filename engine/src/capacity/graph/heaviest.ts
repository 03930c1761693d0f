import type { Budget } from '../../base/budget';
import { sum } from '../../base/collections';
import { countless, type NodeId } from '../../limits';
import { heaviestAntichain } from './antichain';
import type { Item } from './part';
import type { Shape, Tangle } from './shape';

/** The set of a shape that weighs the most. With linear weights all copies of a repeat do best by choosing alike. */
export class Heaviest {
  readonly weight: number;
  private readonly weights = new Map<Shape, number>();
  private readonly antichains = new Map<Tangle, Item[]>();

  /** `weightOf` covers a task's own copies, within one copy of its repeats. */
  constructor(
    private readonly shape: Shape,
    private readonly weightOf: (node: NodeId) => number,
    private readonly budget: Budget,
  ) {
    this.weight = this.weigh(shape);
  }

  /** The tasks of the set, each in all its copies. */
  nodes(): NodeId[] {
    const nodes: NodeId[] = [];
    const collect = (shape: Shape): void => {
      const weight = this.weigh(shape);
      if (weight <= 0) return;
      if (shape.kind === 'task') nodes.push(shape.node);
      else if (shape.kind === 'times') collect(shape.part);
      else if (shape.kind === 'all') shape.parts.forEach(collect);
      else if (shape.kind === 'one') collect(shape.parts.find((part) => this.weigh(part) === weight) ?? shape);
      else for (const { id } of this.antichains.get(shape) ?? []) nodes.push(id);
    };
    collect(this.shape);
    return nodes;
  }

  private weigh(shape: Shape): number {
    if (shape.kind === 'task') return this.weightOf(shape.node);
    let weight = this.weights.get(shape);
    if (weight === undefined) this.weights.set(shape, (weight = this.weighAnew(shape)));
    return weight;
  }

  private weighAnew(shape: Exclude<Shape, { kind: 'task' }>): number {
    if (shape.kind === 'tangle') return this.weighTangle(shape);
    if (shape.kind === 'times') return shape.copies * this.weigh(shape.part);
    this.budget.tick(shape.parts.length);
    let weight = 0;
    for (const part of shape.parts) {
      weight = shape.kind === 'all' ? weight + this.weigh(part) : Math.max(weight, this.weigh(part));
    }
    return weight;
  }

  private weighTangle(tangle: Tangle): number {
    const { items, depth } = tangle.part;
    const weightOf = ({ id, node, runs }: Item): number => {
      let weight = runs === false ? 0 : this.weightOf(id);
      for (const { copies } of node.repeats.slice(depth)) weight = Math.min(countless, weight * copies);
      return weight;
    };
    const antichain = heaviestAntichain(items, weightOf, this.budget);
    this.antichains.set(tangle, antichain);
    return sum(antichain.map(weightOf));
  }
}

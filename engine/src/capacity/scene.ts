import type { Bounds } from '../base/bounds';
import { groupBy, memoised } from '../base/collections';
import { countless, instancesOf, type Cap, type Costs, type NodeId } from '../limits';
import type { Running } from '../model/capacity';
import type { Effort } from './effort';
import { Heaviest } from './graph/heaviest';
import type { Layout } from './graph/layout';
import type { Shape } from './graph/shape';
import { packGreedily } from './packing/greedy';
import { pack, type Packed } from './packing/pack';
import { chargesOf, type Bin, type Load, type Packing } from './packing/packing';

export interface Peak extends Bounds {
  /** `lo` instances that can run together. */
  readonly witness: () => Running[];
}

/** A cap that one run can ask up to `demand` of. */
export interface Strained extends Pick<Cap, 'size' | 'per' | 'costs'> {
  readonly demand: number;
}

/** The caps that can fill. Those that charge every task alike are plain counts. */
export interface Constraints {
  readonly inAll: number;
  readonly inEachRun: number;
  readonly caps: readonly Strained[];
}

/** One layout, and the tasks in it that are to be counted. */
export class Scene {
  private readonly copies: readonly number[];
  private readonly demands = new Map<Costs | undefined, Bounds>();
  private reachable?: Map<Shape, Set<NodeId>>;
  private nodesByTask?: Map<NodeId, NodeId[]>;

  /** The layout holds `span` runs. With `isCounted` false for a task, the peak is sought among the others. */
  constructor(
    readonly layout: Layout,
    private readonly span: number,
    isCounted: (task: NodeId) => boolean,
    private readonly effort: Effort,
  ) {
    this.copies = layout.nodes.map(({ task, copies, takesSlot }) => (takesSlot && isCounted(task) ? copies : 0));
  }

  /** The most that can be asked at once at these costs, or at one for each task. */
  demandOf(costs?: Costs): Bounds {
    return memoised(this.demands, costs, () => {
      const { lower, upper } = this.layout;
      const hi = this.weigh(upper, costs);
      return { lo: lower === upper ? hi : this.weigh(lower, costs), hi };
    });
  }

  /** The peak of `times` copies of the layout, side by side. */
  peak(times: number, constraints: Constraints): Peak {
    const { lower, upper } = this.layout;
    const { inAll, inEachRun, caps } = constraints;
    const width = this.demandOf();
    const ceilingAt = (widest: number): number => Math.min(inAll, times * Math.min(widest, inEachRun * this.span));
    const packingOf = (shape: Shape, widest: number): Packing =>
      this.packing(shape, times, constraints, ceilingAt(widest));

    if (caps.length === 0 && (this.span === 1 || inEachRun === Infinity)) {
      const witness = (): Running[] => {
        const packing = packingOf(lower, width.lo);
        return this.witnessOf(packGreedily(packing, chargesOf(packing.bins), this.effort.budget, () => 1));
      };
      return { lo: ceilingAt(width.lo), hi: ceilingAt(width.hi), witness };
    }
    const packed = pack(packingOf(lower, width.lo), this.effort);
    const isSettled = lower === upper || packed.load.count === ceilingAt(width.hi);
    const { hi }: Packed = isSettled ? packed : pack(packingOf(upper, width.hi), this.effort);
    return { lo: packed.load.count, hi, witness: () => this.witnessOf(packed.load) };
  }

  private packing(shape: Shape, runs: number, { inEachRun, caps }: Constraints, ceiling: number): Packing {
    const { nodes } = this.layout;
    const copies = [...this.copies];
    const bins: Bin[] = [];
    const isSingleRun = runs === 1 && this.span === 1;
    const runLimit: Strained[] =
      inEachRun < Infinity && !isSingleRun
        ? [
            {
              size: inEachRun,
              per: 'run',
              costs: new Map(nodes.map(({ task }) => [task, 1])),
              demand: this.demandOf().hi / this.span,
            },
          ]
        : [];
    for (const { size, per, costs, demand } of [...caps, ...runLimit]) {
      const isPerRun = per === 'run' && runs > 1;
      for (const members of this.membersOf(costs, per === 'run')) {
        const [[node, cost] = [0, 1]] = members;
        // A bin that one task has to itself is only a lower number of copies.
        const isPrivate = members.size === 1 && nodes[node]?.repeats.length === 0 && (isPerRun || runs === 1);
        if (isPrivate) copies[node] = Math.min(copies[node] ?? 0, Math.floor(size / cost));
        else bins.push({ size, isPerRun, costs: members, demand: per === 'run' ? demand : demand * this.span });
      }
    }
    const repeatsOf = (node: NodeId): number =>
      (nodes[node]?.repeats ?? []).reduce((total, repeat) => Math.min(countless, total * repeat.copies), 1);
    return { shape, runs, bins, ceiling, repeatsOf, copiesOf: (node) => copies[node] ?? 0 };
  }

  /** Turns costs by task into costs by node of the layout: one map, or one for each of its runs. */
  private membersOf(costs: Costs, isPerRun: boolean): Costs[] {
    const { nodes } = this.layout;
    const hasOneNodePerTask = nodes.at(-1)?.task === nodes.length - 1;
    if (hasOneNodePerTask) return [costs];
    const byTask = (this.nodesByTask ??= groupBy(nodes.keys(), (node) => nodes[node]?.task ?? node));
    const members = [...costs].flatMap(([task, cost]) => (byTask.get(task) ?? []).map((node) => [node, cost] as const));
    return [...groupBy(members, ([node]) => (isPerRun ? nodes[node]?.run : 0)).values()].map((run) => new Map(run));
  }

  private weigh(shape: Shape, costs?: Costs): number {
    const { nodes } = this.layout;
    const [members] = costs ? this.membersOf(costs, false) : [];
    // There may be a cap for every task, so one task's demand must not cost a walk of the graph.
    if (members?.size === 1) {
      const [[id, cost] = [0, 0]] = members;
      const node = nodes[id];
      return node && this.copies[id] && this.runnableIn(shape).has(id) ? cost * instancesOf(node) : 0;
    }
    const weightOf = (node: NodeId): number => (this.copies[node] ?? 0) * (costs ? (members?.get(node) ?? 0) : 1);
    return new Heaviest(shape, weightOf, this.effort.budget).weight;
  }

  private runnableIn(whole: Shape): Set<NodeId> {
    return memoised((this.reachable ??= new Map<Shape, Set<NodeId>>()), whole, () => {
      const runnable = new Set<NodeId>();
      const shapes = new Set([whole]);
      for (const shape of shapes) {
        if (shape.kind === 'task') runnable.add(shape.node);
        else if (shape.kind === 'times') shapes.add(shape.part);
        else if (shape.kind !== 'tangle') for (const part of shape.parts) shapes.add(part);
        else for (const { id, runs } of shape.part.items) if (runs) runnable.add(id);
      }
      return runnable;
    });
  }

  private witnessOf({ shares }: Load): Running[] {
    const running = shares.flatMap(({ node, run, runs, copies }) => {
      const placed = this.layout.nodes[node];
      return placed ? [{ task: placed.id, run: run + placed.run, copies, ...(runs > 1 && { runs }) }] : [];
    });
    const alike = groupBy(running, ({ task, run, runs = 1 }) => `${run} ${runs} ${task}`);
    return [...alike.values()].map((same) => ({
      ...same[0],
      copies: same.reduce((total, { copies }) => total + copies, 0),
    }));
  }
}

import type { Bounds } from '../base/bounds';
import { memoised } from '../base/collections';
import { instancesOf, type Cap, type Costs, type NodeId, type TaskNode, type Workload } from '../limits';
import type { LimitName } from '../model/capacity';
import type { Effort } from './effort';
import { layoutOf, type Layout } from './graph/layout';
import { unrollRuns } from './graph/unroll';
import { Scene, type Constraints, type Peak, type Strained } from './scene';

/** Limits that are given another size than their own. `Infinity` removes one. */
export type Raised = ReadonlyMap<LimitName, number>;

/** Runs that wait on each other are written out as one graph, up to this size. */
const maxUnrolledNodes = 8192;
const maxUnrolledRuns = 160;

const idle: Peak = { lo: 0, hi: 0, witness: () => [] };

/** Layouts depend on the graph alone, so every question about a problem shares them. */
const layouts = new WeakMap<readonly TaskNode[], Map<string, Layout>>();

/** Finds the peak of one workload, as it stands and with limits raised. */
export class Solver {
  private readonly scenes = new Map<string, Scene>();
  private readonly peaks = new Map<string, Peak>();
  private readonly spreads = new Map<Costs, Spread>();
  private readonly counted: number;
  private readonly hasPast: boolean;

  /** The peak is sought among the tasks that `isCounted` accepts, and is at most `ceiling`. */
  constructor(
    readonly workload: Workload,
    private readonly effort: Effort,
    private readonly ceiling = Infinity,
    private readonly isCounted: (task: NodeId) => boolean = () => true,
  ) {
    this.counted = workload.nodes.filter(({ takesSlot }, task) => takesSlot && isCounted(task)).length;
    this.hasPast = workload.runs > 1 && workload.nodes.some(({ previous }) => previous.length > 0);
  }

  peak(raised: Raised = new Map()): Peak {
    return memoised(this.peaks, JSON.stringify([...raised].sort()), () => this.solve(raised));
  }

  /** The most that one run can ask at these costs when no limit holds it back. */
  demandOf(costs: Costs): Bounds {
    return this.scene(new Set(), 1).demandOf(costs);
  }

  /** The limits that can hold anything back, each with a size at which it no longer does. */
  strainedLimits(): Map<LimitName, number> {
    const { caps, runs, activeRuns, pastLimit } = this.workload;
    const strained = new Map<LimitName, number>();
    for (const { limit, size, per, costs } of caps) {
      const demand = Math.max(this.demandOf(costs).hi * (per === 'run' ? 1 : runs), this.spreadOf(costs).heaviest);
      if (demand > size) strained.set(limit, Math.max(demand, strained.get(limit) ?? 0));
    }
    if (runs > activeRuns.size) strained.set(activeRuns.limit, runs);
    if (this.hasPast) strained.set(pastLimit, Infinity);
    return strained;
  }

  private solve(raised: Raised): Peak {
    const { activeRuns, pastLimit } = this.workload;
    const sizeOf = ({ limit, size }: Pick<Cap, 'limit' | 'size'>): number => Math.max(size, raised.get(limit) ?? 0);
    const runs = Math.min(this.workload.runs, sizeOf(activeRuns));
    if (runs <= 0) return idle;
    const caps = this.workload.caps.map((cap) => ({ ...cap, size: sizeOf(cap) })).filter(({ size }) => size < Infinity);
    const stuck = this.stuckUnder(caps);
    const scene = this.scene(stuck, 1);
    const constraints = this.constraintsOf(caps, scene, runs);
    const areRunsApart = runs === 1 || !this.hasPast || raised.has(pastLimit);
    return areRunsApart ? scene.peak(runs, constraints) : this.peakWithPast(runs, stuck, constraints);
  }

  /** Writes out as many runs as it can afford. The rest are bounded from above by forgetting their order. */
  private peakWithPast(runs: number, stuck: ReadonlySet<NodeId>, constraints: Constraints): Peak {
    const scene = this.scene(stuck, 1);
    const first = scene.peak(1, constraints);
    if (first.lo === constraints.inAll) return first;
    const span = Math.min(runs, maxUnrolledRuns, Math.max(2, Math.floor(maxUnrolledNodes / scene.layout.nodes.length)));
    const unrolled = this.scene(stuck, span).peak(1, constraints);
    if (span === runs && unrolled.lo === unrolled.hi) return unrolled;
    const relaxed = scene.peak(runs, { ...constraints, caps: [...constraints.caps, ...this.oneRunEach(scene)] });
    const { lo, witness } = unrolled.lo >= first.lo ? unrolled : first;
    return { lo, witness, hi: Math.min(relaxed.hi, span === runs ? unrolled.hi : Infinity) };
  }

  /** What is left of the waits on the past when the order of runs is forgotten. A skip would let a run overtake. */
  private oneRunEach({ layout }: Scene): Strained[] {
    const skippable = new Set(layout.nodes.filter((_, node) => layout.mayBeSkipped(node)).map(({ task }) => task));
    return this.workload.nodes.flatMap((node, task) => {
      if (node.previous.length === 0 || skippable.has(task) || node.copies === 0) return [];
      return [{ size: instancesOf(node), per: 'dag', costs: new Map([[task, 1]]), demand: instancesOf(node) }];
    });
  }

  private constraintsOf(caps: readonly Cap[], scene: Scene, runs: number): Constraints {
    const counts = { inAll: this.ceiling, inEachRun: Infinity };
    const uneven: Strained[] = [];
    this.effort.budget.tick(caps.length);
    for (const { size, per, costs } of caps) {
      const demand = scene.demandOf(costs).hi;
      if (demand * (per === 'run' ? 1 : runs) <= size) continue;
      const { evenCost } = this.spreadOf(costs);
      const scope = per === 'run' ? 'inEachRun' : 'inAll';
      if (evenCost) counts[scope] = Math.min(counts[scope], Math.floor(size / evenCost));
      else uneven.push({ size, per, costs, demand });
    }
    // A cap that has room for all that the counts let through cannot fill either.
    const canFill = ({ size, per, costs }: Strained): boolean =>
      this.spreadOf(costs).heaviest * Math.min(counts.inAll, counts.inEachRun * (per === 'run' ? 1 : runs)) > size;
    return { ...counts, caps: uneven.filter(canFill) };
  }

  /** The tasks that would not fit even alone. */
  private stuckUnder(caps: readonly Cap[]): Set<NodeId> {
    const stuck = new Set<NodeId>();
    for (const { size, costs } of caps) {
      if (this.spreadOf(costs).heaviest <= size) continue;
      for (const [task, cost] of costs) if (cost > size && this.workload.nodes[task]?.copies !== 0) stuck.add(task);
    }
    return stuck;
  }

  private spreadOf(costs: Costs): Spread {
    return memoised(this.spreads, costs, () => {
      const counted = new Set<number>();
      let [heaviest, members] = [0, 0];
      for (const [task, cost] of costs) {
        heaviest = Math.max(heaviest, cost);
        if (!this.isCounted(task)) continue;
        counted.add(cost);
        members++;
      }
      return { heaviest, evenCost: members === this.counted && counted.size === 1 ? [...counted][0] : undefined };
    });
  }

  private scene(stuck: ReadonlySet<NodeId>, span: number): Scene {
    const { nodes } = this.workload;
    const key = `${span} ${[...stuck].join()}`;
    return memoised(this.scenes, key, () => {
      const known = layouts.get(nodes) ?? new Map<string, Layout>();
      layouts.set(nodes, known);
      this.effort.budget.tick(16 * span * nodes.length);
      const layout = memoised(known, key, () => layoutOf(unrollRuns(nodes, span), stuck, this.effort.isCancelled));
      return new Scene(layout, span, this.isCounted, this.effort);
    });
  }
}

interface Spread {
  readonly heaviest: number;
  /** Set when every counted task has this same cost. */
  readonly evenCost?: number;
}

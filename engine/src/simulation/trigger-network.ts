import type { StepBudget } from '../base/budget';
import { getOrInsert } from '../base/collections';
import {
  graphShapeKey,
  instanceCountPerRun,
  type UpstreamStateClause,
  type NodeId,
  type WorkloadTask,
} from '../limits';
import { chooseBranchSkips } from './branch-choices';

/** The copies of one task within one copy of each of its mapped groups. They become ready together. */
export interface InstanceBatch {
  /** Its place in `TriggerRuleNetwork.cells`. */
  readonly index: number;
  readonly node: NodeId;
  readonly task: Omit<WorkloadTask, 'id'>;
  readonly copies: number;
  /** The map index of the first copy, or -1 for a task that has only one instance. */
  readonly firstIndex: number;
  /** True when the task has no upstream dependency in its own DAG run. */
  readonly isRoot: boolean;
  /** The indexes of the gates to count down whenever one of these instances succeeds or is skipped. */
  readonly feeds: Record<TaskEndState, number[]>;
}

export type TaskEndState = 'success' | 'skipped';

/** A counter that fires once, after `inputs` signals: it signals the gates in `feeds`, and starts or skips tasks. */
export interface CountdownGate {
  readonly inputs: number;
  readonly feeds: number[];
  readonly starts?: InstanceBatch;
  readonly skips?: InstanceBatch;
}

/** A DAG's trigger rules as countdown gates, so that simulating a run takes one step per edge even with wide joins. */
export interface TriggerRuleNetwork {
  readonly cells: readonly InstanceBatch[];
  readonly gates: readonly CountdownGate[];
}

/** The copy index in each enclosing repetition, keyed by the repetition's id. */
type RepetitionIndexes = ReadonlyMap<string, number>;

/** A search simulates the same DAGs many times. */
const networksByNodes = new WeakMap<readonly WorkloadTask[], TriggerRuleNetwork>();

/**
 * DAGs of one shape, as a factory makes them, share a network. With one each, a simulation of thousands of DAGs would
 * spend much of its time waiting for memory.
 */
export function createTriggerRuleNetworkFinder(
  budget: StepBudget,
): (nodes: readonly WorkloadTask[]) => TriggerRuleNetwork {
  const networksByShape = new Map<string, TriggerRuleNetwork>();
  return (nodes) => {
    let network = networksByNodes.get(nodes);
    if (!network) {
      network = getOrInsert(networksByShape, graphShapeKey(nodes), () => buildTriggerRuleNetwork(nodes, budget));
      networksByNodes.set(nodes, network);
    }
    return network;
  };
}

function buildTriggerRuleNetwork(nodes: readonly WorkloadTask[], budget: StepBudget): TriggerRuleNetwork {
  const gates: CountdownGate[] = [];
  let cellCount = 0;
  const placed = nodes.map((task, node) => {
    budget.tick(instanceCountPerRun(task));
    const copies = Math.max(1, task.copies);
    return allRepetitionIndexes(task).map((position, index) => {
      const firstIndex = instanceCountPerRun(task) > 1 ? index * copies : -1;
      const cell: InstanceBatch = {
        index: cellCount++,
        node,
        task,
        copies,
        firstIndex,
        isRoot: !task.runsWhen.some(clauseNeedsWaiting),
        feeds: { success: [], skipped: [] },
      };
      return { position, cell };
    });
  });

  const gate = (
    inputs: readonly number[],
    needed: number,
    { starts, skips }: Pick<CountdownGate, 'starts' | 'skips'> = {},
  ): number => {
    budget.tick(1 + inputs.length);
    for (const input of inputs) gates[input]?.feeds.push(gates.length);
    return gates.push({ inputs: needed, feeds: [], starts, skips }) - 1;
  };

  const signals = new Map<string, Map<string, number>>();
  /** A gate that fires when the instances of `parent` in the same group copies as `position` satisfy the clause. */
  const signal = (
    parent: NodeId,
    { needs, state }: Omit<UpstreamStateClause, 'of'>,
    position: RepetitionIndexes,
  ): number => {
    const common = nodes[parent]?.repeats.map(({ id }) => id).filter((id) => position.has(id)) ?? [];
    const keyOf = (at: RepetitionIndexes): string => common.map((id) => at.get(id)).join();
    const byCopy = getOrInsert(signals, JSON.stringify([parent, needs, state, common]), () => {
      const made = new Map<string, number>();
      const cells = placed[parent] ?? [];
      const copiesInAll = cells.reduce((total, { cell }) => total + cell.copies, 0);
      const each = copiesInAll / new Set(cells.map((one) => keyOf(one.position))).size;
      for (const { position: at, cell } of cells) {
        const counter = getOrInsert(made, keyOf(at), () => gate([], needs === 'all' ? each : 1));
        if (state !== 'skipped') cell.feeds.success.push(counter);
        if (state !== 'success') cell.feeds.skipped.push(counter);
      }
      return made;
    });
    return byCopy.get(keyOf(position)) ?? gate([], 1);
  };

  const whenAll = (
    clauses: readonly UpstreamStateClause[],
    position: RepetitionIndexes,
    action: Pick<CountdownGate, 'starts' | 'skips'>,
  ): void => {
    const inputs = clauses.filter(clauseNeedsWaiting).map((clause) => {
      const parents = clause.of.map((parent) => signal(parent, clause, position));
      return gate(parents, clause.needs === 'all' ? parents.length : 1);
    });
    gate(inputs, inputs.length, action);
  };

  const skippers = chooseBranchSkips(nodes);
  for (const [node, { runsWhen, skippedWhen }] of nodes.entries()) {
    const byChoice = (skippers.get(node) ?? []).map((by): UpstreamStateClause[] => [
      { needs: 'any', of: [by], state: 'success' },
    ]);
    for (const { position, cell } of placed[node] ?? []) {
      whenAll(runsWhen, position, { starts: cell });
      for (const clauses of [...skippedWhen, ...byChoice]) whenAll(clauses, position, { skips: cell });
    }
  }
  return { cells: placed.flat().map(({ cell }) => cell), gates };
}

/** An `all` clause over no tasks is true from the start. */
function clauseNeedsWaiting({ needs, of }: UpstreamStateClause): boolean {
  return needs === 'any' || of.length > 0;
}

function allRepetitionIndexes({ repeats }: WorkloadTask): RepetitionIndexes[] {
  return repeats.reduce<RepetitionIndexes[]>(
    (outer, { id, copies }) =>
      outer.flatMap((position) => Array.from({ length: copies }, (_, copy) => new Map(position).set(id, copy))),
    [new Map()],
  );
}

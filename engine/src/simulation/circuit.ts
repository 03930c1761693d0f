import type { Budget } from '../base/budget';
import { memoised } from '../base/collections';
import { instancesOf, type Clause, type NodeId, type TaskNode } from '../limits';
import { chosenSkips } from './choices';

/** The copies of one task within one copy of each of its mapped groups. They become ready together. */
export interface Cell {
  readonly node: NodeId;
  readonly copies: number;
  /** The map index of its first copy; -1 for a task that stands once. */
  readonly firstIndex: number;
  /** True when it waits for nothing in its own run. */
  readonly isRoot: boolean;
  /** The gates that count each of its instances as it succeeds or is skipped. */
  readonly feeds: Record<Outcome, number[]>;
}

export type Outcome = 'success' | 'skipped';

/** Counts its inputs down, and fires once at zero. */
export interface Gate {
  readonly inputs: number;
  readonly feeds: number[];
  readonly starts?: Cell;
  readonly skips?: Cell;
}

/** A DAG's trigger rules as gates, so that a run costs one step for each edge however wide its joins are. */
export interface Circuit {
  readonly cells: readonly Cell[];
  readonly gates: readonly Gate[];
}

/** Which copy of each shared repeat, by the repeat's id. */
type Position = ReadonlyMap<string, number>;

export function circuitOf(nodes: readonly TaskNode[], budget: Budget): Circuit {
  const gates: Gate[] = [];
  const placed = nodes.map((task, node) => {
    budget.tick(instancesOf(task));
    const copies = Math.max(1, task.copies);
    return positionsOf(task).map((position, index) => {
      const firstIndex = instancesOf(task) > 1 ? index * copies : -1;
      const cell: Cell = {
        node,
        copies,
        firstIndex,
        isRoot: !task.runsWhen.some(isAWait),
        feeds: { success: [], skipped: [] },
      };
      return { position, cell };
    });
  });

  const gate = (inputs: readonly number[], needed: number, action: Pick<Gate, 'starts' | 'skips'> = {}): number => {
    budget.tick(1 + inputs.length);
    for (const input of inputs) gates[input]?.feeds.push(gates.length);
    return gates.push({ inputs: needed, feeds: [], ...action }) - 1;
  };

  const signals = new Map<string, Map<string, number>>();
  /** Fires when the instances of `parent` that lie in the same copy of each group as `position` meet the clause. */
  const signal = (parent: NodeId, { needs, state }: Omit<Clause, 'of'>, position: Position): number => {
    const common = nodes[parent]?.repeats.map(({ id }) => id).filter((id) => position.has(id)) ?? [];
    const keyOf = (at: Position): string => common.map((id) => at.get(id)).join();
    const byCopy = memoised(signals, JSON.stringify([parent, needs, state, common]), () => {
      const made = new Map<string, number>();
      const cells = placed[parent] ?? [];
      const copiesInAll = cells.reduce((total, { cell }) => total + cell.copies, 0);
      const each = copiesInAll / new Set(cells.map((one) => keyOf(one.position))).size;
      for (const { position: at, cell } of cells) {
        const counter = memoised(made, keyOf(at), () => gate([], needs === 'all' ? each : 1));
        if (state !== 'skipped') cell.feeds.success.push(counter);
        if (state !== 'success') cell.feeds.skipped.push(counter);
      }
      return made;
    });
    return byCopy.get(keyOf(position)) ?? gate([], 1);
  };

  const whenAll = (clauses: readonly Clause[], position: Position, action: Pick<Gate, 'starts' | 'skips'>): void => {
    const inputs = clauses.filter(isAWait).map((clause) => {
      const parents = clause.of.map((parent) => signal(parent, clause, position));
      return gate(parents, clause.needs === 'all' ? parents.length : 1);
    });
    gate(inputs, inputs.length, action);
  };

  const skippers = chosenSkips(nodes);
  for (const [node, { runsWhen, skippedWhen }] of nodes.entries()) {
    const byChoice = (skippers.get(node) ?? []).map((by): Clause[] => [{ needs: 'any', of: [by], state: 'success' }]);
    for (const { position, cell } of placed[node] ?? []) {
      whenAll(runsWhen, position, { starts: cell });
      for (const clauses of [...skippedWhen, ...byChoice]) whenAll(clauses, position, { skips: cell });
    }
  }
  return { cells: placed.flat().map(({ cell }) => cell), gates };
}

/** `all` of none holds from the start. */
function isAWait({ needs, of }: Clause): boolean {
  return needs === 'any' || of.length > 0;
}

function positionsOf({ repeats }: TaskNode): Position[] {
  return repeats.reduce<Position[]>(
    (outer, { id, copies }) =>
      outer.flatMap((position) => Array.from({ length: copies }, (_, copy) => new Map(position).set(id, copy))),
    [new Map()],
  );
}

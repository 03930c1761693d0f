import { Budget, OutOfSteps, type IsCancelled } from '../../base/budget';
import { sum } from '../../base/collections';
import { instancesOf, type NodeId } from '../../limits';
import { Conditions } from './conditions';
import { Decomposer, UnevenCopies } from './decompose';
import { Fates } from './fates';
import type { Item } from './part';
import type { Shape } from './shape';
import { tellsCopiesApart, unevenRepeats } from './uneven';
import { unrollCopies, type Placement } from './unroll';
import { racingClause, waitsOf, type Waits } from './waits';

/** What a graph lets run together. The two shapes are one object unless the graph was too intricate. */
export interface Layout {
  readonly nodes: readonly Placement[];
  /** Each of its sets can really run together. */
  readonly lower: Shape;
  /** Whatever can run together lies within one of its sets. */
  readonly upper: Shape;
  /** False for the tasks that are known to be skipped in no run. */
  readonly mayBeSkipped: (node: NodeId) => boolean;
}

/** Taking a plain graph apart needs a few steps for each node; the rest is for trying cases. */
const stepsPerNode = 16;
const maxCaseSteps = 60_000;
const maxUnrolledCopies = 200;

/** `stuck` has the tasks that no cap will ever let start. */
export function layoutOf(nodes: readonly Placement[], stuck: ReadonlySet<NodeId>, isCancelled?: IsCancelled): Layout {
  const graph = waitsOf(nodes);
  const canStart = (id: NodeId): boolean => !stuck.has(nodes[id]?.task ?? id);
  const attempt: Attempt = (build, steps = maxCaseSteps) => {
    const budget = new Budget(steps + stepsPerNode * nodes.length, isCancelled);
    const conditions = new Conditions(budget);
    return build(conditions, new Decomposer(conditions, budget));
  };

  try {
    return { nodes, ...exactShapes(graph, canStart, attempt) };
  } catch (error) {
    if (!(error instanceof UnevenCopies || error instanceof OutOfSteps)) throw error;
    const isSmall = sum(nodes.map((node) => Math.max(1, instancesOf(node)))) <= maxUnrolledCopies;
    if (error instanceof UnevenCopies && isSmall) return layoutOf(unrollCopies(nodes), stuck, isCancelled);
    return { nodes, ...boundingShapes(graph, canStart, attempt) };
  }
}

/** Runs `build` on a fresh budget. May throw `OutOfSteps`. */
type Attempt = <T>(build: (conditions: Conditions, decomposer: Decomposer) => T, steps?: number) => T;
type Shapes = Omit<Layout, 'nodes'>;

function exactShapes(graph: readonly Waits[], canStart: (node: NodeId) => boolean, attempt: Attempt): Shapes {
  return attempt((conditions, decomposer) => {
    const fates = new Fates(graph, canStart, conditions);
    const shape = decomposer.shapeOf(exactItems(graph, fates));
    return { lower: shape, upper: shape, mayBeSkipped: (id) => fates.all[id]?.skipped !== false };
  });
}

/** In the lower shape every task waits for all its parents; in the upper, as little as it might. */
function boundingShapes(graph: readonly Waits[], canStart: (node: NodeId) => boolean, attempt: Attempt): Shapes {
  const patient = (waits: readonly Waits[], steps?: number): Shape =>
    attempt((conditions, decomposer) => {
      const fates = new Fates(waits, canStart, conditions, true);
      return decomposer.shapeOf(fates.all.map((fate) => ({ ...fates.itemOf(fate), ways: undefined })));
    }, steps);
  const upper = attempt((_, decomposer) => decomposer.shapeOf(hastyItems(graph, canStart)), Infinity);
  try {
    return { lower: patient(graph), upper, mayBeSkipped: () => true };
  } catch (error) {
    if (!(error instanceof OutOfSteps)) throw error;
    return { lower: patient(graph.map(withOneOutcome), Infinity), upper, mayBeSkipped: () => true };
  }
}

function exactItems(graph: readonly Waits[], fates: Fates): Item[] {
  const items = fates.all.map((fate) => fates.itemOf(fate));
  if (graph.every(({ node }) => node.copies <= 1 && node.repeats.length === 0)) return items;
  const uneven = unevenRepeats(graph);
  if (tellsCopiesApart(fates.all, uneven)) throw new UnevenCopies();
  return items.map((item) => (item.node.repeats.some(({ id }) => uneven.has(id)) ? { ...item, isUneven: true } : item));
}

function withOneOutcome(waits: Waits): Waits {
  const decisions = waits.decisions.map((decision) => ({
    ...decision,
    outcomes: decision.outcomes.toSorted((a, b) => a.length - b.length).slice(0, 1),
  }));
  return { ...waits, decisions };
}

/** Every arm of every branch runs, and a task that might not wait for all of its parents waits for none. */
function hastyItems(graph: readonly Waits[], canStart: (node: NodeId) => boolean): Item[] {
  const succeeds = new Set<NodeId>();
  const skips = new Set<NodeId>();
  const reached = { success: succeeds, skipped: skips };
  const mayHold = (clauses: Waits['node']['runsWhen']): boolean =>
    clauses.every(({ needs, of, state }) => {
      const mayReach = (id: NodeId): boolean =>
        state === 'done' ? succeeds.has(id) || skips.has(id) : reached[state].has(id);
      return needs === 'all' ? of.every(mayReach) : of.some(mayReach);
    });
  return graph.map(({ id, node, parents, skippers, isSkipAwaited, decisions }) => {
    const starts = canStart(id) && mayHold(node.runsWhen);
    const isRuledOut = skippers.length > 0 || node.skippedWhen.some(mayHold);
    if (starts) succeeds.add(id);
    if (isRuledOut || decisions.some(({ outcomes }) => outcomes.flat().includes(id))) skips.add(id);

    const only = parents.length === 1 ? graph[parents[0] ?? id]?.node : undefined;
    const hasOneParent = only !== undefined && instancesOf(only) <= 1 && node.runsWhen.length > 0;
    const startsEarly = node.runsWhen.length === 0 || racingClause(node.runsWhen) !== undefined;
    const isHasty = !hasOneParent && (startsEarly || (isRuledOut && isSkipAwaited));
    return { id, node, runs: starts && node.takesSlot, parents: isHasty ? [] : parents };
  });
}

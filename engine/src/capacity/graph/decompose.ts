import type { Budget } from '../../base/budget';
import { memoised } from '../../base/collections';
import type { Choice, Condition, Conditions } from './conditions';
import { conditionsOf, keyOf, markDone, tidy, type Item, type Part } from './part';
import { nothing, type Shape, type Tangle } from './shape';
import { barriersOf, cutsOf, endsOf, independentGroups } from './splits';

/** Thrown when the copies of a repeat cannot be treated alike, and have to be written out. */
export class UnevenCopies extends Error {}

/** Each level of nesting is another pass over the items; below this one, a flow is cheaper. */
const maxNesting = 10;
/** Keeps the recursion within the call stack. */
const maxLevels = 400;

/** Takes a graph apart into stages, independent lanes and copies, and tries each case where it will not come apart. */
export class Decomposer {
  private readonly known = new Map<string, Shape>();

  constructor(
    private readonly conditions: Conditions,
    private readonly budget: Budget,
  ) {}

  shapeOf(items: readonly Item[], depth = 0, level = 0): Shape {
    return this.ofTidy({ items: tidy(items), depth }, level);
  }

  /** One step further into a tangle, for when its antichains have to be told apart by more than their weight. */
  untangle({ part }: Tangle): Shape {
    this.budget.tick(part.items.length);
    return this.split(part, 0) ?? this.byLastTask(part, 0);
  }

  private ofTidy(part: Part, level: number): Shape {
    const { items, depth } = part;
    this.budget.tick(level > maxLevels ? Infinity : items.length);
    if (items.length < 2) return items[0] ? alone(items[0], depth) : nothing;
    const isPlain = items.every(({ runs, ways }) => typeof runs === 'boolean' && !ways);
    if (isPlain) {
      const split = level < maxNesting ? this.split(part, level + 1) : undefined;
      return split ?? memoised(this.known, keyOf(part), () => ({ kind: 'tangle', part }));
    }
    return memoised(this.known, keyOf(part), () => this.split(part, level + 1) ?? this.byCases(part, level + 1));
  }

  private split(part: Part, level: number): Shape | undefined {
    return this.byLanes(part, level) ?? this.byStages(part, level) ?? this.byCopies(part, level);
  }

  private byLanes({ items, depth }: Part, level: number): Shape | undefined {
    const isScattered = items.every(({ runs, parents }) => runs === true && parents.length === 0);
    if (isScattered) return { kind: 'all', parts: items.map((item) => alone(item, depth)) };
    const lanes = independentGroups(items, (item) => this.choicesOf(item));
    if (lanes.length === 1) return undefined;
    return { kind: 'all', parts: lanes.map((lane) => this.ofTidy({ items: lane, depth }, level)) };
  }

  private byStages(part: Part, level: number): Shape | undefined {
    const { items, depth } = part;
    if (items.some(({ isDone }) => isDone)) return undefined;
    const cuts = cutsOf(part);
    const [firstCut] = cuts;
    if (firstCut === undefined) return undefined;

    // Work may still be going on upstream of an item with a choice of ways, even when that item is done.
    const firstLeak = items.findIndex(({ ways }) => ways);
    const tightCuts = firstLeak < 0 ? cuts : cuts.filter((cut) => cut <= firstLeak);
    if (tightCuts.length > 0) {
      const stages = [0, ...tightCuts].map((start, index) => items.slice(start, tightCuts[index]));
      const shapeOfStage = (stage: Item[]): Shape =>
        stage.length === 1 && stage[0] ? alone(stage[0], depth) : this.shapeOf(stage, depth, level);
      return { kind: 'one', parts: stages.map(shapeOfStage) };
    }
    const before = items.slice(0, firstCut);
    const ends = new Set(endsOf(before));
    const later = items.map((item) => (ends.has(item) ? markDone(item) : item));
    return this.oneOf([before, later], depth, level);
  }

  private byCopies({ items, depth }: Part, level: number): Shape | undefined {
    const repeat = items[0]?.node.repeats[depth];
    const isWithin = (item: Item): boolean =>
      item.node.repeats[depth]?.id === repeat?.id && this.choicesOf(item).every((choice) => choice.depth > depth);
    if (!repeat || !items.every(isWithin)) return undefined;
    return { kind: 'times', copies: repeat.copies, part: this.ofTidy({ items, depth: depth + 1 }, level) };
  }

  private byCases(part: Part, level: number): Shape {
    const { items, depth } = part;
    const [choice] = items
      .flatMap((item) => this.choicesOf(item))
      .filter((open) => open.depth <= depth)
      .sort((a, b) => a.number - b.number);
    if (choice) {
      this.budget.tick(choice.options * items.length);
      const cases = Array.from({ length: choice.options }, (_, option) =>
        items.map((item) => rewritten(item, (condition) => this.conditions.given(condition, choice, option))),
      );
      return this.oneOf(cases, depth, level);
    }

    const undecided = items.findLast(({ ways }) => ways);
    if (!undecided?.ways) return this.byLastTask(part, level);
    if (undecided.isUneven && undecided.node.repeats.length > depth) throw new UnevenCopies();
    this.budget.tick(undecided.ways.length * items.length);
    const cases = undecided.ways.map(({ after }) =>
      items.map((item) => (item === undecided ? { ...item, parents: after, ways: undefined } : item)),
    );
    return this.oneOf(cases, depth, level);
  }

  /** Either a task at the end is not running, or all that it waits for is done. */
  private byLastTask(part: Part, level: number): Shape {
    const { items, depth } = part;
    for (const last of endsOf(items).toReversed()) {
      const barriers = barriersOf(part, last);
      if (barriers.size === 0) continue;
      const idle = items.filter((item) => item !== last);
      const running = items.map((item) => (barriers.has(item.id) ? markDone(item) : item));
      return this.oneOf([running, idle], depth, level);
    }
    throw new UnevenCopies();
  }

  private oneOf(cases: readonly (readonly Item[])[], depth: number, level: number): Shape {
    return { kind: 'one', parts: [...new Set(cases.map((items) => this.shapeOf(items, depth, level)))] };
  }

  private choicesOf(item: Item): readonly Choice[] {
    if (!item.ways) return this.conditions.choicesOf(item.runs);
    return conditionsOf(item).flatMap((condition) => this.conditions.choicesOf(condition));
  }
}

function alone({ id, node, runs }: Item, depth: number): Shape {
  if (runs === false) return nothing;
  let shape: Shape = { kind: 'task', node: id };
  for (const { copies } of node.repeats.slice(depth)) shape = { kind: 'times', copies, part: shape };
  return shape;
}

function rewritten(item: Item, convert: (condition: Condition) => Condition): Item {
  return { ...item, runs: convert(item.runs), ways: item.ways?.map((way) => ({ ...way, when: convert(way.when) })) };
}

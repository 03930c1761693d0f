import { uniqueBy } from '../../base/collections';
import type { NodeId, TaskNode } from '../../limits';
import { idOf, type Condition } from './conditions';

/** The tasks whose place at the moment of the peak is still open, parents first. */
export interface Part {
  readonly items: readonly Item[];
  /** How many repeats have been entered: the part lies within one copy of each. */
  readonly depth: number;
}

export interface Item {
  readonly id: NodeId;
  readonly node: TaskNode;
  /** When it runs and takes a slot. Otherwise it only passes waits on. */
  readonly runs: Condition;
  readonly parents: readonly NodeId[];
  /** Present while it may start, or be skipped, after only some of `parents`. */
  readonly ways?: readonly Way[];
  /** It is known to be done, and what that says about its parents has yet to be worked out. */
  readonly isDone?: boolean;
  /** The copies of some repeat that it lies in may fare differently. */
  readonly isUneven?: boolean;
}

/** One way for a task to get going or be skipped. */
export interface Way {
  readonly when: Condition;
  readonly after: readonly NodeId[];
}

/** Drops what can no longer matter: waits on tasks outside the part, idle ends, and what is done. */
export function tidy(items: readonly Item[]): readonly Item[] {
  for (;;) {
    const forward = withoutOutsiders(items);
    items = withoutEnds(forward);
    if (!forward.some(({ isDone, ways }) => isDone && !ways)) return items;
  }
}

function withoutOutsiders(items: readonly Item[]): Item[] {
  const open = new Set<NodeId>();
  const isOpen = (id: NodeId): boolean => open.has(id);
  const kept: Item[] = [];
  for (const original of items) {
    let item = original;
    if (item.ways) item = withWays(item, item.ways, isOpen);
    else if (!item.parents.every(isOpen)) item = { ...item, parents: item.parents.filter(isOpen) };
    if (item.parents.length === 0 && (item.runs === false || item.isDone)) continue;
    kept.push(item);
    if (!item.isDone) open.add(item.id);
  }
  return kept;
}

function withWays(item: Item, ways: readonly Way[], isOpen: (id: NodeId) => boolean): Item {
  const possible = ways.flatMap(({ when, after }) => (when === false ? [] : [{ when, after: after.filter(isOpen) }]));
  const isFree = possible.some(({ when, after }) => when === true && after.length === 0);
  const parents = isFree ? [] : [...new Set(possible.flatMap(({ after }) => after))];
  const isSettled = isFree || possible.every(({ after }) => after.length === parents.length);
  return { ...item, parents, ways: isSettled ? undefined : uniqueBy(possible, keyOfWay) };
}

function withoutEnds(items: readonly Item[]): Item[] {
  const done = new Set<NodeId>();
  const awaited = new Set<NodeId>();
  const kept: Item[] = [];
  for (const item of items.toReversed()) {
    const isDone = item.isDone === true || done.has(item.id);
    if (isDone && !item.ways) {
      for (const parent of item.parents) done.add(parent);
    } else if (isDone || item.runs !== false || awaited.has(item.id)) {
      for (const parent of item.parents) awaited.add(parent);
      kept.push(isDone ? markDone(item) : item);
    }
  }
  return kept.reverse();
}

export function markDone(item: Item): Item {
  return { ...item, runs: false, isDone: true };
}

export function conditionsOf({ runs, ways = [] }: Item): Condition[] {
  return [runs, ...ways.map(({ when }) => when)];
}

/** Whether each copy of `child` waits only for its own copy of `parent`, in the next repeat to be entered. */
export function isCopyToCopy(parent: Item, child: Item, depth: number): boolean {
  const repeat = child.node.repeats[depth];
  return repeat !== undefined && repeat.id === parent.node.repeats[depth]?.id;
}

/** Equal for parts that have the same shape. */
export function keyOf({ items, depth }: Part): string {
  const keyOfItem = ({ id, runs, parents, ways, isDone }: Item): string =>
    `${id}${isDone ? '!' : '?'}${idOf(runs)}<${ways ? ways.map(keyOfWay).join('|') : parents.join()}`;
  return `${depth} ${items.map(keyOfItem).join(' ')}`;
}

function keyOfWay({ when, after }: Way): string {
  return `${idOf(when)}:${after.join()}`;
}

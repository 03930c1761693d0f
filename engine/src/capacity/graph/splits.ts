import { groupBy } from '../../base/collections';
import type { NodeId } from '../../limits';
import type { Choice } from './conditions';
import { isCopyToCopy, type Item, type Part } from './part';

/** An element of a union-find structure. */
interface Cell {
  root?: Cell;
}

/** The groups of items that share no wait and no choice. */
export function independentGroups(items: readonly Item[], choicesOf: (item: Item) => readonly Choice[]): Item[][] {
  const cells = new Map<NodeId | Choice, Cell>();
  const rootOf = (key: NodeId | Choice): Cell => {
    let cell = cells.get(key);
    if (!cell) cells.set(key, (cell = {}));
    while (cell.root) {
      // Halves the path on the way up.
      cell.root = cell.root.root ?? cell.root;
      cell = cell.root;
    }
    return cell;
  };
  const join = (a: NodeId, b: NodeId | Choice): void => {
    const [first, second] = [rootOf(a), rootOf(b)];
    if (first !== second) first.root = second;
  };
  for (const item of items) {
    for (const parent of item.parents) join(item.id, parent);
    for (const choice of choicesOf(item)) join(item.id, choice);
  }
  return [...groupBy(items, ({ id }) => rootOf(id)).values()];
}

interface Vertex {
  readonly item: Item;
  readonly position: number;
  readonly parents: Vertex[];
  readonly children: Vertex[];
  parentsAhead: number;
  /** `last`: before the cut with no child there. `first`: after the cut with no parent there. */
  role: 'inner' | 'first' | 'last';
}

/**
 * The positions at which every item after waits for all the last items before. Such a cut is a prefix of any
 * topological order, so one sweep that counts the edges between the two fronts finds them all.
 */
export function cutsOf({ items, depth }: Part): number[] {
  const vertices = verticesOf(items);
  const sizes = { inner: 0, first: 0, last: 0 };
  let links = 0;
  const linksOf = (vertex: Vertex): number => {
    let total = 0;
    if (vertex.role === 'first') {
      for (const { role, item } of vertex.parents)
        if (role === 'last' && !isCopyToCopy(item, vertex.item, depth)) total++;
    } else if (vertex.role === 'last') {
      for (const { role, item } of vertex.children)
        if (role === 'first' && !isCopyToCopy(vertex.item, item, depth)) total++;
    }
    return total;
  };
  const cast = (vertex: Vertex, role: Vertex['role']): void => {
    links -= linksOf(vertex);
    sizes[vertex.role]--;
    vertex.role = role;
    sizes[role]++;
    links += linksOf(vertex);
  };

  for (const vertex of vertices) if (vertex.parents.length === 0) cast(vertex, 'first');
  const cuts: number[] = [];
  // An item with a choice of ways need not wait for all of its parents, so no cut may come between them.
  let blockedUntil = 0;
  for (const vertex of vertices.slice(0, -1)) {
    for (const parent of vertex.parents) if (parent.role === 'last') cast(parent, 'inner');
    cast(vertex, 'last');
    for (const child of vertex.children) {
      if (--child.parentsAhead === 0) cast(child, 'first');
      if (child.item.ways) blockedUntil = Math.max(blockedUntil, child.position);
    }
    if (links === sizes.first * sizes.last && vertex.position >= blockedUntil) cuts.push(vertex.position + 1);
  }
  return cuts;
}

function verticesOf(items: readonly Item[]): Vertex[] {
  const byId = new Map<NodeId, Vertex>();
  return items.map((item, position) => {
    const vertex: Vertex = { item, position, parents: [], children: [], parentsAhead: 0, role: 'inner' };
    for (const id of item.parents) {
      const parent = byId.get(id);
      if (!parent) continue;
      vertex.parentsAhead = vertex.parents.push(parent);
      parent.children.push(vertex);
    }
    byId.set(item.id, vertex);
    return vertex;
  });
}

/** The items that nothing else among them waits for. */
export function endsOf(items: readonly Item[]): Item[] {
  const awaited = new Set(items.flatMap(({ parents }) => parents));
  return items.filter(({ id }) => !awaited.has(id));
}

/** The nearest items of which every copy is done by the time that any copy of `item` runs. */
export function barriersOf({ items, depth }: Part, item: Item): Set<NodeId> {
  const barriers = new Set<NodeId>();
  const ownCopy = new Set(item.parents);
  for (const other of items.toReversed()) {
    if (!ownCopy.has(other.id)) continue;
    if (isCopyToCopy(other, item, depth)) for (const parent of other.parents) ownCopy.add(parent);
    else barriers.add(other.id);
  }
  return barriers;
}

import type { Budget } from '../../base/budget';
import { sum } from '../../base/collections';
import type { NodeId } from '../../limits';
import { heaviestCost, Room, type Bin, type Charge, type Charges } from './packing';

/** Tasks that are charged alike, and so are interchangeable as far as the bins go. */
export interface Kind {
  readonly index: number;
  readonly charges: readonly Charge[];
}

/** A number of instances for each kind. */
export type Counts = readonly number[];

export interface Kinds {
  readonly all: readonly Kind[];
  readonly of: (node: NodeId) => Kind;
}

export function kindsOf(bins: readonly Bin[], chargesOf: Charges): Kinds {
  const free: Kind = { index: 0, charges: [] };
  const numbers = new Map(bins.map((bin, number) => [bin, number]));
  const byKey = new Map([['', free]]);
  const byNode = new Map<NodeId, Kind>();
  for (const node of new Set(bins.flatMap(({ costs }) => [...costs.keys()]))) {
    const charges = chargesOf(node);
    const key = charges.map(({ bin, cost }) => `${String(numbers.get(bin))}:${cost}`).join();
    const kind = byKey.get(key) ?? { index: byKey.size, charges };
    byKey.set(key, kind);
    byNode.set(node, kind);
  }
  return { all: [...byKey.values()], of: (node) => byNode.get(node) ?? free };
}

/** The selections from `offered` that fit and to which nothing can be added. */
export function fullSelections(kinds: readonly Kind[], offered: Counts, budget: Budget): Counts[] {
  const selections: Counts[] = [];
  const room = new Room();
  const taken = offered.map(() => 0);
  const present = kinds.filter(({ index }) => (offered[index] ?? 0) > 0);
  const lastUser = new Map(present.flatMap((kind) => kind.charges.map(({ bin }) => [bin, kind] as const)));
  const visit = (position: number): void => {
    budget.tick(present.length);
    const kind = present[position];
    if (!kind) {
      const isFull = present.every(({ index, charges }) => taken[index] === offered[index] || room.for(charges) === 0);
      if (isFull) selections.push([...taken]);
      return;
    }
    const most = Math.min(offered[kind.index] ?? 0, room.for(kind.charges));
    // Leaving room helps only if a later kind can use it.
    const least = kind.charges.every(({ bin }) => lastUser.get(bin) === kind) ? most : 0;
    for (let count = most; count >= least; count--) {
      taken[kind.index] = count;
      room.take(kind.charges, count);
      visit(position + 1);
      room.take(kind.charges, -count);
    }
  };
  visit(0);
  return selections;
}

/** Returns a function that gives the largest selection that fits. */
export function selector(kinds: readonly Kind[], budget: Budget): (offered: Counts) => Counts {
  if (!isNested(kinds, budget)) {
    return (offered) => fullSelections(kinds, offered, budget).reduce((a, b) => (sum(b) > sum(a) ? b : a));
  }
  const cheapestFirst = kinds.toSorted((a, b) => heaviestCost(a.charges) - heaviestCost(b.charges));
  return (offered) => {
    budget.tick(kinds.length);
    const room = new Room();
    const taken = [...offered];
    for (const { index, charges } of cheapestFirst) {
      const count = Math.min(offered[index] ?? 0, room.for(charges));
      room.take(charges, count);
      taken[index] = count;
    }
    return taken;
  };
}

/** Taking the cheapest first is best when any two bins are nested or apart, and no task has weight in two. */
function isNested(kinds: readonly Kind[], budget: Budget): boolean {
  const members = new Map<Bin, Kind[]>();
  const weighted = new Set<Bin>();
  for (const kind of kinds) {
    for (const { bin, cost } of kind.charges) {
      members.set(bin, [...(members.get(bin) ?? []), kind]);
      if (cost > 1) weighted.add(bin);
    }
  }
  const isWithin = (inner: Bin, outer: Bin): boolean => {
    budget.tick();
    return (members.get(inner) ?? []).every(({ charges }) => charges.some(({ bin }) => bin === outer));
  };
  return kinds.every(({ charges }) => {
    const bins = charges.map(({ bin }) => bin);
    if (bins.filter((bin) => weighted.has(bin)).length > 1) return false;
    return bins.every((a) => bins.every((b) => isWithin(a, b) || isWithin(b, a)));
  });
}

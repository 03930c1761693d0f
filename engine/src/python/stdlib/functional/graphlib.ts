import {
  Bag,
  type Call,
  Dict,
  functions,
  list,
  type List,
  type NativeModule,
  PyIterator,
  type Python,
  type Value,
} from '../../eval';
import { nativeClass, notModelled } from '../support';

/** In CPython's order: what is ready comes in the order in which it became so. */
function sorted(py: Python, pairs: List): Value[] {
  const numbers = new Dict();
  const nodes: { readonly value: Value; readonly followers: number[]; waitsFor: number }[] = [];
  const numberOf = (value: Value): number => {
    if (!numbers.get(value)) numbers.set(value, nodes.push({ value, followers: [], waitsFor: 0 }) - 1);
    return Number(numbers.get(value)?.value);
  };
  for (const pair of py.values(pairs)) {
    const [own = 0, ...before] = py.values(pair).map(numberOf);
    for (const other of before) nodes[other]?.followers.push(own);
    const node = nodes[own];
    if (node) node.waitsFor += before.length;
  }
  const order = nodes.filter(({ waitsFor }) => waitsFor === 0);
  for (const { followers } of order) {
    for (const next of followers.flatMap((number) => nodes[number] ?? [])) if (--next.waitsFor === 0) order.push(next);
  }
  return order.length === nodes.length ? order.map(({ value }) => value) : notModelled(py, 'a graph with a cycle');
}

function sorter(made: Call, py: Python): Bag {
  const graph = made.optional(0, 'graph') ?? new Dict();
  const pairs = list(py.values(graph).map((node) => list([node, ...py.values(py.getItem(graph, node).value)])));
  return new Bag(
    'TopologicalSorter',
    functions({
      add: (call) => py.call(py.getAttribute(pairs, 'append').value, [list(call.values)]),
      static_order: () => new PyIterator(sorted(py, pairs), 'generator'),
    }),
  );
}

export const graphlib: NativeModule = () => ({ TopologicalSorter: nativeClass('TopologicalSorter', sorter) });

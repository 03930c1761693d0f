import type { Concrete } from './concrete-tree';

/** Nodes that begin with an operand. */
const openOnTheLeft = new Set([
  'attribute',
  'subscript',
  'call',
  'binary_operator',
  'comparison_operator',
  'boolean_operator',
  'conditional_expression',
]);

/** Nodes that end with an operand. */
const openOnTheRight = new Set([
  'boolean_operator',
  'not_operator',
  'conditional_expression',
  'lambda',
  'named_expression',
]);

/**
 * Regroups a node whose children are already repaired, where tree-sitter-python groups otherwise than Python:
 * `*a.b()`, `x := a if b else c`, `with a if b else c as d` and `await a ** b`.
 */
export function repaired(node: Concrete, source: string): Concrete {
  const first = node.children[0];
  const last = node.children[node.children.length - 1];
  if (!first || !last) return node;
  if (node.type === 'splat_type' || (node.type === 'unary_operator' && source[node.start] === '*')) {
    node.type = 'list_splat';
  }
  const bindsLoosely = first.type === 'list_splat' || first.type === 'named_expression';
  if (bindsLoosely && openOnTheLeft.has(node.type)) return rotate(node, 0, first, first.children.length - 1);
  if (last.type === 'as_pattern' && openOnTheRight.has(node.type))
    return rotate(node, node.children.length - 1, last, 0);
  if (node.type === 'await' && first.type === 'binary_operator') return rotate(node, 0, first, 0);
  return node;
}

/** Lifts `inner` above `outer`: `outer` takes the operand at `innerIndex`, and then that operand's place. */
function rotate(outer: Concrete, outerIndex: number, inner: Concrete, innerIndex: number): Concrete {
  const operand = inner.children[innerIndex];
  if (!operand) return outer;
  const { start, end, tokensBefore } = outer;
  if (inner.start === start) outer.start = operand.start;
  else outer.end = operand.end;
  outer.tokensBefore = operand.tokensBefore;
  operand.tokensBefore = inner.tokensBefore;
  outer.children[outerIndex] = operand;
  inner.children[innerIndex] = outer;
  return Object.assign(inner, { start, end, tokensBefore });
}

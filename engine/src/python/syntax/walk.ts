import type { Node } from './ast';

/** The nodes directly below `node`, in the order in which they are written. */
export function children(node: Node): Node[] {
  const found: Node[] = [];
  collect(node, found);
  return found.length > 1 ? found.sort((a, b) => a.span.start - b.span.start) : found;
}

/** Yields each node before those below it, in written order. `enters` says whether to go below a node. */
export function* walk(roots: Node | readonly Node[], enters: (node: Node) => boolean = () => true): Generator<Node> {
  const pending = 'kind' in roots ? [roots] : roots.toReversed();
  for (let node = pending.pop(); node; node = pending.pop()) {
    yield node;
    if (enters(node)) for (const below of children(node).reverse()) pending.push(below);
  }
}

/** Looks through lists and through plain records, such as the entries of a `Dict`. */
function collect(holder: object, found: Node[]): void {
  for (const field of Object.values(holder) as unknown[]) {
    if (typeof field !== 'object' || field === null || 'file' in field) continue;
    if ('kind' in field) found.push(field as Node);
    else collect(field, found);
  }
}

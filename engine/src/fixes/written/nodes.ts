import { contains, isSameSpan, type Span } from '../../base/span';
import { walk, type Call, type FunctionDef, type Node, type ParsedModule } from '../../python/syntax';
import { textOf, type Quote } from './source';

/** The nodes around `at`, outermost first. */
export function nodesAround({ body }: ParsedModule, at: Span): Node[] {
  const holds = (node: Node): boolean => contains(withDecorators(node), at);
  return [...walk(body, holds)].filter(holds);
}

function withDecorators(node: Node): Span {
  const first = 'decorators' in node ? node.decorators[0] : undefined;
  return first ? { ...node.span, start: first.span.start } : node.span;
}

export function nodeAt(module: ParsedModule, at: Span): Node | undefined {
  return nodesAround(module, at).findLast(({ span }) => isSameSpan(span, at));
}

/** The call that `at` is, or that it is the callee of. */
export function callAt(module: ParsedModule, at: Span): Call | undefined {
  const call = nodesAround(module, at).findLast((node) => node.kind === 'Call');
  return call && (isSameSpan(call.span, at) || contains(call.func.span, at)) ? call : undefined;
}

/** The function whose call runs `at`. A function's own decorators and defaults run outside it. */
export function functionAround(module: ParsedModule, at: Span): FunctionDef | undefined {
  return nodesAround(module, at).findLast(
    (node): node is FunctionDef =>
      node.kind === 'FunctionDef' && node.body.some((each) => contains(withDecorators(each), at)),
  );
}

/** The quote of the first plain string in `near`, else in the file. */
export function quoteIn(module: ParsedModule, near: readonly Node[]): Quote {
  for (const roots of [near, module.body]) {
    for (const node of walk(roots)) {
      if (node.kind !== 'JoinedStr' && !(node.kind === 'Constant' && typeof node.value === 'string')) continue;
      const quote = /^[a-z]{0,2}(["'])(?!\1\1)/i.exec(textOf(module.text, node.span))?.[1];
      // A string that holds the other quote had no choice.
      const other = quote === '"' ? "'" : '"';
      if (quote && !textOf(module.text, node.span).includes(other)) return quote === '"' ? '"' : "'";
    }
  }
  return '"';
}

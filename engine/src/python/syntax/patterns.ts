import type { Expression, MatchClass, MatchMapping, Pattern } from './ast';
import { child, tokenBefore, type Concrete } from './concrete-tree';
import { lowerExpression, lowerName } from './expressions';
import type { Source } from './source';

/** The patterns of a `case`, which form a sequence when commas separate them. */
export function lowerCasePatterns(source: Source, clause: Concrete): Pattern {
  const nodes = clause.children.filter((node) => node.type === 'case_pattern');
  if (!clause.tokens.includes(',')) return lowerPattern(source, clause, child(clause));
  const patterns = nodes.map((node) => lowerPattern(source, clause, node));
  return { kind: 'MatchSequence', span: source.span(child(clause), nodes.at(-1)), patterns };
}

function lowerPattern(source: Source, parent: Concrete, node: Concrete): Pattern {
  source.descend(node);
  const pattern = lowerByType(source, parent, node);
  source.ascend();
  return pattern;
}

function lowerByType(source: Source, parent: Concrete, node: Concrete): Pattern {
  const span = source.span(node);
  const parts = (): Pattern[] => node.children.map((part) => lowerPattern(source, node, part));
  switch (node.type) {
    case 'case_pattern':
    case 'keyword_pattern':
      return lowerPattern(source, node, child(node, -1));
    case 'as_pattern':
      return {
        kind: 'MatchAs',
        span,
        pattern: lowerPattern(source, node, child(node)),
        name: source.name(child(node, 1)),
      };
    case 'union_pattern':
      return {
        kind: 'MatchOr',
        span,
        patterns: parts().flatMap((part, index) => alternatives(part, child(node, index))),
      };
    case 'tuple_pattern':
      if (node.children.length === 1 && !node.tokens.includes(',')) return lowerPattern(source, node, child(node));
      return { kind: 'MatchSequence', span, patterns: parts() };
    case 'list_pattern':
      return { kind: 'MatchSequence', span, patterns: parts() };
    case 'splat_pattern':
      return { kind: 'MatchStar', span, name: capturedName(source, child(node)) };
    case 'dict_pattern':
      return lowerMapping(source, node);
    case 'class_pattern':
      return lowerClass(source, node);
    case 'none':
      return { kind: 'MatchSingleton', span, value: null };
    case 'true':
    case 'false':
      return { kind: 'MatchSingleton', span, value: node.type === 'true' };
    default: {
      const value = lowerValue(source, parent, node);
      if (value.kind === 'Name') return { kind: 'MatchAs', span, name: capturedName(source, node) };
      return { kind: 'MatchValue', span: value.span, value };
    }
  }
}

/** The grammar nests `a | b | c`, where Python has one list. */
function alternatives(pattern: Pattern, node: Concrete): readonly Pattern[] {
  return pattern.kind === 'MatchOr' && node.type === 'union_pattern' ? pattern.patterns : [pattern];
}

function capturedName(source: Source, node: Concrete): string | undefined {
  const name = source.name(node);
  return name === '_' ? undefined : name;
}

function lowerValue(source: Source, parent: Concrete, node: Concrete): Expression {
  if (node.type === 'dotted_name') return lowerDottedName(source, node);
  if (node.type === 'complex_pattern') {
    const span = source.span(node);
    const op = node.tokens.at(-1) === '-' ? '-' : '+';
    const right = lowerExpression(source, child(node, 1));
    return { kind: 'BinOp', span, left: lowerValue(source, node, child(node)), rest: [{ op, right, span }] };
  }
  const operand = lowerExpression(source, node);
  if (tokenBefore(parent, node) !== '-') return operand;
  const span = source.span({ start: source.text.lastIndexOf('-', node.start), end: node.end });
  return { kind: 'UnaryOp', span, op: '-', operand };
}

function lowerDottedName(source: Source, node: Concrete): Expression {
  let value: Expression = lowerName(source, child(node));
  for (const name of node.children.slice(1)) {
    source.descend(name);
    value = {
      kind: 'Attribute',
      span: source.span(node, name),
      value,
      attr: source.name(name),
      attrSpan: source.span(name),
    };
  }
  source.ascend(node.children.length - 1);
  return value;
}

function lowerMapping(source: Source, node: Concrete): MatchMapping {
  const rest = node.children.find((part) => part.type === 'splat_pattern');
  const entries = node.children.flatMap((part, index) =>
    part.type === 'case_pattern'
      ? [{ key: lowerValue(source, node, child(node, index - 1)), pattern: lowerPattern(source, node, part) }]
      : [],
  );
  return { kind: 'MatchMapping', span: source.span(node), entries, rest: rest && source.name(child(rest)) };
}

function lowerClass(source: Source, node: Concrete): MatchClass {
  const patterns = [];
  const keywords = [];
  for (const part of node.children.slice(1)) {
    const pattern = lowerPattern(source, node, part);
    // The grammar reads `key=a as b` as `(key=a) as b`.
    const keyword = child(part).type === 'as_pattern' ? child(child(child(part))) : child(part);
    if (keyword.type === 'keyword_pattern') keywords.push({ name: source.name(child(keyword)), pattern });
    else patterns.push(pattern);
  }
  return { kind: 'MatchClass', span: source.span(node), cls: lowerDottedName(source, child(node)), patterns, keywords };
}

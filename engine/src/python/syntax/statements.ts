import type { Alias, Expression, ImportFrom, Statement } from './ast';
import { lowerCompound } from './compound-statements';
import { child, childAfter, type Concrete } from './concrete-tree';
import { binaryOperator, lowerCommaList, lowerExpression, lowerName, lowerOptional, lowerTarget } from './expressions';
import { invalidSyntax } from './problem';
import type { Source } from './source';

export function lowerBlock(source: Source, block: Concrete): Statement[] {
  source.descend(block);
  const statements = block.children.map((node) => lowerStatement(source, node));
  source.ascend();
  return statements;
}

function lowerStatement(source: Source, node: Concrete): Statement {
  const span = source.span(node);
  const optional = (part: Concrete | undefined): Expression | undefined => lowerOptional(source, part);
  switch (node.type) {
    case 'expression_statement':
      return lowerExpressionStatement(source, node);
    case 'import_statement':
      return { kind: 'Import', span, names: node.children.map((name) => lowerAlias(source, name)) };
    case 'import_from_statement':
      return lowerImportFrom(source, node);
    case 'return_statement':
      return { kind: 'Return', span, value: optional(node.children[0]) };
    case 'raise_statement':
      return {
        kind: 'Raise',
        span,
        exc: optional(childAfter(node, 'raise')),
        cause: optional(childAfter(node, 'from')),
      };
    case 'assert_statement':
      return { kind: 'Assert', span, test: lowerExpression(source, child(node)), msg: optional(node.children[1]) };
    case 'delete_statement': {
      const targets = child(node).type === 'expression_list' ? child(node).children : node.children;
      return { kind: 'Delete', span, targets: targets.map((target) => lowerTarget(source, target, false)) };
    }
    case 'global_statement':
      return { kind: 'Global', span, names: node.children.map((name) => source.name(name)) };
    case 'nonlocal_statement':
      return { kind: 'Nonlocal', span, names: node.children.map((name) => source.name(name)) };
    case 'type_alias_statement':
      return {
        kind: 'TypeAlias',
        span,
        name: lowerName(source, child(node)),
        value: lowerExpression(source, child(node, 1)),
      };
    case 'pass_statement':
      return { kind: 'Pass', span };
    case 'break_statement':
      return { kind: 'Break', span };
    case 'continue_statement':
      return { kind: 'Continue', span };
    default:
      return lowerCompound(source, node);
  }
}

function lowerExpressionStatement(source: Source, statement: Concrete): Statement {
  const span = source.span(statement);
  const node = child(statement);
  if (node.type === 'assignment') return lowerAssignment(source, node);
  if (node.type === 'named_expression') throw invalidSyntax(node);
  if (node.type !== 'augmented_assignment') {
    return { kind: 'Expr', span, value: lowerCommaList(source, statement, statement.children) };
  }
  const op = binaryOperator(node.tokens[0]?.slice(0, -1));
  const target = lowerTarget(source, child(node));
  if ('elts' in target || target.kind === 'Starred') throw invalidSyntax(target.span);
  return { kind: 'AugAssign', span, target, op, value: lowerExpression(source, child(node, 1)) };
}

function lowerAssignment(source: Source, node: Concrete): Statement {
  const span = source.span(node);
  const annotation = childAfter(node, ':');
  if (annotation) {
    return {
      kind: 'AnnAssign',
      span,
      target: lowerTarget(source, child(node)),
      annotation: lowerExpression(source, annotation),
      value: lowerOptional(source, childAfter(node, '=')),
    };
  }
  const targets = [];
  let rest = node;
  for (; rest.type === 'assignment' && rest.tokens[0] === '='; rest = child(rest, 1)) {
    targets.push(lowerTarget(source, child(rest)));
  }
  return { kind: 'Assign', span, targets, value: lowerExpression(source, rest) };
}

function lowerImportFrom(source: Source, node: Concrete): ImportFrom {
  const origin = child(node);
  const isRelative = origin.type === 'relative_import';
  const module = isRelative ? origin.children[1] : origin;
  return {
    kind: 'ImportFrom',
    span: source.span(node),
    module: module && dottedName(source, module),
    names: node.children.slice(1).map((name) => lowerAlias(source, name)),
    level: isRelative ? child(origin).tokens.length : 0,
  };
}

function lowerAlias(source: Source, node: Concrete): Alias {
  const span = source.span(node);
  if (node.type === 'wildcard_import') return { kind: 'Alias', span, name: '*' };
  if (node.type === 'dotted_name') return { kind: 'Alias', span, name: dottedName(source, node) };
  return { kind: 'Alias', span, name: dottedName(source, child(node)), asname: source.name(child(node, 1)) };
}

function dottedName(source: Source, node: Concrete): string {
  return node.children.map((name) => source.name(name)).join('.');
}

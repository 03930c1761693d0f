import type { ClassDef, ExceptHandler, Expression, FunctionDef, If, Match, Statement, Try, WithItem } from './ast';
import { lowerArguments, lowerParameters } from './calls';
import { child, childAfter, type Concrete } from './concrete-tree';
import { lowerCommaList, lowerExpression, lowerOptional, lowerTarget } from './expressions';
import { lowerCasePatterns } from './patterns';
import { ParseProblem, invalidSyntax } from './problem';
import type { Source } from './source';
import { lowerBlock } from './statements';

export function lowerCompound(source: Source, node: Concrete): Statement {
  const span = source.span(node);
  const isAsync = node.tokens[0] === 'async';
  switch (node.type) {
    case 'decorated_definition': {
      const decorators = node.children.slice(0, -1).map((decorator) => lowerExpression(source, child(decorator)));
      return lowerDefinition(source, child(node, -1), decorators);
    }
    case 'function_definition':
    case 'class_definition':
      return lowerDefinition(source, node, []);
    case 'if_statement':
      return lowerIf(source, node);
    case 'for_statement':
      return {
        kind: 'For',
        span,
        target: lowerTarget(source, child(node)),
        iter: lowerExpression(source, child(node, 1)),
        body: bodyOf(source, node),
        orelse: clauseBody(source, node, 'else_clause'),
        isAsync,
      };
    case 'while_statement': {
      const test = lowerExpression(source, child(node));
      return { kind: 'While', span, test, body: bodyOf(source, node), orelse: clauseBody(source, node, 'else_clause') };
    }
    case 'with_statement': {
      const items = child(node)
        .children.flatMap(withItems)
        .map((item) => lowerWithItem(source, item));
      return { kind: 'With', span, items, body: bodyOf(source, node), isAsync };
    }
    case 'try_statement':
      return lowerTry(source, node);
    case 'match_statement':
      return lowerMatch(source, node);
    default:
      throw invalidSyntax(node);
  }
}

function bodyOf(source: Source, node: Concrete): Statement[] {
  return clauseOf(node, 'block', (block) => lowerBlock(source, block)) ?? [];
}

function clauseBody(source: Source, node: Concrete, type: string): Statement[] {
  return clauseOf(node, type, (clause) => bodyOf(source, clause)) ?? [];
}

function clauseOf<T>(node: Concrete, type: string, lower: (clause: Concrete) => T): T | undefined {
  const clause = node.children.find((candidate) => candidate.type === type);
  return clause && lower(clause);
}

function lowerDefinition(source: Source, node: Concrete, decorators: readonly Expression[]): FunctionDef | ClassDef {
  const span = source.span(node);
  const name = source.name(child(node));
  const nameSpan = source.span(child(node));
  if (node.type === 'class_definition') {
    const { args = [], keywords = [] } = clauseOf(node, 'argument_list', (list) => lowerArguments(source, list)) ?? {};
    return { kind: 'ClassDef', span, name, nameSpan, bases: args, keywords, body: bodyOf(source, node), decorators };
  }
  return {
    kind: 'FunctionDef',
    span,
    name,
    nameSpan,
    parameters: lowerParameters(source, child(node, 1)),
    body: bodyOf(source, node),
    decorators,
    returns: lowerOptional(source, childAfter(node, '->')),
    isAsync: node.tokens[0] === 'async',
  };
}

/** `index` is that of the child that follows the branch's block. */
function lowerIf(source: Source, statement: Concrete, branch = statement, index = 2): If {
  const next = statement.children[index];
  const test = lowerExpression(source, child(branch));
  const body = bodyOf(source, branch);
  source.descend(branch);
  const orelse =
    next?.type === 'elif_clause' ? [lowerIf(source, statement, next, index + 1)] : next ? bodyOf(source, next) : [];
  source.ascend();
  return { kind: 'If', span: source.span(branch, statement), test, body, orelse };
}

/** The grammar may read the parentheses of `with (a as b):` as an expression's. */
function withItems(item: Concrete): Concrete[] {
  const value = child(item);
  const isBracketed = value.type === 'tuple' || value.type === 'parenthesized_expression';
  return isBracketed && value.children.some((part) => part.type === 'as_pattern') ? value.children : [value];
}

function lowerWithItem(source: Source, node: Concrete): WithItem {
  const hasTarget = node.type === 'as_pattern';
  return {
    kind: 'WithItem',
    span: source.span(node),
    contextExpr: lowerExpression(source, hasTarget ? child(node) : node),
    optionalVars: hasTarget ? lowerTarget(source, child(node, 1)) : undefined,
  };
}

function lowerTry(source: Source, node: Concrete): Try {
  const clauses = node.children.filter((clause) => clause.type === 'except_clause');
  const finalbody = clauseBody(source, node, 'finally_clause');
  if (clauses.length === 0 && finalbody.length === 0) {
    throw new ParseProblem('`try` needs an `except` or a `finally`.', {
      start: node.start,
      end: node.start + 'try'.length,
    });
  }
  return {
    kind: 'Try',
    span: source.span(node),
    body: bodyOf(source, node),
    handlers: clauses.map((clause) => lowerHandler(source, clause)),
    orelse: clauseBody(source, node, 'else_clause'),
    finalbody,
    isStar: clauses.some((clause) => clause.tokens.includes('*')),
  };
}

function lowerHandler(source: Source, clause: Concrete): ExceptHandler {
  const head = child(clause).type === 'as_pattern' ? child(clause) : clause;
  const name = head.tokens.includes('as') ? child(head, 1) : undefined;
  const types = name ? [child(head)] : clause.children.slice(0, -1);
  return {
    kind: 'ExceptHandler',
    span: source.span(clause),
    type: types.length > 0 ? lowerCommaList(source, clause, types) : undefined,
    name: name && source.name(name),
    body: bodyOf(source, clause),
  };
}

function lowerMatch(source: Source, node: Concrete): Match {
  const subject = lowerCommaList(source, node, node.children.slice(0, -1));
  const cases = child(node, -1).children.map((clause) => ({
    kind: 'MatchCase' as const,
    span: source.span(clause),
    pattern: lowerCasePatterns(source, clause),
    guard: clauseOf(clause, 'if_clause', (guard) => lowerExpression(source, child(guard))),
    body: bodyOf(source, clause),
  }));
  return { kind: 'Match', span: source.span(node), subject, cases };
}

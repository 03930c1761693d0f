/** What a task's function returns, where that is certain. */
import { type Bounds, isExact } from '../../base/bounds';
import type { ReturnedLength } from '../../model/task';
import {
  PyDict,
  type Expression,
  type AstNode,
  FunctionNameIndex,
  lastDottedName,
  type TracedValue,
  type ConstantEvaluator,
  type Python,
  PySequence,
  UnknownValue,
  unwrapBuiltin,
  type Value,
} from '../../python';
import type { FunctionSyntaxScan } from './function-scan';

export function inferReturnedLength(
  py: Python,
  peek: ConstantEvaluator,
  returns: FunctionSyntaxScan['returns'],
): ReturnedLength | undefined {
  const lengthOf = (expression: Expression | undefined): number | undefined => {
    if (expression?.kind === 'List' && expression.elts.every(({ kind }) => kind !== 'Starred'))
      return expression.elts.length;
    const looped = expression && iterableBehindList(peek, expression);
    const source = looped ?? expression;
    const value = source && peek.valueOf(source)?.value;
    if (value instanceof PyDict) return isExact(dictSizeBounds(value)) ? value.size : undefined;
    if (value instanceof PySequence) return value.rest ? undefined : value.items.length;
    return looped && typeof value === 'object' && value?.typeName === 'range' ? py.length(value) : undefined;
  };
  const [first] = returns;
  if (!first || returns.includes(undefined)) return undefined;
  const length = lengthOf(first);
  return length !== undefined && returns.slice(1).every((other) => lengthOf(other) === length)
    ? { length, at: first.span }
    : undefined;
}

/** The size is a range: an entry added under an unknown condition may be absent, and an unknown key may be a repeat. */
export function dictSizeBounds({ entries, rest }: PyDict): Bounds {
  const certain = [...entries.values()].filter(
    ({ mayBeAbsent, key }) => !mayBeAbsent && !(key instanceof UnknownValue),
  );
  const lo = rest?.details.isSampled ? 0 : certain.length;
  return { lo, hi: rest ? Infinity : entries.size };
}

/** For a list that gets exactly one item per iteration of a loop or comprehension, the iterable of that loop. */
function iterableBehindList(peek: ConstantEvaluator, list: Expression): Expression | undefined {
  if (list.kind === 'ListComp') {
    const [generator, another] = list.generators;
    return !another && generator?.ifs.length === 0 ? generator.iter : undefined;
  }
  if (list.kind !== 'Name') return undefined;
  const outline = FunctionNameIndex.of(peek.subject.node);
  const above = (node: AstNode | undefined, levels = 1): AstNode | undefined =>
    node && levels > 0 ? above(outline.parents.get(node), levels - 1) : node;
  const [made, filled, ...others] = outline.usesOf(list.id).filter((use) => above(use)?.kind !== 'Return');
  const [start, method, loop] = [above(made), above(filled), above(filled, 4)];
  if (others.length > 0 || start?.kind !== 'Assign' || start.targets.length > 1 || above(start)) return undefined;
  if (start.targets[0] !== made || start.value.kind === 'Name') return undefined;
  if (!filled) return iterableBehindList(peek, start.value);
  const startsEmpty = start.value.kind === 'List' && start.value.elts.length === 0;
  const appends = method?.kind === 'Attribute' && method.attr === 'append';
  if (!startsEmpty || !appends || loop?.kind !== 'For' || above(loop) || loop.orelse.length > 0) return undefined;
  const isStraight = loop.body.every(({ kind }) => kind === 'Expr' || kind === 'Assign');
  return isStraight && loop.span.end <= list.span.start ? loop.iter : undefined;
}

export function inferReturnedTaskIds(
  peek: ConstantEvaluator,
  returns: FunctionSyntaxScan['returns'],
): string[][] | undefined {
  const returned = returns.flatMap((expression): readonly (TracedValue | undefined)[] =>
    expression ? (randomOptionsOf(peek, expression) ?? [peek.valueOf(expression)]) : [{ value: null }],
  );
  const choices = returned.map((held) => {
    if (!held) return undefined;
    const value = unwrapBuiltin(held.value);
    const ids: Value[] =
      value instanceof PySequence
        ? [...value.items.map((item) => unwrapBuiltin(item.value)), ...(value.rest ? [value.rest] : [])]
        : value === null
          ? []
          : [value];
    return ids.every((id) => typeof id === 'string') ? ids : undefined;
  });
  return choices.length > 0 && choices.every((ids) => ids !== undefined) ? choices : undefined;
}

/** What `random.choice(options)` picks from. */
function randomOptionsOf(peek: ConstantEvaluator, expression: Expression): readonly TracedValue[] | undefined {
  if (expression.kind !== 'Call' || expression.func.kind !== 'Attribute') return undefined;
  const [options] = expression.args;
  if (expression.func.attr !== 'choice' || lastDottedName(expression.func.value) !== 'random' || !options)
    return undefined;
  const value = peek.valueOf(options)?.value;
  return value instanceof PySequence && !value.rest ? value.items : undefined;
}

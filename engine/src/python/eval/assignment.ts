import type { AnnAssign, AugAssign, Expression } from '../syntax';
import { deleteAttribute } from './attributes';
import { List } from './containers';
import { evaluate } from './expressions';
import { type Frame, located } from './frame';
import { deleteItem } from './items';
import { Cursor } from './loops';
import { operateInPlace } from './operators';
import { type Traced, type Unknown, type Value } from './values';

export function assign(frame: Frame, target: Expression, held: Traced): void {
  if (target.kind === 'Name') {
    frame.set(target.id, held);
    return;
  }
  const { py } = frame;
  try {
    if (target.kind === 'Tuple' || target.kind === 'List') {
      unpack(frame, target.elts, held, target);
      return;
    }
    if (target.kind !== 'Attribute' && target.kind !== 'Subscript') return;
    const owner = evaluate(frame, target.value).value;
    if (target.kind === 'Attribute') {
      py.at = target.span;
      const keyed = { value: held.value, origin: held.origin, keyAt: target.attrSpan };
      py.setAttribute(owner, frame.mangled(target.attr), keyed);
    } else {
      const key = evaluate(frame, target.slice);
      py.at = target.span;
      py.setItem(owner, key, held);
    }
  } catch (thrown) {
    const failure = py.recover(thrown);
    if (target.kind === 'Tuple' || target.kind === 'List') unpack(frame, target.elts, { value: failure }, target);
  }
}

function unpack(frame: Frame, targets: readonly Expression[], held: Traced, { span }: Expression): void {
  const { py } = frame;
  const star = targets.findIndex(({ kind }) => kind === 'Starred');
  const cursor = new Cursor(py, held, span);
  const items: Traced[] = [];
  for (let item = cursor.next(); item; item = cursor.next()) {
    if (items.push(item) > targets.length && star < 0) py.raise('ValueError', 'too many values to unpack');
  }
  const { rest } = cursor;
  if (!rest && items.length < targets.length - (star < 0 ? 0 : 1))
    py.raise('ValueError', 'not enough values to unpack');
  const open = (source: Unknown, index: number): Traced => ({
    value: py.derive(source, `[${index}]`, { madeBy: source.details.madeBy }),
  });
  targets.forEach((target, index) => {
    const fromEnd = targets.length - index;
    if (target.kind === 'Starred') {
      const middle = rest ? new List([], rest) : new List(items.slice(index, items.length - fromEnd + 1));
      assign(frame, target.value, { value: middle });
      return;
    }
    const item = star < 0 || index < star ? items[index] : rest ? undefined : items[items.length - fromEnd];
    assign(frame, target, item ?? (rest ? open(rest, index) : { value: null }));
  });
}

export function assignAugmented(frame: Frame, { target, op, span }: AugAssign, operand: () => Traced): void {
  const { py } = frame;
  const update = (current: Traced): Traced => {
    const right = operand();
    py.at = span;
    let value: Value;
    try {
      value = operateInPlace(py, op, current.value, right.value);
    } catch (thrown) {
      value = py.recover(thrown);
    }
    return located({ value }, span, current.origin?.assumed ?? right.origin?.assumed ?? frame.assumed);
  };
  if (target.kind === 'Attribute') {
    const owner = evaluate(frame, target.value).value;
    const name = frame.mangled(target.attr);
    py.setAttribute(owner, name, update(py.getAttribute(owner, name)));
  } else if (target.kind === 'Subscript') {
    const owner = evaluate(frame, target.value).value;
    const key = evaluate(frame, target.slice);
    let current: Traced;
    try {
      current = py.getItem(owner, key.value);
    } catch (thrown) {
      current = { value: py.recover(thrown) };
    }
    py.setItem(owner, key, update(current));
  } else {
    assign(frame, target, update(evaluate(frame, target)));
  }
}

export function remove(frame: Frame, target: Expression): void {
  const { py } = frame;
  if (target.kind === 'Name') frame.delete(target.id);
  else if (target.kind === 'Attribute')
    deleteAttribute(py, evaluate(frame, target.value).value, frame.mangled(target.attr));
  else if (target.kind === 'Subscript')
    deleteItem(py, evaluate(frame, target.value).value, evaluate(frame, target.slice).value);
  else if (target.kind === 'Tuple' || target.kind === 'List') target.elts.forEach((element) => remove(frame, element));
}

export function annotate(frame: Frame, { target, annotation }: AnnAssign): void {
  if (target.kind !== 'Name') return;
  const { py } = frame;
  frame.annotations?.set(target.id, {
    head: headOf(annotation),
    evaluate: () => py.attempt('Exception', () => evaluate(frame, annotation))?.value ?? py.unknown('an annotation'),
  });
}

function headOf(annotation: Expression): string | undefined {
  if (annotation.kind === 'Subscript') return headOf(annotation.value);
  if (annotation.kind === 'Attribute') return annotation.attr;
  if (annotation.kind === 'Name') return annotation.id;
  const isQuoted = annotation.kind === 'Constant' && typeof annotation.value === 'string';
  return isQuoted ? /^[\w.]+/.exec(annotation.value)?.[0].split('.').at(-1) : undefined;
}

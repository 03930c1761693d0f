/** Turns that a run takes on a value which is only assumed, such as the default of an env var. */
import { remembering } from '../../base/collections';
import type { Span } from '../../base/span';
import { type ExceptHandler, type Node, type Statement, type Try, walk } from '../syntax';
import type { Frame } from './frame';
import type { Interpreter } from './interpreter';

/**
 * Call before the code that the assumption decides, and call the result after it, with the code that may have been
 * passed over. The framework hears of the turn when either builds something.
 */
export function turnOn(py: Interpreter, because: string, at: Span): (skipped?: readonly Statement[]) => void {
  const effectsBefore = py.branches.effects;
  py.isOnFirmGround = false;
  return (skipped = []) => {
    if (py.branches.effects > effectsBefore || mayBuild(skipped)) py.framework.assumed(because, at, effectsBefore);
  };
}

/** Call after a `try` that is only assumed to have raised nothing. A flag that it has set is then assumed too. */
export function noteSuccess(frame: Frame, node: Try, because: string, effectsBefore: number): void {
  const { py } = frame;
  const ways = node.handlers.filter((handler) => !endsInRaise(handler));
  if (ways.length === 0) return;
  if (py.branches.effects > effectsBefore || ways.some(({ body }) => mayBuild(body)))
    py.framework.assumed(because, node.body[0]?.span ?? node.span, effectsBefore);
  for (const statement of [...node.body, ...node.orelse]) {
    if (statement.kind !== 'Assign' || statement.value.kind !== 'Constant') continue;
    for (const { id } of statement.targets.filter((target) => target.kind === 'Name')) {
      const held = frame.find(id);
      if (held) frame.set(id, py.assume(held, because));
    }
  }
}

export function endsInRaise({ body }: ExceptHandler): boolean {
  return body.at(-1)?.kind === 'Raise';
}

const mayBuild = remembering((body: readonly Statement[]) => [...walk(body)].some(looksLikeBuilding));

/** Wiring, a call that is given an id, or a function that is called for its effect. */
function looksLikeBuilding(node: Node): boolean {
  if (node.kind === 'BinOp') return node.rest.some(({ op }) => op === '>>' || op === '<<');
  if (node.kind === 'Call') return node.keywords.some(({ arg }) => arg === 'task_id');
  if (node.kind !== 'Expr' || node.value.kind !== 'Call') return false;
  return node.value.func.kind === 'Name' && node.value.func.id !== 'print';
}

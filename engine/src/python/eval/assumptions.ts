/** Turns that a run takes on a value which is only assumed, such as the default of an env var. */
import type { Span } from '../../base/span';
import { type Node, type Statement, walk } from '../syntax';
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

const known = new WeakMap<readonly Statement[], boolean>();

function mayBuild(body: readonly Statement[]): boolean {
  const found = known.get(body) ?? [...walk(body)].some(looksLikeBuilding);
  known.set(body, found);
  return found;
}

/** Wiring, a call that is given an id, or a function that is called for its effect. */
function looksLikeBuilding(node: Node): boolean {
  if (node.kind === 'BinOp') return node.rest.some(({ op }) => op === '>>' || op === '<<');
  if (node.kind === 'Call') return node.keywords.some(({ arg }) => arg === 'task_id');
  if (node.kind !== 'Expr' || node.value.kind !== 'Call') return false;
  return node.value.func.kind === 'Name' && node.value.func.id !== 'print';
}

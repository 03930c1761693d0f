/** What a task's function does with a value, by its syntax alone. */
import type { ContextRead } from '../../model/task';
import { lastName, type Node, type Outline } from '../../python';

const loggingCalls = ['print', 'debug', 'info', 'warning', 'error'];

export function isLogging(node: Node): boolean {
  return node.kind === 'Call' && loggingCalls.includes(lastName(node.func) ?? '');
}

export function isLogged(outline: Outline, node: Node): boolean {
  const parent = outline.parents.get(node);
  return parent !== undefined && (isLogging(parent) || isLogged(outline, parent));
}

const shiftingMembers = ['add', 'subtract', 'start_of', 'end_of', 'replace', 'set'];

/** What becomes of a date that is read at these places. */
export function fateOf(outline: Outline, reads: readonly Node[]): ContextRead['fate'] {
  const names = reads.flatMap((read) => nameBoundTo(outline, read) ?? []);
  const uses = [
    ...reads.filter((read) => nameBoundTo(outline, read) === undefined),
    ...names.flatMap((name) => outline.usesOf(name).filter((use) => !outline.binds(use))),
  ];
  const isShifted = (use: Node): boolean => {
    const parent = outline.parents.get(use);
    if (parent?.kind === 'BoolOp') return true;
    if (parent?.kind === 'Attribute') return shiftingMembers.includes(parent.attr);
    return (
      (outline.binds(use) && use.kind === 'Name') ||
      (parent?.kind === 'BinOp' && parent.rest.some(({ op }) => op === '+' || op === '-'))
    );
  };
  if (uses.some(isShifted) || names.some((name) => outline.bindingsOf(name).length > 1)) return 'shifted';
  if (names.some((name) => outline.captured.has(name))) return 'used';
  if (uses.length === 0) return 'unused';
  return uses.every((use) => isLogged(outline, use)) ? 'logged' : 'used';
}

/** The `a` of `a = value` or `a, b = value, other`. */
function nameBoundTo({ parents }: Outline, value: Node): string | undefined {
  const parent = parents.get(value);
  const statement = parent?.kind === 'Tuple' ? parents.get(parent) : parent;
  if (statement?.kind !== 'Assign' || statement.targets.some((target) => target === value)) return undefined;
  const [target] = statement.targets;
  const bound =
    parent?.kind === 'Tuple'
      ? target?.kind === 'Tuple' && target.elts[parent.elts.findIndex((item) => item === value)]
      : target;
  return bound && bound.kind === 'Name' ? bound.id : undefined;
}

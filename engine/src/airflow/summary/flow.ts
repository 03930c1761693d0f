/** What a task's function does with a value, by its syntax alone. */
import type { ContextRead } from '../../model/task';
import { type Expression, lastName, type Node, type NodeOf, type Outline } from '../../python';

const loggingCalls = ['print', 'debug', 'info', 'warn', 'warning', 'error', 'exception', 'critical'];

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
  const uses = usesThroughNames(outline, reads);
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

function usesThroughNames(outline: Outline, reads: readonly Node[]): Node[] {
  return reads.flatMap((read) => {
    const name = nameBoundTo(outline, read);
    return name === undefined ? [read] : outline.usesOf(name).filter((use) => !outline.binds(use));
  });
}

export interface HandOver {
  readonly call: NodeOf<'Call'>;
  readonly argument: Node;
}

/** The calls that are given the date, or what a method such as `date()` makes of it. */
export function handOversOf(outline: Outline, reads: readonly Node[]): HandOver[] {
  const from = (argument: Node): HandOver[] => {
    const parent = outline.parents.get(argument);
    if (parent?.kind === 'Attribute' || (parent?.kind === 'Call' && parent.func === argument)) return from(parent);
    const call = parent?.kind === 'Keyword' ? outline.parents.get(parent) : parent;
    return call?.kind === 'Call' ? [{ call, argument }] : [];
  };
  return usesThroughNames(outline, reads).flatMap(from);
}

/** Whether the call gives the same date in another form. */
export function converts({ func }: NodeOf<'Call'>): boolean {
  return /^(str|int|format|parse|instance|Timestamp|to_datetime|fromisoformat|str[fp]time)$/.test(lastName(func) ?? '');
}

/** Whether a call of a function that is not read has the look of `since = look_back(start)` or `a, b = widen(…)`. */
export function mayGiveAnotherDate({ parents }: Outline, { call, argument }: HandOver): boolean {
  const parent = parents.get(call);
  if (parent?.kind === 'Expr') return false;
  const given = [...call.args, ...call.keywords.map(({ value }) => value)];
  const isUnpacked = parent?.kind === 'Assign' && parent.targets[0]?.kind === 'Tuple';
  return isUnpacked || given.every((each) => each === argument || isSetting(each));
}

function isSetting(node: Expression): boolean {
  return (
    node.kind === 'Constant' ||
    /^([A-Z_]+|timedelta|duration)$/.test(lastName(node.kind === 'Call' ? node.func : node) ?? '')
  );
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

import { Budget, OutOfSteps } from '../../base/budget';
import { memoised } from '../../base/collections';
import { children, type Expression, type Node, walk } from '../syntax';
import { List, Table } from './containers';
import { evaluate } from './expressions';
import type { Frame } from './frame';
import { PyFunction } from './function';
import { executeImport, executeImportFrom } from './imports';
import { isStandardModule } from './standard-modules';
import type { Traced, Value } from './values';

/** Enough for a list of any length that a task could be mapped over. */
const maxSteps = 100_000;

/** Calls that give the same result whenever they run. Any other makes an expression unreadable here. */
const pureCalls = new Set(
  `dict enumerate int len list range set sorted str tuple zip Path PurePath format gettempdir items join joinpath keys lower
  replace split strip upper values`.split(/\s+/),
);

/** The value of a parameter, where that is certain. */
export type Given = (parameter: string) => Traced | undefined;

/** A function's body, those of nested functions left out. */
export class Outline {
  private static readonly known = new WeakMap<Node, Outline>();
  readonly parents = new Map<Node, Node | undefined>();
  private readonly uses = new Map<string, Node[]>();
  /** The names that nested functions mention, and those of them that they may rebind. */
  readonly captured = new Set<string>();
  readonly rebound = new Set<string>();

  /** It depends on the syntax alone, so a function that is defined many times is outlined once. */
  static of(node: PyFunction['node']): Outline {
    const outline = Outline.known.get(node) ?? new Outline(node.kind === 'Lambda' ? [node.body] : node.body);
    Outline.known.set(node, outline);
    return outline;
  }

  private constructor(body: readonly Node[]) {
    for (const node of body) this.visit(node, undefined);
  }

  /** Every mention of a name, those that bind it included. */
  usesOf(name: string): readonly Node[] {
    return this.uses.get(name) ?? [];
  }

  bindingsOf(name: string): Node[] {
    return this.usesOf(name).filter((use) => this.binds(use));
  }

  binds(use: Node): boolean {
    if (use.kind !== 'Name') return true;
    let [node, parent]: [Node, Node | undefined] = [use, this.parents.get(use)];
    while (parent?.kind === 'Tuple' || parent?.kind === 'List' || parent?.kind === 'Starred')
      [node, parent] = [parent, this.parents.get(parent)];
    if (!parent || parent.kind === 'Comprehension') return false;
    if ('targets' in parent) return parent.targets.some((target) => target === node);
    return (
      ('target' in parent && parent.target === node) || (parent.kind === 'WithItem' && parent.optionalVars === node)
    );
  }

  private visit(node: Node, parent: Node | undefined): void {
    this.parents.set(node, parent);
    for (const name of namesOf(node)) memoised(this.uses, name, () => []).push(node);
    if (node.kind === 'FunctionDef' || node.kind === 'ClassDef' || node.kind === 'Lambda') {
      for (const inner of walk(children(node))) {
        if (inner.kind === 'Name') this.captured.add(inner.id);
        if (inner.kind === 'Nonlocal') for (const name of inner.names) this.rebound.add(name);
      }
    } else for (const child of children(node)) this.visit(child, node);
  }
}

/** Reads constants out of a function that is not run: its literals, its given parameters and the outer names that it does not rebind. */
export class Peek {
  private readonly outline: Outline;
  private readonly frame: Frame;
  private readonly prepared = new Set<string>();

  constructor(
    readonly subject: PyFunction,
    readonly given: Given = () => undefined,
  ) {
    this.outline = Outline.of(subject.node);
    this.frame = subject.closure.child('function');
  }

  /** `undefined` unless the value is certain. */
  valueOf(expression: Expression): Traced | undefined {
    const { py } = this.frame;
    const [budget, at] = [py.budget, py.at];
    py.budget = new Budget(maxSteps);
    try {
      const held = py.attempt('BaseException', () =>
        this.prepare(expression) ? evaluate(this.frame, expression) : undefined,
      );
      return held?.origin?.assumed === undefined ? held : undefined;
    } catch (thrown) {
      if (thrown instanceof OutOfSteps) return undefined;
      throw thrown;
    } finally {
      const used = maxSteps - py.budget.remaining;
      [py.budget, py.at] = [budget, at];
      budget.tick(used >> 4);
    }
  }

  /** Binds the names that the expression uses, and says whether it is safe to evaluate. */
  private prepare(node: Node): boolean {
    if (node.kind === 'Lambda' || node.kind === 'NamedExpr') return false;
    if (node.kind === 'Call' && !pureCalls.has(lastName(node.func) ?? '') && !this.isFormula(node.func)) return false;
    if (node.kind === 'Name' && !this.prepared.has(node.id)) this.bind(node.id);
    return [...children(node)].every((child) => this.prepare(child));
  }

  /** A helper that only returns an expression of pure calls, such as one that builds a path. */
  private isFormula(callee: Expression): boolean {
    if (callee.kind !== 'Name' || !this.prepare(callee)) return false;
    const helper = this.frame.find(callee.id)?.value;
    if (!(helper instanceof PyFunction) || helper.node.kind !== 'FunctionDef') return false;
    const { body } = helper.node;
    return (
      body.every(
        (statement) =>
          statement.kind === 'Return' || (statement.kind === 'Expr' && statement.value.kind === 'Constant'),
      ) && [...walk(body)].every((node) => node.kind !== 'Call' || pureCalls.has(lastName(node.func) ?? ''))
    );
  }

  private bind(name: string): void {
    const { frame } = this;
    this.prepared.add(name);
    const [binding, ...others] = this.outline.bindingsOf(name);
    const isParameter = this.subject.node.parameters.some((parameter) => parameter.name === name);
    const statement = binding?.kind === 'Name' ? this.outline.parents.get(binding) : binding;
    const outer = frame.find(name);
    const unknown = { value: frame.py.unknown('a value that is known only at run time') };
    frame.set(name, unknown);
    const isUnpacked = statement?.kind === 'Tuple' || statement?.kind === 'List';
    if ((isParameter && binding) || isUnpacked || others.length > 0 || this.outline.rebound.has(name)) return;
    const held = isParameter ? this.given(name) : statement ? this.boundBy(statement, name) : outer;
    if (!held && !statement && !isParameter) frame.delete(name);
    else frame.set(name, held && !this.mayChange(held.value, name) ? held : unknown);
  }

  private boundBy(statement: Node, name: string): Traced | undefined {
    const { frame } = this;
    if (statement.kind === 'Import' && statement.names.every((alias) => isStandardModule(alias.name)))
      executeImport(frame, statement);
    else if (statement.kind === 'ImportFrom' && isStandardModule(statement.module ?? ''))
      executeImportFrom(frame, statement);
    else if (statement.kind !== 'Assign' && statement.kind !== 'AnnAssign') return undefined;
    else return statement.value && this.prepare(statement.value) ? evaluate(frame, statement.value) : undefined;
    return frame.find(name);
  }

  /** A container is taken to be constant only when all that the function does with it is read it. */
  private mayChange(value: Value, name: string): boolean {
    if (!(value instanceof List || value instanceof Table)) return false;
    if (this.outline.captured.has(name)) return true;
    return this.outline.usesOf(name).some((use) => {
      const parent = this.outline.parents.get(use);
      if (
        this.outline.binds(use) ||
        !parent ||
        ['Return', 'Comprehension', 'For', 'FormattedValue'].includes(parent.kind)
      )
        return false;
      const called = parent.kind === 'Call' ? parent.func : parent.kind === 'Attribute' ? parent : undefined;
      return !called || !(pureCalls.has(lastName(called) ?? '') || lastName(called) === 'print');
    });
  }
}

export function lastName(expression: Expression): string | undefined {
  return expression.kind === 'Name' ? expression.id : expression.kind === 'Attribute' ? expression.attr : undefined;
}

function namesOf(node: Node): readonly string[] {
  switch (node.kind) {
    case 'Name':
      return [node.id];
    case 'Import':
    case 'ImportFrom':
      return node.names.map(({ name, asname }) => asname ?? name.replace(/\..*/, ''));
    case 'FunctionDef':
    case 'ClassDef':
    case 'ExceptHandler':
    case 'MatchAs':
    case 'MatchStar':
      return node.name === undefined ? [] : [node.name];
    default:
      return [];
  }
}

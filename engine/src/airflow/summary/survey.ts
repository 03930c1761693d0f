/** What the syntax of a task's function says alone. */
import { uniqueBy } from '../../base/collections';
import type { Span } from '../../base/span';
import { runNames } from '../../facts/run-context';
import type { Body } from '../../model/task';
import {
  type Expression,
  lastName,
  type Node,
  type NodeOf,
  Outline,
  type PyFunction,
  type Statement,
} from '../../python';

export type CallNode = NodeOf<'Call'>;

export interface Survey extends Pick<Body, 'clockReads'> {
  /** Context values that it looks up by key or attribute. */
  readonly contextLookups: Body['contextReads'];
  readonly calls: readonly CallNode[];
  /** The first mention of each name that may be a constant of the module. */
  readonly constants: readonly NodeOf<'Name'>[];
  readonly returns: readonly (Expression | undefined)[];
  readonly raisesSkip: boolean;
}

const surveys = new WeakMap<Node, Survey>();

export function surveyOf(subject: PyFunction): Survey {
  const known = surveys.get(subject.node);
  if (known) return known;
  const outline = Outline.of(subject.node);
  const nodes = [...outline.parents.keys()];
  const calls = nodes.filter((node) => node.kind === 'Call');
  const raised = nodes.flatMap((node) => (node.kind === 'Raise' && node.exc ? node.exc : []));
  const survey = {
    calls,
    constants: uniqueBy(
      nodes.filter((node) => node.kind === 'Name').filter(({ id }) => /^[A-Z_]+$|today|yesterday/.test(id)),
      ({ id }) => id,
    ),
    returns: returnsOf(subject, nodes),
    clockReads: calls.filter(readsClock).map((call) => ({ at: call.span, asDate: isUsedAsDate(outline, call) })),
    contextLookups: contextLookupsIn(nodes),
    raisesSkip: raised.some((error) => lastName(error.kind === 'Call' ? error.func : error) === 'AirflowSkipException'),
  };
  surveys.set(subject.node, survey);
  return survey;
}

/** Every expression that may be returned; `undefined` stands for returning nothing. */
function returnsOf({ node }: PyFunction, nodes: readonly Node[]): (Expression | undefined)[] {
  const arms = (value: Expression | undefined): (Expression | undefined)[] =>
    value?.kind === 'IfExp' ? [...arms(value.body), ...arms(value.orelse)] : [value];
  if (node.kind === 'Lambda') return arms(node.body);
  const written = nodes.flatMap((each) => (each.kind === 'Return' ? arms(each.value) : []));
  return alwaysLeaves(node.body) ? written : [...written, undefined];
}

function alwaysLeaves(block: readonly Statement[]): boolean {
  const last = block.at(-1);
  switch (last?.kind) {
    case 'Return':
    case 'Raise':
      return true;
    case 'If':
      return alwaysLeaves(last.body) && alwaysLeaves(last.orelse);
    case 'With':
      return alwaysLeaves(last.body);
    case 'Try':
      return alwaysLeaves([...last.body, ...last.orelse]) && last.handlers.every(({ body }) => alwaysLeaves(body));
    default:
      return false;
  }
}

/** `time.strftime(FORMAT)`, which takes the clock. */
function isTimeFormat({ func, args }: CallNode): boolean {
  return func.kind === 'Attribute' && func.attr === 'strftime' && lastName(func.value) === 'time' && args.length === 1;
}

function readsClock(call: CallNode): boolean {
  const { func } = call;
  if (isTimeFormat(call)) return true;
  if (func.kind !== 'Attribute' || !['now', 'utcnow', 'today', 'yesterday'].includes(func.attr)) return false;
  return ['datetime', 'date', 'pendulum', 'timezone', 'Timestamp', 'dt', 'DateTime'].includes(
    lastName(func.value) ?? '',
  );
}

const dateOnlyMembers = ['date', 'to_date_string', 'year', 'month', 'day'];
const shiftingMembers = ['subtract', 'add', 'astimezone', 'in_timezone', 'in_tz', 'replace'];
const loggingCalls = ['print', 'debug', 'info', 'warning', 'error'];

/** Follows the value outwards, through shifts and one local name, to see whether only its date is kept. */
function isUsedAsDate(outline: Outline, call: CallNode): boolean {
  const { parents } = outline;
  const isLogged = (node: Node | undefined): boolean =>
    node !== undefined &&
    ((node.kind === 'Call' && loggingCalls.includes(lastName(node.func) ?? '')) || isLogged(parents.get(node)));
  const keepsDate = (node: Node, followsNames: boolean): boolean => {
    const parent = parents.get(node);
    const outer = parent && parents.get(parent);
    if (parent?.kind === 'BinOp')
      return (
        parent.left === node &&
        (parent.rest.every((link) => link.op === '-' && isOneDay(link.right)) || keepsDate(parent, followsNames))
      );
    if (parent?.kind === 'FormattedValue') return isDateFormat(parent.formatSpec?.values[0]);
    if (parent?.kind === 'Assign' && followsNames) {
      const [target] = parent.targets;
      return (
        target?.kind === 'Name' &&
        outline.usesOf(target.id).some((use) => use !== target && !isLogged(use) && keepsDate(use, false))
      );
    }
    if (parent?.kind !== 'Attribute') return false;
    if (dateOnlyMembers.includes(parent.attr)) return true;
    if (outer?.kind !== 'Call') return false;
    return shiftingMembers.includes(parent.attr)
      ? keepsDate(outer, followsNames)
      : ['strftime', 'format'].includes(parent.attr) && isDateFormat(outer.args[0]);
  };
  const isDay =
    call.func.kind === 'Attribute' &&
    (call.func.attr === 'yesterday' || (call.func.attr === 'today' && lastName(call.func.value) !== 'datetime'));
  return (
    !isLogged(parents.get(call)) && (isDay || (isTimeFormat(call) ? isDateFormat(call.args[0]) : keepsDate(call, true)))
  );
}

/** A day back from now is the window of a daily run. */
function isOneDay(node: Expression): boolean {
  const [only, another] = node.kind === 'Call' && lastName(node.func) === 'timedelta' ? node.keywords : [];
  return !another && only?.arg === 'days' && only.value.kind === 'Constant' && only.value.value === 1n;
}

function isDateFormat(node: Node | undefined): boolean {
  const format = node?.kind === 'Constant' ? node.value : undefined;
  return typeof format === 'string' && /%[YydF]|YY|DD/.test(format) && !/%[HIMSTXcfs]|HH|hh|mm|ss/.test(format);
}

function contextLookupsIn(nodes: readonly Node[]): Body['contextReads'] {
  const keys = nodes.flatMap((each): { name: string; at: Span }[] => {
    const key =
      each.kind === 'Subscript'
        ? each.slice
        : each.kind === 'Call' && lastName(each.func) === 'get'
          ? each.args[0]
          : undefined;
    if (each.kind === 'Attribute') return [{ name: each.attr, at: each.attrSpan }];
    return key?.kind === 'Constant' && typeof key.value === 'string' ? [{ name: key.value, at: key.span }] : [];
  });
  return keys.filter(({ name }) => runNames.includes(name));
}

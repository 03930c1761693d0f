/** Where a task's function reads the clock, and whether it keeps only the date. */
import type { Body } from '../../model/task';
import { type Expression, lastName, type Node, type NodeOf, type Outline } from '../../python';
import { isLogged } from './flow';

type CallNode = NodeOf<'Call'>;

export function clockReadsIn(outline: Outline, calls: readonly CallNode[]): Body['clockReads'] {
  return calls.filter(readsClock).map((call) => ({ at: call.span, asDate: isUsedAsDate(outline, call) }));
}

/** `time.strftime(FORMAT)`, which takes the clock. */
function isTimeFormat({ func, args }: CallNode): boolean {
  return func.kind === 'Attribute' && func.attr === 'strftime' && lastName(func.value) === 'time' && args.length === 1;
}

function readsClock(call: CallNode): boolean {
  const { func } = call;
  if (isTimeFormat(call)) return true;
  if (func.kind !== 'Attribute' || !['now', 'utcnow', 'today', 'yesterday'].includes(func.attr)) return false;
  return ['datetime', 'date', 'pendulum', 'timezone', 'Timestamp', 'dt', 'DateTime', 'arrow'].includes(
    lastName(func.value) ?? '',
  );
}

function isUsedAsDate(outline: Outline, call: CallNode): boolean {
  const isDay =
    call.func.kind === 'Attribute' &&
    (call.func.attr === 'yesterday' || (call.func.attr === 'today' && lastName(call.func.value) !== 'datetime'));
  if (isLogged(outline, call)) return false;
  return isDay || (isTimeFormat(call) ? isDateFormat(call.args[0]) : keepsDate(outline, call, maxNames));
}

/** Through how many local names the value is followed. */
const maxNames = 2;

const dateOnlyMembers = ['date', 'to_date_string', 'year', 'month', 'day', 'normalize'];

/** What these give still has the time of day. */
const carryingMembers = `subtract add shift astimezone in_timezone in_tz replace isoformat to_iso8601_string
  to_datetime_string strftime`.split(/\s+/);

/** Follows the value outwards, through shifts, text and local names, to see whether only its date is kept. */
function keepsDate(outline: Outline, node: Node, names: number): boolean {
  const parent = outline.parents.get(node);
  switch (parent?.kind) {
    case 'BinOp':
      return (
        parent.left === node &&
        (parent.rest.every((link) => link.op === '-' && isOneDay(link.right)) || keepsDate(outline, parent, names))
      );
    case 'FormattedValue':
      return isDateFormat(parent.formatSpec?.values[0]);
    case 'Subscript':
      return parent.value === node && cutsToDate(parent.slice);
    case 'Call':
      if (lastName(parent.func) === 'str') return keepsDate(outline, parent, names);
      if (lastName(parent.func) === 'strftime') return isDateFormat(parent.args[1]);
      return parent.func.kind === 'Attribute' && parent.func.attr === 'format' && isDateFormat(parent.func.value);
    case 'Assign': {
      const [target] = parent.targets;
      const uses = names > 0 && target?.kind === 'Name' ? outline.usesOf(target.id) : [];
      return uses.some((use) => use !== target && !isLogged(outline, use) && keepsDate(outline, use, names - 1));
    }
    case 'Attribute': {
      const call = outline.parents.get(parent);
      if (dateOnlyMembers.includes(parent.attr)) return true;
      if (call?.kind !== 'Call') return false;
      return (
        dropsTime(parent.attr, call, outline.parents.get(call)) ||
        (carryingMembers.includes(parent.attr) && keepsDate(outline, call, names))
      );
    }
    default:
      return false;
  }
}

function dropsTime(method: string, { args: [first], keywords }: CallNode, around: Node | undefined): boolean {
  if (method === 'strftime' || method === 'format') return isDateFormat(first);
  if (method === 'start_of' || method === 'floor') return /^(d|day|week|month)$/i.test(String(constantOf(first)));
  if (method === 'split')
    return around?.kind === 'Subscript' && constantOf(around.slice) === 0n && constantOf(first) !== '.';
  return method === 'replace' && keywords.some(({ arg }) => arg === 'hour');
}

function constantOf(node: Node | undefined): unknown {
  return node?.kind === 'Constant' ? node.value : undefined;
}

/** `[:10]` of `2026-01-15T12:34:56`, or less. */
function cutsToDate(slice: Expression): boolean {
  const end = slice.kind === 'Slice' ? constantOf(slice.upper) : undefined;
  return typeof end === 'bigint' && end <= 10n;
}

/** A day back from now is the window of a daily run. */
function isOneDay(node: Expression): boolean {
  if (node.kind !== 'Call' || lastName(node.func) !== 'timedelta' || node.args.length + node.keywords.length !== 1)
    return false;
  return constantOf(node.args[0] ?? node.keywords.find(({ arg }) => arg === 'days')?.value) === 1n;
}

function isDateFormat(node: Node | undefined): boolean {
  const format = constantOf(node);
  return typeof format === 'string' && /%[YydF]|YY|DD/.test(format) && !/%[HIMSTXcfs]|HH|hh|mm|ss/.test(format);
}

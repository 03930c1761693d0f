/** Summarises a task's function from its syntax, without running it. */
import type { Span } from '../../base/span';
import { runNames } from '../../facts/run-context';
import type { Body } from '../../model/task';
import {
  Dict,
  type Expression,
  lastName,
  type Node,
  type NodeOf,
  Outline,
  Peek,
  typeNameOf,
  type PyFunction,
  type Python,
  Sequence,
  type Statement,
  unwrap,
  type Value,
} from '../../python';

export interface FunctionSummary {
  readonly body: Body;
  /** The ids that each return names, when all are known. */
  readonly returnedIds: () => string[][] | undefined;
  readonly raisesSkip: boolean;
}

type CallNode = NodeOf<'Call'>;

/** What the syntax alone says. */
interface Survey extends Pick<Body, 'clockReads' | 'contextReads'> {
  readonly calls: readonly CallNode[];
  readonly returns: readonly (Expression | undefined)[];
  readonly raisesSkip: boolean;
}

const surveys = new WeakMap<Node, Survey>();

function surveyOf(subject: PyFunction): Survey {
  const known = surveys.get(subject.node);
  if (known) return known;
  const outline = Outline.of(subject.node);
  const nodes = [...outline.parents.keys()];
  const calls = nodes.filter((node) => node.kind === 'Call');
  const raised = nodes.flatMap((node) => (node.kind === 'Raise' && node.exc ? node.exc : []));
  const survey = {
    calls,
    returns: returnsOf(subject, nodes),
    clockReads: calls.filter(readsClock).map((call) => ({ at: call.span, asDate: isUsedAsDate(outline, call) })),
    contextReads: contextReadsOf(subject, nodes),
    raisesSkip: raised.some((error) => lastName(error.kind === 'Call' ? error.func : error) === 'AirflowSkipException'),
  };
  surveys.set(subject.node, survey);
  return survey;
}

export function summarise(py: Python, subject: PyFunction): FunctionSummary {
  const { calls, returns, clockReads, contextReads, raisesSkip } = surveyOf(subject);
  const peek = new Peek(subject);
  const textOf = (expression: Expression | undefined): string | undefined => {
    const value = unwrap((expression && peek.valueOf(expression)?.value) ?? null);
    const text = typeNameOf(value).endsWith('Path') ? py.str(value) : value;
    return typeof text === 'string' ? text : undefined;
  };
  return {
    body: {
      returnsLength: returnedLength(py, peek, returns),
      clockReads,
      contextReads,
      localFiles: calls.flatMap((call) => fileUseOf(call, textOf) ?? []),
      connections: calls.flatMap((call) => connectionOf(call, textOf) ?? []),
    },
    returnedIds: () => returnedIds(peek, returns),
    raisesSkip,
  };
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

function returnedLength(py: Python, peek: Peek, returns: readonly (Expression | undefined)[]): Body['returnsLength'] {
  const lengthOf = (expression: Expression | undefined): number | undefined => {
    if (expression?.kind === 'List' && expression.elts.every(({ kind }) => kind !== 'Starred'))
      return expression.elts.length;
    const isOneForEach =
      expression?.kind === 'ListComp' &&
      expression.generators.length === 1 &&
      expression.generators[0]?.ifs.length === 0;
    const source = isOneForEach ? expression.generators[0]?.iter : expression;
    const value = source && peek.valueOf(source)?.value;
    if (value instanceof Dict) return value.rest || value.unknownKey ? undefined : value.size;
    if (value instanceof Sequence) return value.rest ? undefined : value.items.length;
    return isOneForEach && typeof value === 'object' && value?.typeName === 'range' ? py.length(value) : undefined;
  };
  const [first] = returns;
  if (!first || returns.includes(undefined)) return undefined;
  const length = lengthOf(first);
  return length !== undefined && returns.slice(1).every((other) => lengthOf(other) === length)
    ? { length, at: first.span }
    : undefined;
}

function returnedIds(peek: Peek, returns: readonly (Expression | undefined)[]): string[][] | undefined {
  const choices = returns.map((expression) => {
    const held = expression ? peek.valueOf(expression) : { value: null };
    if (!held) return undefined;
    const value = unwrap(held.value);
    const ids: Value[] =
      value instanceof Sequence
        ? [...value.items.map((item) => unwrap(item.value)), ...(value.rest ? [value.rest] : [])]
        : value === null
          ? []
          : [value];
    return ids.every((id) => typeof id === 'string') ? ids : undefined;
  });
  return choices.length > 0 && choices.every((ids) => ids !== undefined) ? choices : undefined;
}

function readsClock({ func }: CallNode): boolean {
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
    if (parent?.kind === 'BinOp') return parent.left === node && keepsDate(parent, followsNames);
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
  return !isLogged(parents.get(call)) && (isDay || keepsDate(call, true));
}

function isDateFormat(node: Node | undefined): boolean {
  const format = node?.kind === 'Constant' ? node.value : undefined;
  return typeof format === 'string' && /%[YydF]|YY|DD/.test(format) && !/%[HIMSTXcfs]|HH|hh|mm|ss/.test(format);
}

function contextReadsOf({ node }: PyFunction, nodes: readonly Node[]): Body['contextReads'] {
  const parameters = node.parameters.map(({ name, span }) => ({ name, at: span }));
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
  return [...parameters, ...keys].filter(({ name }) => runNames.includes(name));
}

type TextOf = (expression: Expression | undefined) => string | undefined;

function argumentOf(
  { args, keywords }: CallNode,
  position: number,
  isName: (name: string) => boolean,
): Expression | undefined {
  return args[position] ?? keywords.find(({ arg }) => arg !== undefined && isName(arg))?.value;
}

function fileUseOf(call: CallNode, textOf: TextOf): Body['localFiles'][number] | undefined {
  const { func } = call;
  const name = lastName(func) ?? '';
  const isPathMethod = func.kind === 'Attribute' && /^((read|write)_(text|bytes)|open)$/.test(name);
  const [, frameVerb] = /^(read|to)_(csv|json|parquet|excel|pickle|feather)$/.exec(name) ?? [];
  if (!isPathMethod && name !== 'open' && frameVerb === undefined) return undefined;
  const source = isPathMethod ? func.value : argumentOf(call, 0, (keyword) => /^(file|path)/.test(keyword));
  const path = textOf(source);
  if (!source || path === undefined || path.includes('://')) return undefined;
  if (name !== 'open') return { path, mode: name.startsWith('read') ? 'read' : 'write', at: source.span };
  const modeArgument = argumentOf(call, isPathMethod ? 0 : 1, (keyword) => keyword === 'mode');
  const mode = modeArgument ? textOf(modeArgument) : 'r';
  return mode === undefined ? undefined : { path, mode: /[wax]/.test(mode) ? 'write' : 'read', at: source.span };
}

function connectionOf(call: CallNode, textOf: TextOf): Body['connections'][number] | undefined {
  if (!/Hook$|^get_(hook|connection)$/.test(lastName(call.func) ?? '')) return undefined;
  const source =
    call.keywords.find(({ arg }) => arg?.endsWith('conn_id'))?.value ??
    (lastName(call.func) === 'HttpHook' ? undefined : call.args[0]);
  const id = textOf(source);
  return source && id !== undefined ? { id, at: source.span } : undefined;
}

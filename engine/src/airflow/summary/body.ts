/** Summarises a task's function, and the helpers that it calls, without running them. */
import { getOrInsert } from '../../base/collections';
import type { ReturnedLength, RunContextRead, TaskBodySummary } from '../../model/task';
import {
  type Expression,
  type ArgumentLookup,
  isVariadic,
  lastDottedName,
  FunctionNameIndex,
  ConstantEvaluator,
  PyFunction,
  type Python,
  type TracedValue,
  typeNameOf,
  unwrapBuiltin,
} from '../../python';
import { findClockDefaults, findClockReads, isParseTimeDate } from './clock';
import { toPlainValue } from './plain-value';
import { findCallArgumentNode, connectionOfCall, fileAccessOfCall, earlierCallMayCreateFile } from './effects';
import { connectionOfHook } from './hooks';
import { markIfShiftedByCallee } from './shifted-dates';
import { resolveNonLocalName } from './outer-value';
import { isAlwaysReached } from './required-dates';
import { inferReturnedTaskIds, inferReturnedLength } from './returns';
import { type CallAstNode, scanFunctionSyntax } from './function-scan';

export interface FunctionSummary {
  readonly body: TaskBodySummary;
  /** The task ids in each `return` of a branch function, or `undefined` if any of them is unknown. */
  readonly returnedIds: (given: ArgumentLookup) => string[][] | undefined;
  readonly returnedLength: (given: ArgumentLookup) => ReturnedLength | undefined;
  readonly raisesSkip: boolean;
}

/** How many calls deep helpers are followed, and how many of them for one task. */
const [maxDepth, maxHelpers] = [3, 20];

/** Summarises the task functions of one world, and caches the results. */
export class FunctionSummariser {
  /** The latest summary of each function, which holds for every task that agrees on the arguments that it read. */
  private readonly latest = new Map<
    PyFunction,
    { summary: FunctionSummary; read: Map<string, TracedValue | undefined> }
  >();
  private readonly helpers = new Map<PyFunction, [CallAstNode, PyFunction][]>();

  constructor(private readonly py: Python) {}

  /** `given` may return Jinja templates. They are compared as text, since one renders alike in all tasks of a run. */
  summarise(subject: PyFunction, given: ArgumentLookup): FunctionSummary {
    const earlier = this.latest.get(subject);
    if (earlier && givesSameArguments(given, earlier.read)) return earlier.summary;
    const read = new Map<string, TracedValue | undefined>();
    const asWritten: ArgumentLookup = (name) => getOrInsert(read, name, () => given(name));
    const { returns, raisesSkip, contextParameters } = scanFunctionSyntax(subject);
    const effects = this.effectsOf(new ConstantEvaluator(subject, asWritten), 0, { left: maxHelpers });
    const rendered = (own: ArgumentLookup): ConstantEvaluator =>
      new ConstantEvaluator(subject, (name) => unlessTemplatedOrUnknown(own(name)));
    const summary = {
      body: {
        ...effects,
        contextReads: [
          ...contextParameters.map((parameter) => markIfShiftedByCallee(subject, parameter)),
          ...effects.contextReads,
        ],
      },
      returnedIds: (own: ArgumentLookup) => inferReturnedTaskIds(rendered(own), returns),
      returnedLength: (own: ArgumentLookup) => inferReturnedLength(this.py, rendered(own), returns),
      raisesSkip,
    };
    this.latest.set(subject, { summary, read });
    return summary;
  }

  /** The string that the function always returns, such as a path. */
  returnedText(subject: PyFunction, given: ArgumentLookup): string | undefined {
    const { returns } = scanFunctionSyntax(subject);
    return returns.length === 1 ? this.textOf(new ConstantEvaluator(subject, given), returns[0]) : undefined;
  }

  /** The string that the function pushes to XCom under `key`, if exactly one `xcom_push` call does so. */
  pushedText(subject: PyFunction, given: ArgumentLookup, key: string): string | undefined {
    const [push, another] = scanFunctionSyntax(subject).calls.filter(
      (call) =>
        lastDottedName(call.func) === 'xcom_push' &&
        stringLiteralValue(findCallArgumentNode(call, 0, (name) => name === 'key')) === key,
    );
    return push && !another
      ? this.textOf(
          new ConstantEvaluator(subject, given),
          findCallArgumentNode(push, 1, (name) => name === 'value'),
        )
      : undefined;
  }

  private textOf(peek: ConstantEvaluator, expression: Expression | undefined): string | undefined {
    const value = unwrapBuiltin((expression && peek.valueOf(expression)?.value) ?? null);
    const text = typeNameOf(value).endsWith('Path') ? this.py.str(value) : value;
    return typeof text === 'string' ? text : undefined;
  }

  private effectsOf(peek: ConstantEvaluator, depth: number, room: { left: number }): TaskBodySummary {
    const { calls, ioCalls, outerCalls, clockCalls, constants, contextLookups, triggerDagIds } = scanFunctionSyntax(
      peek.subject,
    );
    const textOf = (expression: Expression | undefined): string | undefined => this.textOf(peek, expression);
    const pathOf = (expression: Expression | undefined): string | undefined => {
      const pull = matchXComPullCall(peek.subject, expression);
      const pulled = pull && peek.given(xcomPullNamePrefix + JSON.stringify(pull))?.value;
      return typeof pulled === 'string' ? pulled : textOf(expression);
    };
    const helpers = depth < maxDepth ? this.helpersOf(peek.subject).slice(0, room.left) : [];
    room.left -= helpers.length;
    const inner = helpers.map(([call, helper]) =>
      this.effectsOf(new ConstantEvaluator(helper, helperArgumentLookup(call, peek, helper)), depth + 1, room),
    );
    return {
      clockReads: [
        ...findClockReads(peek.subject, clockCalls),
        ...findClockDefaults(peek),
        ...constants
          .filter((name) => isParseTimeDate(resolveNonLocalName(peek.subject, name)))
          .map(({ span }) => ({ at: span, asDate: true })),
        ...inner.flatMap((each) => each.clockReads),
      ],
      contextReads: [
        ...contextLookups.map((read) => markIfShiftedByCallee(peek.subject, read)),
        ...helpers.flatMap(([call], index) =>
          (inner[index]?.contextReads ?? []).map((read) => asReadThroughCall(peek.subject, call, read)),
        ),
      ],
      localFiles: [
        ...ioCalls
          .flatMap((call) => fileAccessOfCall(call, pathOf) ?? [])
          .filter((use) => !earlierCallMayCreateFile(calls, use, pathOf)),
        ...inner.flatMap((each) => each.localFiles),
      ],
      connections: [
        ...ioCalls.flatMap((call) => connectionOfCall(call, textOf) ?? []),
        ...outerCalls.flatMap(({ func }) =>
          func.kind === 'Attribute' ? outerHookConnections(peek.subject, func.value) : [],
        ),
        ...inner.flatMap((each) => each.connections),
      ],
      triggeredDags: [
        ...triggerDagIds.map((id) => ({ id: textOf(id), at: id.span })),
        ...inner.flatMap((each) => each.triggeredDags ?? []),
      ],
    };
  }

  private helpersOf(subject: PyFunction): [CallAstNode, PyFunction][] {
    return getOrInsert(this.helpers, subject, () =>
      scanFunctionSyntax(subject).outerCalls.flatMap((call): [CallAstNode, PyFunction][] => {
        const callee = resolveNonLocalName(subject, call.func)?.value;
        return callee instanceof PyFunction && callee !== subject ? [[call, callee]] : [];
      }),
    );
  }
}

/** A helper needs the run's date only if it is always called, and is not given one. */
function asReadThroughCall(caller: PyFunction, call: CallAstNode, read: RunContextRead): RunContextRead {
  if (!read.isRequired) return read;
  const isGiven = call.keywords.some(({ arg }) => arg === read.name) || call.args.some(({ kind }) => kind === 'Dict');
  return { ...read, isRequired: !isGiven && isAlwaysReached(FunctionNameIndex.of(caller.node), call) };
}

function givesSameArguments(given: ArgumentLookup, read: ReadonlyMap<string, TracedValue | undefined>): boolean {
  for (const [name, before] of read) {
    const now = given(name);
    if (now?.value !== before?.value) return false;
    if (now?.origin?.at !== before?.origin?.at || now?.origin?.assumed !== before?.origin?.assumed) return false;
  }
  return true;
}

function outerHookConnections(subject: PyFunction, expression: Expression): TaskBodySummary['connections'] {
  const value = connectionOfHook(resolveNonLocalName(subject, expression)?.value)?.value;
  return value?.kind === 'string' ? [{ id: value.value, at: expression.span }] : [];
}

/** Prefixes the synthetic argument name through which an `ArgumentLookup` supplies the result of an `xcom_pull`. */
const xcomPullNamePrefix = 'result of ';

/** The arguments of an `xcom_pull` call. Without `key`, it pulls the task's return value. */
export interface XComPull {
  readonly task: string;
  readonly key?: string;
}

export function decodeXComPullName(name: string): XComPull | undefined {
  return name.startsWith(xcomPullNamePrefix)
    ? (JSON.parse(name.slice(xcomPullNamePrefix.length)) as XComPull)
    : undefined;
}

/** Matches `ti.xcom_pull(task_ids="a", key="path")`, or a variable that is assigned such a call once. */
function matchXComPullCall({ node }: PyFunction, expression: Expression | undefined): XComPull | undefined {
  const outline = FunctionNameIndex.of(node);
  const [binding, another] = expression?.kind === 'Name' ? outline.bindingsOf(expression.id) : [];
  const statement = binding && !another ? outline.parents.get(binding) : undefined;
  const call = statement?.kind === 'Assign' ? statement.value : expression;
  if (call?.kind !== 'Call' || lastDottedName(call.func) !== 'xcom_pull') return undefined;
  const task = stringLiteralValue(findCallArgumentNode(call, 0, (name) => name === 'task_ids'));
  const key = stringLiteralValue(call.keywords.find(({ arg }) => arg === 'key')?.value);
  const isAllRead = call.args.length + call.keywords.length === (key === undefined ? 1 : 2);
  return task !== undefined && isAllRead ? { task, key: key === 'return_value' ? undefined : key } : undefined;
}

function stringLiteralValue(expression: Expression | undefined): string | undefined {
  return expression?.kind === 'Constant' && typeof expression.value === 'string' ? expression.value : undefined;
}

function helperArgumentLookup(
  { args, keywords }: CallAstNode,
  caller: ConstantEvaluator,
  helper: PyFunction,
): ArgumentLookup {
  const isSpread = args.some(({ kind }) => kind === 'Starred') || keywords.some(({ arg }) => arg === undefined);
  return (name) => {
    const keyword = keywords.find(({ arg }) => arg === name)?.value;
    const written = keyword ?? (isSpread ? undefined : args[parameterPosition(helper, name)]);
    return written ? caller.valueOf(written) : isSpread ? undefined : helper.defaults.get(name);
  };
}

/** -1 for a parameter that cannot be given by position. */
export function parameterPosition({ node }: PyFunction, name: string): number {
  return node.parameters.findIndex((each) => each.name === name && !isVariadic(each) && each.role !== 'keyword-only');
}

function unlessTemplatedOrUnknown(held: TracedValue | undefined): TracedValue | undefined {
  return held && /\{[{%]|"(object|unknown|partial-string)"/.test(JSON.stringify(toPlainValue(held.value)))
    ? undefined
    : held;
}

/** Summarises a task's function, and the helpers that it calls, without running them. */
import { memoised } from '../../base/collections';
import type { Body } from '../../model/task';
import {
  clockAssumption,
  type Expression,
  type Given,
  isVariadic,
  lastName,
  Outline,
  Peek,
  PyFunction,
  PyObject,
  type Python,
  type Traced,
  typeNameOf,
  unwrap,
} from '../../python';
import { datumOf } from './datum';
import { argumentOf, connectionOf, fileUseOf, mayBeMadeBy, mayHaveEffect } from './effects';
import { connectionOfHook } from './hooks';
import { followed } from './followed-dates';
import { outerValue } from './outer-value';
import { returnedIds, returnedLength } from './returns';
import { type CallNode, surveyOf } from './survey';

export interface FunctionSummary {
  readonly body: Body;
  /** The ids that each return names, when all are known. */
  readonly returnedIds: () => string[][] | undefined;
  readonly raisesSkip: boolean;
}

type Effects = Omit<Body, 'returnsLength'>;

/** How many calls deep helpers are followed, and how many of them for one task. */
const [maxDepth, maxHelpers] = [3, 20];

/** The functions of one world. */
export class Bodies {
  /** Summaries that asked for no argument, and so hold for every task. */
  private readonly shared = new Map<PyFunction, FunctionSummary>();
  private readonly helpers = new Map<PyFunction, [CallNode, PyFunction][]>();

  constructor(private readonly py: Python) {}

  /** `given` may hold templates, which stand for the same text in every task of a run. */
  summarise(subject: PyFunction, given: Given): FunctionSummary {
    const earlier = this.shared.get(subject);
    if (earlier) return earlier;
    const asked = new Set<string>();
    const asWritten: Given = (name) => (asked.add(name), given(name));
    const { returns, raisesSkip, contextParameters } = surveyOf(subject);
    const effects = this.effectsOf(new Peek(subject, asWritten), 0, { left: maxHelpers });
    const rendered = new Peek(subject, (name) => unlessTemplated(asWritten(name)));
    const summary = {
      body: {
        ...effects,
        contextReads: [...contextParameters.map((read) => followed(subject, read)), ...effects.contextReads],
        returnsLength: returnedLength(this.py, rendered, returns),
      },
      returnedIds: () => returnedIds(new Peek(subject), returns),
      raisesSkip,
    };
    if (asked.size === 0) this.shared.set(subject, summary);
    return summary;
  }

  /** The string that it always returns, such as a path. */
  returnedText(subject: PyFunction, given: Given): string | undefined {
    const { returns } = surveyOf(subject);
    return returns.length === 1 ? this.textOf(new Peek(subject, given), returns[0]) : undefined;
  }

  /** The string that it pushes under `key`, if it does so in one place. */
  pushedText(subject: PyFunction, given: Given, key: string): string | undefined {
    const [push, another] = surveyOf(subject).calls.filter(
      (call) =>
        lastName(call.func) === 'xcom_push' && constantText(argumentOf(call, 0, (name) => name === 'key')) === key,
    );
    return push && !another
      ? this.textOf(
          new Peek(subject, given),
          argumentOf(push, 1, (name) => name === 'value'),
        )
      : undefined;
  }

  private textOf(peek: Peek, expression: Expression | undefined): string | undefined {
    const value = unwrap((expression && peek.valueOf(expression)?.value) ?? null);
    const text = typeNameOf(value).endsWith('Path') ? this.py.str(value) : value;
    return typeof text === 'string' ? text : undefined;
  }

  private effectsOf(peek: Peek, depth: number, room: { left: number }): Effects {
    const { calls, clockReads, constants, contextLookups } = surveyOf(peek.subject);
    const textOf = (expression: Expression | undefined): string | undefined => this.textOf(peek, expression);
    const pathOf = (expression: Expression | undefined): string | undefined => {
      const pull = pullOf(peek.subject, expression);
      const pulled = pull && peek.given(pulledPrefix + JSON.stringify(pull))?.value;
      return typeof pulled === 'string' ? pulled : textOf(expression);
    };
    const own = calls.filter(mayHaveEffect);
    const helpers = depth < maxDepth ? this.helpersOf(peek.subject).slice(0, room.left) : [];
    room.left -= helpers.length;
    const inner = helpers.map(([call, helper]) =>
      this.effectsOf(new Peek(helper, passedBy(call, peek, helper)), depth + 1, room),
    );
    return {
      clockReads: [
        ...clockReads,
        ...constants
          .filter((name) => isToday(outerValue(peek.subject, name)))
          .map(({ span }) => ({ at: span, asDate: true })),
        ...inner.flatMap((each) => each.clockReads),
      ],
      contextReads: [
        ...contextLookups.map((read) => followed(peek.subject, read)),
        ...inner.flatMap((each) => each.contextReads),
      ],
      localFiles: [
        ...own.flatMap((call) => fileUseOf(call, pathOf) ?? []).filter((use) => !mayBeMadeBy(calls, use, pathOf)),
        ...inner.flatMap((each) => each.localFiles),
      ],
      connections: [
        ...own.flatMap((call) => connectionOf(call, textOf) ?? []),
        ...calls.flatMap(({ func }) => (func.kind === 'Attribute' ? outerHook(peek.subject, func.value) : [])),
        ...inner.flatMap((each) => each.connections),
      ],
    };
  }

  private helpersOf(subject: PyFunction): [CallNode, PyFunction][] {
    return memoised(this.helpers, subject, () =>
      surveyOf(subject).calls.flatMap((call): [CallNode, PyFunction][] => {
        const callee = outerValue(subject, call.func)?.value;
        return callee instanceof PyFunction && callee !== subject ? [[call, callee]] : [];
      }),
    );
  }
}

/** A date that was taken from the clock while the file loaded. */
function isToday(held: Traced | undefined): boolean {
  if (typeof held?.value === 'string')
    return held.origin?.assumed === clockAssumption && /^\d{4}\D?\d\d\D?\d\d$/.test(held.value);
  const time = held?.value instanceof PyObject && held.value.typeName === 'date' ? held.value.toDatum?.() : undefined;
  return time?.kind === 'instant' && time.value.movesWith !== undefined;
}

function outerHook(subject: PyFunction, expression: Expression): Body['connections'] {
  const value = connectionOfHook(outerValue(subject, expression)?.value)?.value;
  return value?.kind === 'string' ? [{ id: value.value, at: expression.span }] : [];
}

/** Starts the name under which a task is given what `xcom_pull` would return. */
const pulledPrefix = 'result of ';

/** Without a key, it is what the task returns. */
export interface Pull {
  readonly task: string;
  readonly key?: string;
}

export function pullNamed(name: string): Pull | undefined {
  return name.startsWith(pulledPrefix) ? (JSON.parse(name.slice(pulledPrefix.length)) as Pull) : undefined;
}

/** `ti.xcom_pull(task_ids="a", key="path")`, written there or held by a name. */
function pullOf({ node }: PyFunction, expression: Expression | undefined): Pull | undefined {
  const outline = Outline.of(node);
  const [binding, another] = expression?.kind === 'Name' ? outline.bindingsOf(expression.id) : [];
  const statement = binding && !another ? outline.parents.get(binding) : undefined;
  const call = statement?.kind === 'Assign' ? statement.value : expression;
  if (call?.kind !== 'Call' || lastName(call.func) !== 'xcom_pull') return undefined;
  const task = constantText(argumentOf(call, 0, (name) => name === 'task_ids'));
  const key = constantText(call.keywords.find(({ arg }) => arg === 'key')?.value);
  const isAllRead = call.args.length + call.keywords.length === (key === undefined ? 1 : 2);
  return task !== undefined && isAllRead ? { task, key: key === 'return_value' ? undefined : key } : undefined;
}

function constantText(expression: Expression | undefined): string | undefined {
  return expression?.kind === 'Constant' && typeof expression.value === 'string' ? expression.value : undefined;
}

function passedBy({ args, keywords }: CallNode, caller: Peek, helper: PyFunction): Given {
  const isSpread = args.some(({ kind }) => kind === 'Starred') || keywords.some(({ arg }) => arg === undefined);
  return (name) => {
    const keyword = keywords.find(({ arg }) => arg === name)?.value;
    const written = keyword ?? (isSpread ? undefined : args[positionOf(helper, name)]);
    return written ? caller.valueOf(written) : isSpread ? undefined : helper.defaults.get(name);
  };
}

/** -1 for a parameter that cannot be given by position. */
export function positionOf({ node }: PyFunction, name: string): number {
  return node.parameters.findIndex((each) => each.name === name && !isVariadic(each) && each.role !== 'keyword-only');
}

function unlessTemplated(held: Traced | undefined): Traced | undefined {
  return held && /\{[{%]|"(object|unknown|partial-string)"/.test(JSON.stringify(datumOf(held.value)))
    ? undefined
    : held;
}

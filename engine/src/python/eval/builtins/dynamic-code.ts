/** `eval` and `exec`. */
import type { Span } from '../../../base/span';
import type { Statement } from '../../syntax';
import type { Call } from '../call';
import { unwrap } from '../classes';
import { evaluate } from '../expressions';
import type { Frame } from '../frame';
import { runToEnd } from '../joining';
import { executeBlock } from '../statements';
import { type Result, Unknown } from '../values';

/** What it costs to start the parser, and to parse a character. */
const [stepsPerText, stepsPerCharacter] = [200, 4];

export function evaluateText(call: Call, frame: Frame): Result {
  const [only, another] = statementsIn(call, frame) ?? [];
  if (only?.kind !== 'Expr' || another) return notRun('eval', call, frame);
  return inFrameOfItsOwn(call, frame, () => evaluate(frame, only.value));
}

export function executeText(call: Call, frame: Frame): Result {
  const body = statementsIn(call, frame);
  // In a function, the names that the text binds go to a copy of its variables.
  if (!body || (frame.kind !== 'module' && body.some(({ kind }) => kind !== 'Expr')))
    return notRun('exec', call, frame);
  inFrameOfItsOwn(call, frame, () => runToEnd(frame.py, executeBlock(frame, body)));
  return null;
}

/** `undefined` unless the call is given nothing but known text. */
function statementsIn(call: Call, { py }: Frame): readonly Statement[] | undefined {
  const [first, namespace] = call.positional;
  const text = first && unwrap(first.value);
  if (typeof text !== 'string' || namespace || call.keywords.size > 0 || py.stack.includes(call.site.at))
    return undefined;
  py.budget.tick(stepsPerText + stepsPerCharacter * text.length);
  const { body, errors } = py.system.parseText(text.trim());
  if (errors.length > 0) return undefined;
  placeAt(body, call.site.at);
  return body;
}

/** The text is in no file, so all of it counts as written at the call. */
function placeAt(node: object, at: Span): void {
  for (const [name, field] of Object.entries(node) as [string, unknown][]) {
    if (typeof field !== 'object' || field === null) continue;
    if ('file' in field) Object.assign(node, { [name]: at });
    else placeAt(field, at);
  }
}

function inFrameOfItsOwn<T>({ site }: Call, { py }: Frame, run: () => T): T {
  // The text may come from a Variable, so no error may quote it.
  py.isOnFirmGround = false;
  py.stack.push(site.at);
  try {
    return run();
  } finally {
    py.stack.pop();
  }
}

function notRun(name: 'eval' | 'exec', call: Call, { py, variables }: Frame): Unknown {
  const text = call.positional[0]?.value;
  const result = text instanceof Unknown ? py.derive(text) : py.unknown(`the code that \`${name}\` runs`);
  if (name === 'exec') variables.rest ??= new Unknown({ ...result.cause, isUsersCode: true }, result.key);
  py.framework.ranText({ ...result.cause, at: call.site.at }, name === 'exec');
  return result;
}

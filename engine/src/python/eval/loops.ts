import type { Span } from '../../base/span';
import type { For, Statement, While } from '../syntax';
import { assign } from './assignment';
import { turnOn } from './assumptions';
import { truthOf } from './comparison';
import { evaluate } from './expressions';
import { type Frame, type Jump, located, type Run } from './frame';
import type { Interpreter } from './interpreter';
import { rejoin, runToEnd, runUnknownLoop } from './joining';
import { executeBlock } from './statements';
import { type Traced, Unknown } from './values';

/** Reads an iterable without throwing where its known items end. */
export class Cursor {
  /** Set at the end when more items may follow. */
  rest?: Unknown;
  /** Set when the items are only assumed; see `turnOn`. */
  readonly endTurn?: ReturnType<typeof turnOn>;
  private items?: Iterator<Traced>;

  constructor(
    private readonly py: Interpreter,
    private readonly iterable: Traced,
    private readonly at: Span,
  ) {
    if (iterable.origin?.assumed !== undefined) this.endTurn = turnOn(py, iterable.origin.assumed, at);
  }

  next(): Traced | undefined {
    const { py, iterable, at } = this;
    try {
      py.at = at;
      const step = (this.items ??= py.iterate(iterable.value)).next();
      return step.done ? undefined : located(step.value, at, iterable.origin?.assumed);
    } catch (thrown) {
      this.rest = py.unknownBehind(thrown);
      return undefined;
    }
  }
}

export function* executeFor(frame: Frame, node: For): Run {
  const { py } = frame;
  const base = frame.pendingJumps.length;
  const cursor = new Cursor(py, evaluate(frame, node.iter), node.iter.span);
  const effectsBefore = py.branches.effects;
  let jump: Jump | undefined;
  for (let item = cursor.next(); item; item = cursor.next()) {
    assign(frame, node.target, item);
    jump = yield* executePass(frame, node.body);
    if (jump) break;
  }
  cursor.endTurn?.(node.body);
  const { rest } = cursor;
  if (rest?.details.isSampled) {
    if (py.branches.effects > effectsBefore) py.framework.revisitedSample(rest, node.iter.span);
  } else if (rest) {
    jump = runUnknownLoop(frame, rest, node.iter.span, (item) => {
      assign(frame, node.target, item);
      return runUnknownPass(frame, node.body, rest);
    });
  }
  return yield* finishLoop(frame, base, jump, node.orelse);
}

export function* executeWhile(frame: Frame, node: While): Run {
  const base = frame.pendingJumps.length;
  let jump: Jump | undefined;
  for (;;) {
    const truth = truthOf(frame.py, evaluate(frame, node.test).value);
    // A pending `break` means that the loop ends on an unknown condition, so it might otherwise never end here.
    const rest = truth instanceof Unknown ? truth : truth && endlessCause(frame, base);
    if (rest) {
      jump = runUnknownLoop(frame, rest, node.test.span, () => runUnknownPass(frame, node.body, rest));
      break;
    }
    if (!truth) break;
    jump = yield* executePass(frame, node.body);
    if (jump) break;
  }
  return yield* finishLoop(frame, base, jump, node.orelse);
}

function endlessCause(frame: Frame, base: number): Unknown | undefined {
  return frame.pendingJumps[base]?.joiner.unknown();
}

/** Ends in `break` or `return`, or in nothing when the loop goes on. */
function* executePass(frame: Frame, body: readonly Statement[]): Run {
  const base = frame.pendingJumps.length;
  const jump = rejoin(frame, base, 'continue', yield* executeBlock(frame, body));
  return jump?.kind === 'continue' ? undefined : jump;
}

function runUnknownPass(frame: Frame, body: readonly Statement[], rest: Unknown): Jump | undefined {
  const outer = frame.unknownLoop;
  frame.unknownLoop = rest;
  try {
    return runToEnd(frame.py, executePass(frame, body));
  } finally {
    frame.unknownLoop = outer;
  }
}

function* finishLoop(frame: Frame, base: number, jump: Jump | undefined, orelse: readonly Statement[]): Run {
  const end = jump ?? (orelse.length > 0 ? yield* executeBlock(frame, orelse) : undefined);
  // A jump in the `else` block belongs to the loop around this one.
  if (!jump && end && end.kind !== 'return') {
    if (frame.pendingJumps.length > base) frame.py.branches.commit();
    return end;
  }
  const joined = rejoin(frame, base, 'break', end);
  return joined?.kind === 'return' ? joined : undefined;
}

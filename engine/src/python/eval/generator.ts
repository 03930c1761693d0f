import type { Statement } from '../syntax';
import { Instance, PyClass } from './classes';
import { PyIterator } from './containers';
import { Raised } from './errors';
import type { Frame, Run } from './frame';
import { withinCall } from './function';
import type { Guard } from './interpreter';
import { executeBlock } from './statements';
import { methodOf, type Methods } from './native';
import type { Python } from './python';
import { giveUp, type Result, type Traced, type Value } from './values';

/** The result of calling a function that yields. */
export class PyGenerator extends PyIterator {
  /** What the function returned, once it has. */
  returned: Traced = { value: null };
  private readonly run: Run;
  /** The `try` statements that it is suspended in. They must not catch what its consumer raises. */
  private guards: Guard[] = [];
  private isRunning = false;

  constructor(
    private readonly frame: Frame,
    body: readonly Statement[],
  ) {
    super([], 'generator');
    this.run = executeBlock(frame, body);
  }

  override next(sent: Value = null): Traced | undefined {
    return this.resume(() => this.run.next(sent));
  }

  throw(error: Value): Traced | undefined {
    const { py } = this.frame;
    const instance = error instanceof PyClass ? py.call(error).value : error;
    if (!(instance instanceof Instance)) return py.raise('TypeError', 'exceptions must derive from BaseException');
    return this.resume(() => this.run.throw(new Raised(instance, py.at)));
  }

  override getAttribute(_py: Python, name: string): Result | undefined {
    return methodOf(methods, this, name);
  }

  private resume(advance: () => ReturnType<Run['next']>): Traced | undefined {
    const { py } = this.frame;
    if (this.isRunning) py.raise('ValueError', 'generator already executing');
    const depth = py.guards.length;
    py.guards.push(...this.guards);
    this.isRunning = true;
    try {
      const step = withinCall(py, py.at, advance);
      // What is yielded cannot be taken back, so a jump that may or may not have been taken has to be decided.
      if (this.frame.pendingJumps.length > 0) py.branches.commit();
      if (!step.done) return step.value;
      if (step.value?.kind === 'return') this.returned = step.value.result;
      return this.frame.unknownYields && giveUp(this.frame.unknownYields);
    } finally {
      this.isRunning = false;
      this.guards = py.guards.splice(depth);
    }
  }
}

const methods: Methods<PyGenerator> = {
  __next__: (self, _call, py) => self.next() ?? py.raise('StopIteration', ''),
  send: (self, call, py) => self.next(call.value(0)) ?? py.raise('StopIteration', ''),
  throw: (self, call, py) => self.throw(call.optional(1) ?? call.value(0)) ?? py.raise('StopIteration', ''),
  close: () => null,
};

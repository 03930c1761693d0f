import {
  type Call,
  fn,
  functions,
  known,
  type NativeModule,
  PyIterator,
  PyObject,
  type Python,
  type Result,
  tuple,
  unwrap,
  type Value,
} from '../../eval';
import { notModelled } from '../support';
import { FunctionWrapper, updateWrapper } from './functools';

class ContextFunction extends FunctionWrapper {
  override call(py: Python, call: Call): Result {
    const generator = known(py.invoke(this.callee, call).value);
    return generator instanceof PyIterator ? new GeneratorContext(generator) : notModelled(py, 'this context manager');
  }
}

class GeneratorContext extends PyObject {
  readonly typeName = '_GeneratorContextManager';

  constructor(private readonly generator: PyIterator) {
    super();
  }

  override enter(py: Python): Result {
    return this.generator.next() ?? py.raise('RuntimeError', "generator didn't yield");
  }

  override exit(py: Python, error: PyObject | undefined): boolean {
    if (error) py.attempt('StopIteration', () => py.call(py.getAttribute(this.generator, 'throw').value, [error]));
    else this.generator.next();
    // A generator that does not handle the error has raised it again by now.
    return error !== undefined;
  }
}

class Suppress extends PyObject {
  readonly typeName = 'suppress';
  override readonly catchesErrors = true;

  constructor(private readonly errors: readonly Value[]) {
    super();
  }

  override enter(): Result {
    return null;
  }

  override exit(py: Python, error: PyObject | undefined): boolean {
    return error !== undefined && py.isInstance(error, tuple(this.errors));
  }
}

class NullContext extends PyObject {
  readonly typeName = 'nullcontext';

  constructor(private readonly result: Result) {
    super();
  }

  override enter(): Result {
    return this.result;
  }
}

class ExitStack extends PyObject {
  readonly typeName = 'ExitStack';
  private readonly exits: (() => void)[] = [];

  override enter(): Result {
    return this;
  }

  override exit(): boolean {
    this.close();
    return false;
  }

  override getAttribute(py: Python, name: string): Result | undefined {
    if (name === 'enter_context') return fn(name, (call) => this.enterContext(py, known(call.value(0))));
    return name === 'close' ? fn(name, () => this.close()) : undefined;
  }

  private close(): null {
    for (const exit of this.exits.splice(0).reverse()) exit();
    return null;
  }

  private enterContext(py: Python, manager: Value): Result {
    const native = unwrap(manager);
    if (!py.typeOf(manager).lookUp('__enter__') && native instanceof PyObject && native.enter) {
      this.exits.push(() => native.exit?.(py, undefined));
      return native.enter(py);
    }
    this.exits.push(() => py.call(py.getAttribute(manager, '__exit__').value, [null, null, null]));
    return py.call(py.getAttribute(manager, '__enter__').value);
  }
}

export const contextlib: NativeModule = () =>
  functions({
    contextmanager: (call, py) => updateWrapper(py, new ContextFunction(call.value(0)), call.value(0)),
    suppress: (call) => new Suppress(call.values),
    nullcontext: (call) => new NullContext(call.find(0, 'enter_result') ?? null),
    ExitStack: () => new ExitStack(),
  });

/** `inspect`: what code asks about its own functions, classes and callers. */
import {
  Bag,
  BoundMethod,
  dict,
  fn,
  functions,
  known,
  list,
  List,
  Module,
  NativeFunction,
  type NativeModule,
  PyClass,
  PyFunction,
  PyIterator,
  PyObject,
  type Python,
  type Result,
  Sentinel,
  tuple,
  type Value,
} from '../../eval';
import { allowOnly, notModelled } from '../support';
import { namedTupleClass } from './named-tuple';

const empty = new Sentinel('_empty');

/** Python's numbers for them, which are in the order in which parameters are written. */
const kinds = { POSITIONAL_ONLY: 0, POSITIONAL_OR_KEYWORD: 1, VAR_POSITIONAL: 2, KEYWORD_ONLY: 3, VAR_KEYWORD: 4 };

const kindOfRole = new Map([
  ['positional-only', kinds.POSITIONAL_ONLY],
  ['var-positional', kinds.VAR_POSITIONAL],
  ['keyword-only', kinds.KEYWORD_ONLY],
  ['var-keyword', kinds.VAR_KEYWORD],
]);

interface Parameter {
  readonly name: string;
  readonly kind: number;
  readonly default: Value;
}

function parametersOf(py: Python, callable: Value): Parameter[] {
  py.budget.tick();
  const target = known(callable);
  if (target instanceof BoundMethod) return parametersOf(py, target.callee).slice(1);
  if (target instanceof PyClass) return parametersOf(py, py.getAttribute(target, '__init__').value).slice(1);
  const wrapped = target instanceof PyObject ? target.getAttribute?.(py, '__wrapped__') : undefined;
  if (wrapped !== undefined) return parametersOf(py, py.getAttribute(target, '__wrapped__').value);
  if (target instanceof PyFunction) {
    return target.node.parameters.map(({ name, role }) => ({
      name,
      kind: kindOfRole.get(role) ?? kinds.POSITIONAL_OR_KEYWORD,
      default: (target.defaults.get(name) ?? { value: empty }).value,
    }));
  }
  const names = target instanceof NativeFunction ? target.parameterNames?.(py) : undefined;
  return (names ?? notModelled(py, 'the parameters of a function that is not read')).map((name) => ({
    name,
    kind: kinds.POSITIONAL_OR_KEYWORD,
    default: py.unknown('the default of a parameter'),
  }));
}

/** A call in progress, `depth` calls out from the innermost. Beyond the DAG file lies Airflow's own code. */
export function frameAt(py: Python, depth: number): Value {
  const files = [py.at, ...py.stack.toReversed()].map(({ file }) => file);
  return depth < files.length ? new CallFrame(files, depth) : py.unknown("a frame of Airflow's");
}

class CallFrame extends PyObject {
  readonly typeName = 'frame';

  constructor(
    private readonly files: readonly string[],
    private readonly depth: number,
  ) {
    super();
  }

  get file(): string {
    return this.files[this.depth] ?? '';
  }

  /** Itself, then its callers. */
  get outwards(): CallFrame[] {
    return this.files.map((_, depth) => new CallFrame(this.files, depth)).slice(this.depth);
  }

  override getAttribute(py: Python, name: string): Result | undefined {
    if (name === 'f_back') return this.outwards[1];
    if (name === 'f_code') return new Bag('code', { co_filename: this.file });
    return name === 'f_globals' ? py.getAttribute(moduleIn(py, this.file), '__dict__') : undefined;
  }
}

function moduleIn(py: Python, file: string): Value {
  const isIt = (module: Value): boolean =>
    module instanceof Module && module.attributes.get('__file__')?.value === file;
  return [...py.modules.values()].find(isIt) ?? py.unknown('the module of a definition');
}

function fileOf(py: Python, given: Value): string {
  const moduleName = given instanceof PyClass ? given.attributes.get('__module__')?.value : undefined;
  const target = (typeof moduleName === 'string' ? py.modules.get(moduleName) : undefined) ?? known(given);
  if (target instanceof CallFrame) return target.file;
  if (target instanceof PyFunction) return target.node.span.file;
  const file = target instanceof Module ? target.attributes.get('__file__')?.value : undefined;
  return typeof file === 'string' ? file : notModelled(py, 'the file of a definition');
}

function stack(py: Python): List {
  const fields = ['frame', 'filename', 'lineno', 'function', 'code_context', 'index'];
  const info = namedTupleClass(
    py,
    'FrameInfo',
    fields.map((name) => ({ name })),
  );
  const frames = Array.from({ length: py.stack.length + 1 }, (_, depth) => frameAt(py, depth));
  const infos = frames.map((frame) =>
    py.call(info, [frame, fileOf(py, frame), ...fields.slice(2).map(() => py.unknown('a part of a frame'))]),
  );
  return new List(infos, py.unknown("Airflow's own frames"));
}

export const inspect: NativeModule = () => ({
  Parameter: new Bag('Parameter', { ...kinds, empty }),
  Signature: new Bag('Signature', { empty }),
  getfile: fn('getfile', (call, py) => fileOf(py, call.value(0))),
  getsourcefile: fn('getsourcefile', (call, py) => fileOf(py, call.value(0))),
  ...functions({
    signature(call, py) {
      allowOnly(py, call, 1);
      const described = (parameter: Parameter): [string, Value] => [
        parameter.name,
        new Bag('Parameter', { ...parameter, ...kinds, empty }),
      ];
      return new Bag('Signature', { empty, parameters: dict(parametersOf(py, call.value(0)).map(described)) });
    },
    getmembers(call, py) {
      const [target, test] = [call.value(0), call.optional(1, 'predicate')];
      const members = py
        .values(py.call(py.builtin('dir'), [target]).value)
        .map((name) => [name, py.getAttribute(target, known(py.str(name))).value] as const);
      return list(
        members
          .filter(([, value]) => test === undefined || py.isTrue(py.call(test, [value]).value))
          .map((pair) => tuple(pair)),
      );
    },
    isclass: (call) => known(call.value(0)) instanceof PyClass,
    ismodule: (call) => known(call.value(0)) instanceof Module,
    ismethod: (call) => known(call.value(0)) instanceof BoundMethod,
    isfunction(call, py) {
      const value = known(call.value(0));
      // A library's function is native here, whatever it is in Python.
      return value instanceof NativeFunction ? py.unknown('the kind of a function') : value instanceof PyFunction;
    },
    currentframe: (_call, py) => frameAt(py, 0),
    stack: (_call, py) => stack(py),
    getmodule: (call, py) => moduleIn(py, fileOf(py, call.value(0))),
  }),
});

/** Code walks the stack to find a file of its own, so Airflow's frames are left out. */
export const traceback: NativeModule = () =>
  functions({
    walk_stack(call, py) {
      const start = known(call.optional(0) ?? frameAt(py, 1));
      if (!(start instanceof CallFrame)) return notModelled(py, 'this frame');
      return new PyIterator(
        start.outwards.map((frame) => tuple([frame, py.unknown('a line number')])),
        'generator',
      );
    },
  });

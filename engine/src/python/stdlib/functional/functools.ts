import {
  BoundMethod,
  Call,
  dict,
  Dict,
  fn,
  functions,
  giveUp,
  Instance,
  type NativeBody,
  type NativeModule,
  Namespace,
  PyObject,
  type Python,
  type Result,
  type Traced,
  tuple,
  type Value,
} from '../../eval';
import { nativeClass } from '../support';

/** A callable that stands in for `callee` and takes attributes, as `update_wrapper` sets them. */
abstract class Wrapper extends PyObject {
  private readonly attributes = new Namespace();

  constructor(protected readonly callee: Value) {
    super();
  }

  override getAttribute(_py: Python, name: string): Result | undefined {
    return this.attributes.get(name);
  }

  override setAttribute(py: Python, name: string, value: Traced): void {
    py.willChange(this.attributes);
    this.attributes.set(name, value);
  }
}

class Partial extends Wrapper {
  readonly typeName = 'partial';

  constructor(private readonly given: Call) {
    super(given.value(0));
  }

  override call(py: Python, call: Call): Result {
    const { positional, keywords, morePositional, moreKeywords } = this.given;
    if (morePositional) giveUp(morePositional);
    const allKeywords = new Map([...keywords, ...call.keywords]);
    const all = [...positional.slice(1), ...call.positional];
    return py.invoke(
      this.callee,
      new Call(py, call.site, all, allKeywords, call.morePositional, call.moreKeywords ?? moreKeywords),
    );
  }

  override getAttribute(py: Python, name: string): Result | undefined {
    if (name === 'func') return this.callee;
    if (name === 'args') return tuple(this.given.values.slice(1));
    return name === 'keywords' && !this.given.moreKeywords ? dict(this.given.keywords) : super.getAttribute(py, name);
  }
}

/** A wrapper that, as a member of a class, receives the instance. */
export abstract class FunctionWrapper extends Wrapper {
  readonly typeName = 'function';

  override bind(_py: Python, instance: Value | undefined): Result {
    return instance === undefined ? this : new BoundMethod(this, instance);
  }
}

/** It never forgets, whatever `maxsize` says. */
class Cached extends FunctionWrapper {
  private readonly results = new Dict();

  override call(py: Python, call: Call): Result {
    const key = tuple([tuple(call.values), ...[...call.keywords].map((keyword) => tuple(keyword))]);
    const earlier = this.results.get(key);
    if (earlier && !earlier.isDoubtful) return { value: earlier.value, origin: earlier.origin };
    const result = py.invoke(this.callee, call);
    py.willChange(this.results);
    this.results.set(key, result);
    return result;
  }
}

class CachedProperty extends PyObject {
  readonly typeName = 'cached_property';

  constructor(private readonly getter: Value) {
    super();
  }

  override bind(py: Python, instance: Value | undefined): Result {
    if (!(instance instanceof Instance)) return this;
    const result = py.call(this.getter, [instance]);
    const name = instance.type.mro
      .flatMap(({ attributes }) => [...attributes])
      .find(([, { value }]) => value === this)?.[0];
    if (name !== undefined) py.setAttribute(instance, name, result);
    return result;
  }
}

export function updateWrapper(py: Python, wrapper: Value, wrapped: Value): Value {
  for (const name of ['__name__', '__doc__', '__module__']) {
    const found = py.findAttribute(wrapped, name);
    if (found) py.setAttribute(wrapper, name, found);
  }
  py.setAttribute(wrapper, '__wrapped__', wrapped);
  return wrapper;
}

const cache: NativeBody = (call, py) => updateWrapper(py, new Cached(call.value(0)), call.value(0));

export const functools: NativeModule = () => ({
  partial: nativeClass('partial', (call) => new Partial(call)),
  ...functions({
    wraps: (call, py) => fn('wraps', (inner) => updateWrapper(py, inner.value(0), call.value(0, 'wrapped'))),
    update_wrapper: (call, py) => updateWrapper(py, call.value(0, 'wrapper'), call.value(1, 'wrapped')),
    cache,
    lru_cache: (call, py) => (call.optional(0) instanceof PyObject ? cache(call, py) : fn('lru_cache', cache)),
    cached_property: (call) => new CachedProperty(call.value(0)),
    reduce(call, py) {
      let result = call.find(2, 'initial');
      for (const item of py.iterate(call.value(1))) result = result ? py.call(call.value(0), [result, item]) : item;
      return result ?? py.raise('TypeError', 'reduce() of empty iterable with no initial value');
    },
  }),
});

import { createHash } from 'node:crypto';
import type { Call } from './call';
import type { PyClass } from './classes';
import { Namespace } from './mutable';
import type { Python } from './python';
import { type HashKey, PyObject, type Result, type Traced, type Value } from './values';

export type NativeBody = (call: Call, py: Python) => Result;

/** A table of methods for one kind of receiver. */
export type Methods<Self> = Readonly<Record<string, (self: Self, call: Call, py: Python) => Result>>;

export class NativeFunction extends PyObject {
  readonly typeName = 'builtin_function_or_method';
  /** Set on one that stands for Python code whose signature is known. */
  parameterNames?: (py: Python) => readonly string[];

  constructor(
    readonly name: string,
    private readonly body: NativeBody,
    /** Attributes of the function itself, as `chain.from_iterable` is. */
    private readonly members: Readonly<Record<string, Value>> = {},
  ) {
    super();
  }

  override call(py: Python, call: Call): Result {
    return this.body(call, py);
  }

  override getAttribute(_py: Python, name: string): Result | undefined {
    return name === '__name__' ? this.name : memberOf(this.members, name);
  }
}

/** A native function that, as a class's member, receives the instance. */
class NativeMethod extends NativeFunction {
  override bind(_py: Python, instance: Value | undefined): Result {
    return instance === undefined ? this : new BoundMethod(this, instance);
  }
}

export class BoundMethod extends PyObject {
  readonly typeName = 'method';

  constructor(
    readonly callee: Value,
    readonly self: Value,
  ) {
    super();
  }

  override call(py: Python, call: Call): Result {
    return py.invoke(this.callee, call.with([{ value: this.self }, ...call.positional]));
  }

  override getAttribute(py: Python, name: string): Result | undefined {
    if (name === '__self__') return this.self;
    return name === '__func__' ? this.callee : py.findAttribute(this.callee, name);
  }

  override equals(_py: Python, other: Value): boolean {
    return other instanceof BoundMethod && other.callee === this.callee && other.self === this.self;
  }
}

export class Property extends PyObject {
  readonly typeName = 'property';

  constructor(
    readonly getter: Value,
    readonly setter: Value = null,
  ) {
    super();
  }

  override bind(py: Python, instance: Value | undefined): Result {
    return instance === undefined ? this : py.call(this.getter, [instance]);
  }

  override getAttribute(_py: Python, name: string): Result | undefined {
    if (name === 'fget') return this.getter;
    if (name === 'setter') return fn(name, (call) => new Property(this.getter, call.value(0)));
    if (name === 'getter') return fn(name, (call) => new Property(call.value(0), this.setter));
    return name === 'deleter' ? fn(name, () => this) : undefined;
  }
}

/** What `staticmethod` and `classmethod` make. */
export class ClassLevelMethod extends PyObject {
  constructor(
    readonly typeName: 'staticmethod' | 'classmethod',
    readonly callee: Value,
  ) {
    super();
  }

  override bind(_py: Python, _instance: Value | undefined, owner: PyClass): Result {
    return this.typeName === 'staticmethod' ? this.callee : new BoundMethod(this.callee, owner);
  }

  override call(py: Python, call: Call): Result {
    return py.invoke(this.callee, call);
  }

  override getAttribute(py: Python, name: string): Result | undefined {
    return name === '__func__' ? this.callee : py.getAttribute(this.callee, name);
  }
}

/** A bag of attributes, for a native object that needs no behaviour. Any other attribute is unknown. */
export class Bag extends PyObject {
  readonly attributes = new Namespace();

  constructor(
    readonly typeName: string,
    members: Readonly<Record<string, Value>> = {},
  ) {
    super();
    for (const [name, value] of Object.entries(members)) this.attributes.set(name, { value });
  }

  override getAttribute(_py: Python, name: string): Result | undefined {
    return this.attributes.get(name);
  }

  override setAttribute(py: Python, name: string, value: Traced): void {
    py.willChange(this.attributes);
    this.attributes.set(name, value);
  }
}

export function fn(name: string, body: NativeBody, members?: Readonly<Record<string, Value>>): NativeFunction {
  return new NativeFunction(name, body, members);
}

/** A member for a class. `call` holds the arguments after `self`. */
export function method(
  name: string,
  body: (self: Value, call: Call, py: Python) => Result,
  members?: Readonly<Record<string, Value>>,
): NativeFunction {
  return new NativeMethod(name, (call, py) => body(call.value(0), call.with(call.positional.slice(1)), py), members);
}

/** Turns a table of bodies into functions that are named by their keys. */
export function functions(bodies: Readonly<Record<string, NativeBody>>): Record<string, NativeFunction> {
  return Object.fromEntries(Object.entries(bodies).map(([name, body]) => [name, fn(name, body)]));
}

/** The method `name` bound to `self`, for a `getAttribute` hook. */
export function methodOf<Self>(methods: Methods<Self>, self: Self, name: string): NativeFunction | undefined {
  const body = memberOf(methods, name);
  return body && fn(name, (call, py) => body(self, call, py));
}

/** Looks a user's name up in one of our tables, where `constructor` and `__proto__` must find nothing. */
export function memberOf<T>(table: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

const identities = new WeakMap<PyObject, number>();
let identitiesGiven = 0;

/** A key for an object that is equal by its parts, as a tuple is. */
export function compoundKey(typeName: string, keys: readonly HashKey[]): string {
  const spell = (key: HashKey): string => {
    if (!(key instanceof PyObject)) return typeof key === 'string' ? `${key.length}:${key}` : String(key);
    if (!identities.has(key)) identities.set(key, identitiesGiven++);
    return `#${String(identities.get(key))}`;
  };
  const parts = keys.map(spell).join();
  // Nesting would otherwise double the length at each level.
  return `\0${typeName}(${parts.length > 256 ? createHash('sha256').update(parts).digest('base64') : parts})`;
}

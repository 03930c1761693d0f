/** What the classes that Airflow offers have in common. */
import { Attached } from '../../base/attached';
import type { Fact } from '../../base/fact';
import { code } from '../../base/text';
import { argumentNames, type ArgumentOwner, takesArgument } from '../../facts/arguments';
import type { Site } from '../../model/task';
import {
  type Call,
  type ClassHooks,
  Dict,
  giveUp,
  Instance,
  type Keyed,
  method,
  type NativeFunction,
  Property,
  type PyClass,
  PyFunction,
  type Python,
  type Result,
  type Text,
  type Traced,
  Unknown,
  unwrap,
  update,
  type Value,
} from '../../python';
import type { Builder } from '../builder/builder';
import { type Keywords, noKeywords } from '../builder/nodes';
import { builderOf } from './registry';

export type NodeBody<Node> = (node: Node, call: Call, builder: Builder, self: Value) => Result;

/** Members that need the object's node. Before `__init__` has made one, their results are unknown. */
export function membersFor<Node>(
  nodeOf: (self: Value) => Node | undefined,
  methods: Readonly<Record<string, NodeBody<Node>>>,
  getters: Readonly<Record<string, (node: Node, builder: Builder) => Result>> = {},
): Record<string, Value> {
  const wrap = (name: string, body: NodeBody<Node>): NativeFunction =>
    method(name, (self, call, py) => body(nodeOf(self) ?? giveUp(py.unknown(code(name))), call, builderOf(py), self));
  return Object.fromEntries([
    ...Object.entries(methods).map(([name, body]): [string, Value] => [name, wrap(name, body)]),
    ...Object.entries(getters).map(([name, get]): [string, Value] => [
      name,
      new Property(wrap(name, (node, _call, builder) => get(node, builder))),
    ]),
  ]);
}

const sites = new Attached<Instance, Site>();

/** Remembers where an object is asked for, since a subclass reaches Airflow's `__init__` from elsewhere. */
export function constructing(afterInit?: (instance: Instance, builder: Builder) => void): ClassHooks['construct'] {
  return (type: PyClass, call: Call, py: Python) => {
    const builder = builderOf(py);
    const allocator = type.lookUp('__new__')?.value;
    const instance =
      allocator instanceof PyFunction
        ? py.invoke(allocator, call.with([{ value: type }, ...call.positional])).value
        : new Instance(type);
    if (!(instance instanceof Instance) || !instance.type.inherits(type)) return instance;
    builder.willBuild();
    sites.set(instance, builder.siteOf('call', call.site));
    py.invoke(py.getAttribute(instance, '__init__').value, call);
    afterInit?.(instance, builder);
    return instance;
  };
}

export function siteOf(builder: Builder, instance: Instance, call: Call): Site {
  return sites.get(instance) ?? builder.siteOf('call', call.site);
}

export function asInstance(py: Python, self: Value): Instance {
  return self instanceof Instance ? self : py.raise('TypeError', 'expected an instance');
}

/** The bound method, when the user's subclass has its own in place of Airflow's. */
export function overrideIn(py: Python, object: Value, name: string): Value | undefined {
  const isOwn = object instanceof Instance && object.type.lookUp(name)?.value instanceof PyFunction;
  return isOwn ? py.getAttribute(object, name).value : undefined;
}

/** A call's arguments by name, with the leading positional ones named. */
export function keywordsOf(call: Call, positionalNames: readonly string[] = []): Keywords {
  const known = new Map<string, Keyed>();
  call.positional.forEach((held, i) => {
    const name = positionalNames[i];
    if (name !== undefined) known.set(name, { value: held.value, origin: held.origin });
  });
  for (const [name, held] of call.keywords) known.set(name, held);
  return { known, rest: call.moreKeywords ?? call.morePositional };
}

export function without({ known, rest }: Keywords, ...names: readonly string[]): Keywords {
  return { known: new Map([...known].filter(([name]) => !names.includes(name))), rest };
}

/** The entries of a dictionary such as `default_args`, as they stand now. */
export function keywordsIn(py: Python, held: Keyed | undefined): Keywords {
  if (!held || held.value === null) return noKeywords;
  const inner = unwrap(held.value);
  const source = inner instanceof Dict ? inner : update(py, new Dict(), held.value);
  py.budget.tick(source.size >> 2);
  const known = new Map<string, Keyed>();
  const assumed = held.origin?.assumed;
  for (const entry of source.entries.values()) {
    const name = unwrap(entry.key);
    if (typeof name !== 'string') continue;
    const origin = entry.origin ?? held.origin;
    const isAsWritten = origin === entry.origin && (assumed === undefined || origin?.assumed !== undefined);
    known.set(name, isAsWritten ? entry : { ...entry, origin: origin && { ...origin, assumed } });
  }
  return { known, rest: source.rest ?? source.unknownKey };
}

/** Airflow copies `default_args`, so later changes to the dictionary do not reach the DAG or the group. */
export function copyOfDefaults(py: Python, held: Keyed | undefined): Keyed {
  return { ...held, value: held && held.value !== null ? update(py, new Dict(), held.value) : new Dict() };
}

/** An id that may be unknown. If replaying a joined condition would make it known, that is done. */
export function idFrom(builder: Builder, value: Value): string {
  const { py } = builder;
  py.branches.demand(value, true);
  const inner = unwrap(value);
  const text: Text =
    typeof inner === 'string' || inner instanceof Unknown ? inner : py.unknown('a value that is not a string');
  return builder.ids.from(text);
}

/** The argument, which is unknown rather than missing when a `**` may hold it. */
export function argument(py: Python, { known, rest }: Keywords, name: string): Keyed | undefined {
  return known.get(name) ?? (rest && { value: py.derive(rest, `[${JSON.stringify(name)}]`) });
}

/** A `__getattr__` for the parameters that the code left out: they exist, and `defaultOf` knows some of their values. */
export function unsetParameters(
  owner: ArgumentOwner,
  defaultOf: (name: string, builder: Builder, self: Value) => Fact<Value> | Traced | undefined,
): Value {
  return method('__getattr__', (self, call, py) => {
    const [name, builder] = [call.string(0), builderOf(py)];
    if (!takesArgument(owner, name, builder.version)) py.raise('AttributeError', name);
    const found = defaultOf(name, builder, self);
    if (!found || !('kind' in found)) return found ?? py.unknown(`the default of ${code(name)}`);
    if (found.kind === 'unknown') return py.unknown(`the default of ${code(name)}`);
    return found.kind === 'assumed'
      ? py.assume(found.value, found.because)
      : { value: found.value, origin: { at: found.at } };
  });
}

/** Lets `inspect.signature` see what an `__init__` takes in this release. */
export function withParametersOf(owner: ArgumentOwner, init: NativeFunction): NativeFunction {
  init.parameterNames = (py) => ['self', ...argumentNames(owner, builderOf(py).version)];
  return init;
}

/** Airflow's `import_string`. */
export function importString(py: Python, path: string): Value {
  const dot = path.lastIndexOf('.');
  if (dot <= 0) return py.raise('ImportError', path);
  return py.getAttribute(py.importModule(path.slice(0, dot)), path.slice(dot + 1)).value;
}

import { code } from '../../../base/text';
import {
  Dict,
  functions,
  Instance,
  List,
  type NativeModule,
  PyIterator,
  PyObject,
  type Python,
  Sequence,
  Table,
  type Traced,
  Tuple,
  Unknown,
  type Value,
} from '../../eval';
import { NamespaceDict } from '../../eval/attributes';
import { update } from '../../eval/builtins/filling';
import { notModelled } from '../support';

const maxDepth = 100;

export function copyOf(py: Python, value: Value, isDeep: boolean): Value {
  return new Copier(py, isDeep).copy(value, 0);
}

class Copier {
  private readonly copies = new Map<PyObject, Value>();

  constructor(
    private readonly py: Python,
    private readonly isDeep: boolean,
  ) {}

  copy(value: Value, depth: number): Value {
    const { py, isDeep } = this;
    if (!(value instanceof PyObject) || value instanceof Unknown) return value;
    const done = this.copies.get(value);
    if (done !== undefined) return done;
    if (depth > maxDepth) notModelled(py, `a copy of a value that is nested more than ${maxDepth} levels deep`);
    const inner = <Held extends Traced>(held: Held): Held => {
      py.budget.tick();
      return isDeep ? { ...held, value: this.copy(held.value, depth + 1) } : held;
    };
    if (value instanceof Instance) return this.copyInstance(value, inner, depth);
    if (value instanceof Sequence) {
      const copy = value instanceof List ? this.twinOf(value) : new Tuple([], value.rest);
      copy.items = value.items.map(inner);
      return copy;
    }
    if (value instanceof Table) {
      const copy = this.twinOf(value instanceof NamespaceDict ? update(py, new Dict(), value) : value);
      this.copies.set(value, copy);
      copy.entries = new Map([...value.entries].map(([key, entry]) => [key, inner(entry)]));
      return copy;
    }
    return hasState(value) ? this.uncopied(value, depth) : value;
  }

  /** A DAG or a task that a copied container refers to stands for its copy. A copy of it alone is a new one. */
  private uncopied(value: PyObject, depth: number): Value {
    return depth > 0 ? value : this.py.unknown(`a copy of a ${code(value.typeName)}`, { inputs: [value] });
  }

  private copyInstance(original: Instance, inner: (held: Traced) => Traced, depth: number): Value {
    const { py, isDeep } = this;
    const { type } = original;
    const hook = isDeep ? '__deepcopy__' : '__copy__';
    if (type.lookUp(hook)) return py.call(py.getAttribute(original, hook).value, isDeep ? [new Dict()] : []).value;
    // The members of an enum are the only instances of their class.
    if (type.hook('iterate')) return original;
    const isOpaque = type.unreadBase !== undefined || hasState(original.inner);
    if (isOpaque) return this.uncopied(original, depth);
    const copy = py.allocate(type, original.inner === undefined ? undefined : this.copy(original.inner, depth + 1));
    this.copies.set(original, copy);
    for (const [name, held] of original.attributes) copy.attributes.set(name, inner(held));
    copy.attributes.rest = original.attributes.rest;
    return copy;
  }

  /** One of the same native class, such as a `defaultdict` with its factory, whose content is still to be set. */
  private twinOf<Container extends List | Table>(original: Container): Container {
    const twin = Object.assign(Object.create(Object.getPrototypeOf(original) as object) as Container, original);
    this.copies.set(original, twin);
    return twin;
  }
}

/** Functions, and values that never change, are their own copies. */
function hasState(value: Value | undefined): boolean {
  return value instanceof PyIterator || (value instanceof PyObject && value.setAttribute !== undefined && !value.call);
}

export const copy: NativeModule = () =>
  functions({
    copy: (call, py) => copyOf(py, call.value(0, 'x'), false),
    deepcopy: (call, py) => copyOf(py, call.value(0, 'x'), true),
  });

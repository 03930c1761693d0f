/** Built-ins that look at the frame they are called from, or at an object's attributes. */
import { doubtEntries } from '../alternatives';
import {
  attributesOf,
  deleteAttribute,
  findModelled,
  guessAttribute,
  isPlainObject,
  NamespaceDict,
  Super,
} from '../attributes';
import type { Call } from '../call';
import { Instance, PyClass } from '../classes';
import { Dict, list, Tuple } from '../containers';
import type { Frame } from '../frame';
import { NativeFunction } from '../native';
import type { Python } from '../python';
import { giveUp, known, PyObject, type Result, traced, type Traced, Unknown, type Value } from '../values';
import { evaluateText, executeText } from './dynamic-code';
import { update } from './filling';
import { isInstanceOfUnread } from './types';

type FrameBody = (call: Call, frame: Frame) => Result;

/** Called through another function, such as `map`, it has no frame and its result is unknown. */
class FrameFunction extends NativeFunction {
  constructor(
    name: string,
    readonly inFrame: FrameBody,
  ) {
    super(name, (_call, py) => py.unknown(`the result of \`${name}\``));
  }
}

export function callInFrame(frame: Frame, callee: Value, call: Call): Traced | undefined {
  return callee instanceof FrameFunction ? traced(callee.inFrame(call, frame)) : undefined;
}

function makeSuper(call: Call, frame: Frame): Result {
  const { py } = frame;
  let method: Frame | undefined = frame;
  while (method && method.parent?.kind !== 'class') method = method.parent;
  const after = call.optional(0) ?? method?.parent?.definedClass;
  const self = call.optional(1) ?? method?.firstArgument;
  return after instanceof PyClass && self !== undefined ? new Super(py, after, known(self)) : py.unknown('`super()`');
}

/** A function's is a copy, so changing it changes no variable. */
function localsOf({ py, kind, variables }: Frame): Dict {
  const names = new NamespaceDict(py, variables);
  return kind === 'function' ? update(py, new Dict(), names) : names;
}

const bodies: Readonly<Record<string, FrameBody>> = {
  super: makeSuper,
  globals: (_call, { py, module }) => new NamespaceDict(py, module.attributes),
  locals: (_call, frame) => localsOf(frame),
  vars: (call, frame) =>
    call.values.length === 0 ? localsOf(frame) : frame.py.getAttribute(call.value(0), '__dict__'),
  hasattr: (call, { py }) => {
    const [target, name] = [call.value(0), call.string(1)];
    if (py.attempt('AttributeError', () => findModelled(py, target, name))) return true;
    const guess = guessAttribute(py, target, name);
    return guess instanceof Unknown ? py.derive(guess, 'exists', { knownType: 'bool' }) : guess !== undefined;
  },
  exec: executeText,
  eval: evaluateText,
};

export const frameFunctions = Object.entries(bodies).map(([name, body]) => new FrameFunction(name, body));

function isSubclass(py: Python, type: Value, other: Value): boolean {
  if (other instanceof Tuple) return py.values(other).some((option) => isSubclass(py, type, option));
  const candidate = known(type);
  if (!(candidate instanceof PyClass)) return py.raise('TypeError', 'issubclass() arg 1 must be a class');
  if (other instanceof Unknown) return isInstanceOfUnread(candidate, other);
  return other instanceof PyClass ? candidate.inherits(other) : giveUp(py.unknown('the result of `issubclass`'));
}

export const reflection: Readonly<Record<string, (call: Call, py: Python) => Result>> = {
  isinstance: (call, py) => py.isInstance(call.value(0), call.value(1)),
  issubclass: (call, py) => isSubclass(py, call.value(0), call.value(1)),
  getattr: (call, py) => {
    const [target, name, fallback] = [call.value(0), call.string(1), call.find(2)];
    return fallback
      ? (py.attempt('AttributeError', () => py.findAttribute(target, name)) ?? fallback)
      : py.getAttribute(target, name);
  },
  setattr: (call, py) => {
    const [target, name] = [call.value(0), call.value(1)];
    const attributes = attributesOf(target);
    if (name instanceof Unknown && attributes) {
      if (isPlainObject(target)) doubtEntries(py, new NamespaceDict(py, attributes), name);
      attributes.rest ??= name;
      py.setAttribute(target, `\0${name.key}`, call.traced(2));
    } else {
      py.setAttribute(target, call.string(1), call.traced(2));
    }
    return null;
  },
  delattr: (call, py) => (deleteAttribute(py, call.value(0), call.string(1)), null),
  callable: (call) => {
    const value = known(call.value(0));
    if (value instanceof Instance) return value.type.lookUp('__call__') !== undefined;
    return value instanceof PyClass || (value instanceof PyObject && value.call !== undefined);
  },
  dir: (call, py) => {
    const target = known(call.value(0));
    const classes = target instanceof PyClass ? target.mro : target instanceof Instance ? target.type.mro : [];
    const own = attributesOf(target);
    if (!own || own.rest || classes.some(({ isPartial }) => isPartial)) return py.unknown('the result of `dir`');
    return list(
      [...new Set([own, ...classes.map(({ attributes }) => attributes)].flatMap((names) => [...names.keys()]))].sort(),
    );
  },
};

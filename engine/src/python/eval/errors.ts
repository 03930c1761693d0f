import type { Span } from '../../base/span';
import { Instance, PyClass } from './classes';
import { tuple } from './containers';
import { method } from './native';
import type { Python } from './python';
import type { Text, Value } from './values';

/** Each built-in exception and its base, bases first. */
const hierarchy = {
  Exception: 'BaseException',
  SystemExit: 'BaseException',
  KeyboardInterrupt: 'BaseException',
  GeneratorExit: 'BaseException',
  ArithmeticError: 'Exception',
  ZeroDivisionError: 'ArithmeticError',
  OverflowError: 'ArithmeticError',
  AssertionError: 'Exception',
  AttributeError: 'Exception',
  EOFError: 'Exception',
  ImportError: 'Exception',
  ModuleNotFoundError: 'ImportError',
  LookupError: 'Exception',
  IndexError: 'LookupError',
  KeyError: 'LookupError',
  MemoryError: 'Exception',
  NameError: 'Exception',
  UnboundLocalError: 'NameError',
  OSError: 'Exception',
  ConnectionError: 'OSError',
  FileExistsError: 'OSError',
  FileNotFoundError: 'OSError',
  IsADirectoryError: 'OSError',
  NotADirectoryError: 'OSError',
  PermissionError: 'OSError',
  TimeoutError: 'OSError',
  RuntimeError: 'Exception',
  NotImplementedError: 'RuntimeError',
  RecursionError: 'RuntimeError',
  StopIteration: 'Exception',
  SyntaxError: 'Exception',
  SystemError: 'Exception',
  TypeError: 'Exception',
  ValueError: 'Exception',
  UnicodeError: 'ValueError',
  UnicodeDecodeError: 'UnicodeError',
  UnicodeEncodeError: 'UnicodeError',
  Warning: 'Exception',
  DeprecationWarning: 'Warning',
  FutureWarning: 'Warning',
  RuntimeWarning: 'Warning',
  UserWarning: 'Warning',
} as const;

export type ErrorName = keyof typeof hierarchy | 'BaseException';

const baseException = new PyClass('BaseException', {
  members: {
    __init__: method('__init__', (self, call, py) => {
      py.setAttribute(self, 'args', tuple(call.positional));
      return null;
    }),
    __str__: method('__str__', (self, _call, py) => messageOf(py, self)),
    with_traceback: method('with_traceback', (self) => self),
  },
  isPartial: true,
});

export const errorClasses = new Map<string, PyClass>([['BaseException', baseException]]);
for (const [name, base] of Object.entries(hierarchy)) {
  errorClasses.set(name, new PyClass(name, { bases: [errorClass(base)] }));
}

export function errorClass(name: ErrorName): PyClass {
  return errorClasses.get(name) ?? baseException;
}

function messageOf(py: Python, error: Value): Text {
  const args = py.findAttribute(error, 'args')?.value ?? tuple();
  const [first, ...others] = py.values(args);
  if (first === undefined) return '';
  if (others.length > 0) return py.str(args);
  return py.isInstance(error, errorClass('KeyError')) ? py.repr(first) : py.str(first);
}

/** A Python exception in flight. It is no `Error`, since a JavaScript stack trace is slow to take and of no use. */
export class Raised {
  constructor(
    readonly error: Instance,
    readonly at: Span,
    readonly details: {
      /** It comes from a `raise` statement. */
      readonly isWritten?: boolean;
      /** For a mistake that the language itself rejects, what is wrong. It names only what the source does. */
      readonly explanation?: string;
      /** Why it is only assumed to happen. */
      readonly assumed?: string;
    } = {},
  ) {}
}

export function throwRaised(raised: Raised): never {
  // eslint-disable-next-line @typescript-eslint/only-throw-error -- control flow, see `Raised`
  throw raised;
}

/** Raises an exception of a native class, such as a library's own subclass of `ValueError`. */
export function raiseError(py: Python, type: PyClass, message: Value, details?: Raised['details']): never {
  return throwRaised(new Raised(errorOf(type, message), py.at, details));
}

/** Raises an error that no gap in the modelling of a library could be the cause of. */
export function raisePlainly(py: Python, name: ErrorName, explanation: string): never {
  return throwRaised(new Raised(errorOf(errorClass(name), explanation), py.at, { explanation }));
}

function errorOf(type: PyClass, message: Value): Instance {
  const error = new Instance(type);
  error.attributes.set('args', { value: tuple([message]) });
  return error;
}

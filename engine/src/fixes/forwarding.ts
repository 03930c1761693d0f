import type { Span } from '../base/span';
import type { Site } from '../model/task';
import type { Call, FunctionDef, ParsedModule } from '../python/syntax';
import type { Codebase } from './codebase';
import type { ArgumentList, Entry } from './written';
import { callAt, functionAround } from './written/nodes';
import { callArguments, positionalEntry } from './written/python';

/** A call of a factory through which an argument may reach what the factory makes. */
export interface Caller {
  readonly at: Span;
  readonly list: ArgumentList;
  /** What the factory calls the argument. */
  readonly name: string;
  /** The argument, if this call gives it already. */
  readonly entry?: Entry;
}

/**
 * The calls that lead to `site` and have a parameter for its argument `name`, outermost first. Whether a factory
 * really passes it on is left to the proof, so this need not understand what the factory does with it.
 */
export function callersOf(codebase: Codebase, site: Site, name: string, outermost?: Span): Caller[] {
  const callers: Caller[] = [];
  let inner = { at: site.invokedAt ?? site.at, name };
  for (const frame of site.stack.toReversed()) {
    if (outermost && isAt(inner.at, outermost)) break;
    if (isAt(frame, inner.at)) continue;
    const [module, innerModule] = [codebase.module(frame.file), codebase.module(inner.at.file)];
    const call = module && callAt(module, frame);
    const factory = innerModule && functionAround(innerModule, inner.at);
    if (!call || !factory) break;
    const parameter = parameterFor(factory, callAt(innerModule, inner.at), inner.name);
    if (parameter === undefined) break;
    callers.unshift(callerOf(module, call, factory, parameter));
    inner = { at: frame, name: parameter };
  }
  return callers;
}

function isAt(a: Span, b: Span): boolean {
  return a.file === b.file && a.start === b.start;
}

function parameterFor({ parameters }: FunctionDef, inner: Call | undefined, name: string): string | undefined {
  const given = inner?.keywords.find(({ arg }) => arg === name)?.value;
  const names = given?.kind === 'Name' ? [given.id, name] : [name];
  const explicit = names.find((each) => parameters.some((parameter) => parameter.name === each));
  return explicit ?? (parameters.some(({ role }) => role === 'var-keyword') ? name : undefined);
}

function callerOf(module: ParsedModule, call: Call, { parameters }: FunctionDef, name: string): Caller {
  const list = callArguments(module, call);
  const positional = parameters.filter(({ role, name: each }, index) => {
    const isReceiver = index === 0 && (each === 'self' || each === 'cls');
    return !isReceiver && (role === 'positional' || role === 'positional-only');
  });
  const given = call.args[positional.findIndex((parameter) => parameter.name === name)];
  return { at: call.span, list, name, entry: list.entry(name) ?? (given && positionalEntry(module, given, call)) };
}

import { isDeepStrictEqual } from 'node:util';
import type { CodeEnvironment, Environment } from '../../model/environment';
import { Cells } from '../cache/cell';

/** Lets a file depend on the settings and variables that it reads, so that a change to a limit runs no other again. */
export function codeViewOf(current: () => Environment): CodeEnvironment {
  const env = new Cells((name) => current().code.env.get(name), isDeepStrictEqual);
  const variables = new Cells((name) => current().code.variables.get(name), isDeepStrictEqual);
  return byField<CodeEnvironment>(current, {
    settings: byField(() => current().settings),
    code: byField<CodeEnvironment['code']>(() => current().code, { env, variables }),
  });
}

/** Whoever reads a field depends on that field alone. */
function byField<T extends object>(whole: () => T, fixed: Partial<T> = {}): T {
  const fields = new Cells((name) => whole()[name as keyof T], isDeepStrictEqual);
  return new Proxy(fixed as T, { get: (_, name: string) => fixed[name as keyof T] ?? fields.get(name) });
}

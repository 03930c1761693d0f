import { Bag, fn, functions, type NativeModule, type Value } from '../../eval';

/** Functions that change nothing that the code can see, even when they are handed a task. */
function doingNothing(names: string): Record<string, Value> {
  return Object.fromEntries(names.split(' ').map((name) => [name, fn(name, () => null)]));
}

const logMethods = doingNothing('debug info warning warn error exception critical fatal log');
const setUpMethods = doingNothing('setLevel addHandler removeHandler addFilter');

function newLogger(): Bag {
  return new Bag('Logger', { ...logMethods, ...setUpMethods, getChild: fn('getChild', newLogger) });
}

export const logging: NativeModule = () => ({
  ...logMethods,
  ...doingNothing('basicConfig captureWarnings disable'),
  getLogger: fn('getLogger', newLogger),
  NOTSET: 0,
  DEBUG: 10,
  INFO: 20,
  WARNING: 30,
  ERROR: 40,
  CRITICAL: 50,
});

export const warnings: NativeModule = () => doingNothing('warn filterwarnings simplefilter');

export const pprint: NativeModule = () => doingNothing('pprint pp');

export const time: NativeModule = () => doingNothing('sleep');

export const tempfile: NativeModule = () => functions({ gettempdir: () => '/tmp' });

#!/usr/bin/env node
import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import { openUserCacheFolder } from '../cache-folder';
import { installedFilePath } from '../installation';
import { BundleLoader } from './bundles';

const [, , command = '', ...flags] = process.argv;

// A command ends before V8's most thorough optimising would repay its cost, which is half of a run's processor time.
const shortRunFlags = [
  '--liftoff-only',
  '--max-inlined-bytecode-size-cumulative=100',
  '--no-turbo-loop-peeling',
  // V8 would take the values of the first DAG files for long-lived, and put all later ones where they are slow to free.
  '--no-allocation-site-pretenuring',
];

if (command === 'lsp' && flags.includes('--stdio') && !flags.some((flag) => ['-h', '--help'].includes(flag))) {
  // The server runs the engine in its worker, so this thread need not load the program.
  createRequire(__filename)(installedFilePath('server.js'));
} else {
  // This loads Node's streams, whose built-in compiled code V8 would refuse once a flag has changed.
  Reflect.get(process, 'stdout');
  // This comes before the program, because V8 takes compiled code only under the flags that it was saved with.
  for (const flag of shortRunFlags) setFlagsFromString(flag);
  const bundles = new BundleLoader(openUserCacheFolder(), command);
  process.on('exit', () => bundles.saveCompiledCode());
  void bundles.loadProgram().importCommandLine();
}

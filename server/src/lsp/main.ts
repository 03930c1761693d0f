// The language server. It speaks the protocol and decides what to ask when; the worker thread does the analysis.
import { Worker } from 'node:worker_threads';
import { createConnection } from 'vscode-languageserver/node';
import { keepHeapSmall } from '../heap';
import { installedFile } from '../installation';
import { serve } from './server';

/** A quarter of V8's default, which the worker would fill and never give back. */
const resourceLimits = { maxYoungGenerationSizeMb: 12 };

keepHeapSmall();
serve(createConnection(), (workerData) => {
  // Standard output may be the protocol's channel, so the worker's is kept off it.
  const worker = new Worker(installedFile('worker.js'), { workerData, stdout: true, resourceLimits });
  worker.stdout.pipe(process.stderr, { end: false });
  return worker;
});

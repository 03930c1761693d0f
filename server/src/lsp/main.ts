// The language server. It speaks the protocol and decides what to ask when; the worker thread does the analysis.
import { Worker } from 'node:worker_threads';
import { installedFilePath } from '../installation';
import type { WorkerStartupData } from '../worker/messages';

/** A quarter of V8's default young generation, which the worker would fill and never give back. */
const workerResourceLimits = { maxYoungGenerationSizeMb: 12 };

const workerData: WorkerStartupData = {
  abandoned: new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT)),
};

function startWorker(): Worker {
  // Standard output may be the protocol's channel, so the worker's is kept off it.
  const worker = new Worker(installedFilePath('worker.js'), {
    workerData,
    argv: process.argv.slice(2),
    stdout: true,
    resourceLimits: workerResourceLimits,
  });
  worker.stdout.pipe(process.stderr, { end: false });
  return worker;
}

// The first worker loads the engine while this thread loads the protocol's library and greets the editor.
let spareWorker: Worker | undefined = startWorker();
// If it fails before it is needed, the next one fails alike, and that is reported.
spareWorker.on('error', () => undefined).on('exit', () => (spareWorker = undefined));

function spawn(): Worker {
  const worker = spareWorker ?? startWorker();
  spareWorker = undefined;
  return worker;
}

void Promise.all([import('vscode-languageserver/node'), import('./server')]).then(
  ([{ createConnection }, { startLanguageServer }]) =>
    startLanguageServer(createConnection(), { ...workerData, spawn }),
);

import { Worker } from 'node:worker_threads';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CancellationToken, CancellationTokenSource } from 'vscode-languageserver/node';
import { EngineThread } from './engine-thread';

/** Answers with its updates so far. `check` works until it is abandoned, once; `poll` kills the thread. */
const standIn = `
  const { parentPort, workerData } = require('node:worker_threads');
  const updates = [];
  let hasSpun = false;
  parentPort.on('message', (message) => {
    if (message.kind !== 'query') return updates.push(message.file);
    if (message.method === 'poll') process.exit(1);
    if (message.method !== 'check' || hasSpun) return parentPort.postMessage({ kind: 'answer', value: updates });
    hasSpun = true;
    while (Atomics.load(workerData.abandoned, 0) !== message.id);
    parentPort.postMessage({ kind: 'cancelled' });
  });
`;

function start() {
  const workers = [];
  const workerData = { abandoned: new Int32Array(new SharedArrayBuffer(4)) };
  const spawn = () => workers[workers.push(new Worker(standIn, { eval: true, workerData })) - 1];
  onTestFinished(() => Promise.all(workers.map((worker) => worker.terminate())));
  const thread = new EngineThread({ ...workerData, spawn }, () => [{ kind: 'buffer', file: 'open.py' }], vi.fn());
  return { thread, workers };
}

const never = CancellationToken.None;

test('a request interrupts work on the workspace, which is then taken up again', async () => {
  const { thread } = start();
  const order = [];
  await Promise.all([
    thread.ask('workspace', never, 'check').then(() => order.push('workspace')),
    thread.ask('open-file', never, 'checkAlone', '').then(() => order.push('open file')),
    thread.ask('request', never, 'lenses', '').then(() => order.push('request')),
  ]);
  expect(order).toEqual(['request', 'open file', 'workspace']);
});

test('a hover interrupts a code action, which goes on before the workspace does', async () => {
  const { thread } = start();
  const order = [];
  await Promise.all([
    thread.ask('action', never, 'check').then(() => order.push('action')),
    thread.ask('workspace', never, 'lenses', '').then(() => order.push('workspace')),
    thread.ask('request', never, 'lenses', '').then(() => order.push('hover')),
  ]);
  expect(order).toEqual(['hover', 'action', 'workspace']);
});

test('cancelling reaches a busy worker', async () => {
  const source = new CancellationTokenSource();
  const answer = start().thread.ask('request', source.token, 'check');
  source.cancel();
  await expect(answer).rejects.toThrow('Cancelled');
});

test('a killed worker is replaced by one that knows the open files, and its query is still answered', async () => {
  const { thread, workers } = start();
  const answer = thread.ask('request', never, 'lenses', '');
  await workers[0].terminate();
  expect(await answer).toEqual(['open.py']);
  expect(workers).toHaveLength(2);
});

test('a query that kills every worker fails alone', async () => {
  const { thread } = start();
  const [deadly, next] = [thread.ask('request', never, 'poll'), thread.ask('request', never, 'lenses', '')];
  await expect(deadly).rejects.toThrow('stopped twice');
  expect(await next).toEqual(['open.py']);
});

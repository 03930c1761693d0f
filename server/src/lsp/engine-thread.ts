import type { Worker } from 'node:worker_threads';
import { type CancellationToken, LSPErrorCodes, ResponseError } from 'vscode-languageserver/node';
import type { WorkerQueryMethods, WorkerQuery, WorkerReply, WorkerUpdate, WorkerStartupData } from '../worker/messages';

/** From the most urgent to the least. The `menu` of a shared module needs every DAG file that uses it, so it waits. */
const queryPriorities = ['request', 'action', 'open-file', 'menu', 'workspace', 'search'] as const;

/** Work that may take long. It is interrupted for anything more urgent, and taken up again. */
const interruptiblePriorities: readonly QueryPriority[] = ['action', 'menu', 'workspace', 'search'];

export type QueryPriority = (typeof queryPriorities)[number];

/** Each worker that `spawn` gives was started with this data. */
export interface WorkerSupply extends WorkerStartupData {
  spawn(): Worker;
}

interface QueuedQuery {
  readonly method: WorkerQuery['method'];
  readonly args: WorkerQuery['args'];
  readonly urgency: QueryPriority;
  readonly token: CancellationToken;
  readonly resolve: (value: unknown) => void;
  readonly reject: (error: Error) => void;
  hasOutlivedWorker: boolean;
}

export function isCancellationError(error: unknown): boolean {
  return error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled;
}

/** Runs queries in the worker one at a time, the most urgent first, and replaces a worker that dies. */
export class EngineThread {
  private worker: Worker | undefined;
  private waiting: QueuedQuery[] = [];
  private running: QueuedQuery | undefined;
  private lastId = 0;

  constructor(
    private readonly workers: WorkerSupply,
    /** The updates that give a newly started worker the current settings and open buffers. */
    private readonly currentState: () => readonly WorkerUpdate[],
    private readonly log: (message: string) => void,
  ) {}

  sendUpdate(update: WorkerUpdate): void {
    this.worker?.postMessage(update);
  }

  ask<M extends keyof WorkerQueryMethods>(
    urgency: QueryPriority,
    token: CancellationToken,
    method: M,
    ...args: Parameters<WorkerQueryMethods[M]>
  ): Promise<ReturnType<WorkerQueryMethods[M]>> {
    let job: QueuedQuery | undefined;
    const listener = token.onCancellationRequested(() => {
      if (this.running === job) this.interrupt();
    });
    const answer = new Promise((resolve, reject) => {
      job = { method, args, urgency, token, resolve, reject, hasOutlivedWorker: false };
      this.waiting.push(job);
    });
    const current = this.running?.urgency;
    if (
      current &&
      interruptiblePriorities.includes(current) &&
      queryPriorities.indexOf(urgency) < queryPriorities.indexOf(current)
    )
      this.interrupt();
    this.runNext();
    return answer.finally(() => listener.dispose()) as Promise<ReturnType<WorkerQueryMethods[M]>>;
  }

  private interrupt(): void {
    Atomics.store(this.workers.abandoned, 0, this.lastId);
  }

  private runNext(): void {
    this.waiting.sort((a, b) => queryPriorities.indexOf(a.urgency) - queryPriorities.indexOf(b.urgency));
    while (!this.running) {
      const job = this.waiting.shift();
      if (!job) return;
      if (job.token.isCancellationRequested) {
        job.reject(new ResponseError(LSPErrorCodes.RequestCancelled, 'Cancelled.'));
        continue;
      }
      this.running = job;
      const query: WorkerQuery = { kind: 'query', id: ++this.lastId, method: job.method, args: job.args };
      (this.worker ??= this.start()).postMessage(query);
    }
  }

  private start(): Worker {
    const worker = this.workers.spawn();
    worker.on('message', (reply: WorkerReply) => this.handleReply(reply));
    worker.on('error', (error) => this.log(`The analysis thread failed: ${error.stack ?? error.message}`));
    worker.on('exit', () => this.handleWorkerExit());
    for (const update of this.currentState()) worker.postMessage(update);
    return worker;
  }

  private handleReply(reply: WorkerReply): void {
    const job = this.running;
    this.running = undefined;
    if (reply.kind === 'answer') job?.resolve(reply.value);
    else if (reply.kind === 'failed') job?.reject(new Error(`${job.method} failed: ${reply.stack}`));
    // Queue it again: `runNext` rejects it if it was cancelled, and reruns it if it was only interrupted.
    else if (job) this.waiting.unshift(job);
    this.runNext();
  }

  /** The query under way gets one more try, so that one which itself kills workers cannot do so for ever. */
  private handleWorkerExit(): void {
    this.log('The analysis thread stopped. A new one takes over.');
    this.worker = undefined;
    const job = this.running;
    const isCulprit = job?.hasOutlivedWorker;
    if (job) job.hasOutlivedWorker = true;
    this.handleReply(
      isCulprit ? { kind: 'failed', stack: 'The analysis thread stopped twice.' } : { kind: 'cancelled' },
    );
  }
}

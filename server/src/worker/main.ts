// The language server's worker thread: all analysis runs here, so the server always stays free to listen.
import { parentPort, workerData } from 'node:worker_threads';
import { Cancelled, loadGrammars } from '../../../engine/src/analysis';
import { grammarBytes } from '../installation';
import type { Query, Reply, Update, WorkerData } from './messages';
import { Workspace } from './workspace';

const { abandoned } = workerData as WorkerData;
let running: number | undefined;

function answer(workspace: Workspace, { id, method, args }: Query): Reply {
  running = id;
  try {
    return { kind: 'answer', value: (workspace[method] as (...args: readonly unknown[]) => unknown)(...args) };
  } catch (error) {
    if (error instanceof Cancelled) return { kind: 'cancelled' };
    return { kind: 'failed', stack: (error as Error).stack ?? String(error) };
  } finally {
    running = undefined;
  }
}

// Messages wait in the port until it has a listener.
void loadGrammars(grammarBytes()).then((grammars) => {
  const workspace = new Workspace(grammars, () => Atomics.load(abandoned, 0) === running);
  parentPort?.on('message', (message: Update | Query) => {
    if (message.kind === 'query') parentPort?.postMessage(answer(workspace, message));
    else workspace.apply(message);
  });
});

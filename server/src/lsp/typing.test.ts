// Types whole files into a server in this process. The clock is a fake, so a busy machine never looks like a pause.
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createConnection, createMessageConnection, DiagnosticSeverity } from 'vscode-languageserver/node';
import { built } from '../testing/built';
import { richClient } from '../testing/editor';
import { config, folderWith } from '../testing/folder';
import { startLanguageServer } from './server';
import { completionPauseMilliseconds, typingPauseMilliseconds } from './typing';

const keyMilliseconds = 300;
const closers = { '(': ')', '[': ']', '{': '}', '"': '"' };

/** The text after each key, in an editor that closes brackets and quotes and types over what it closed. */
function* keystrokes(before: string, typed: string, after = '') {
  let [head, closing] = [before, ''];
  for (const [key] of typed.matchAll(/\n *|./g)) {
    if (closing.startsWith(key)) closing = closing.slice(1);
    else closing = (closers[key] ?? '') + closing;
    head += key;
    yield head + closing + after;
  }
}

const deployment = {
  'airflow.cfg': config(4),
  'requirements.txt': 'apache-airflow==2.10.5\n',
  'pools.json': '{"warehouse": {"slots": 2, "description": ""}}',
};

async function startTyping(files: Record<string, string>) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const folder = folderWith({ ...deployment, ...files });
  const uri = (file) => pathToFileURL(folder.at(file)).href;
  const [toServer, toClient] = [new PassThrough(), new PassThrough()];
  let worker, lastQuery;
  let passes = 0;
  const workerData = { abandoned: new Int32Array(new SharedArrayBuffer(4)) };
  const spawn = () => {
    worker = new Worker(path.join(built, 'worker.js'), { workerData });
    const post = worker.postMessage.bind(worker);
    worker.postMessage = (message) => post(((lastQuery = message.method ?? lastQuery), message));
    return worker.on('message', () => void (lastQuery === 'check' && passes++));
  };
  startLanguageServer(createConnection(toServer, toClient), { ...workerData, spawn });
  const client = createMessageConnection(toClient, toServer);
  const published = [];
  const errors = [];
  client.onNotification('textDocument/publishDiagnostics', (params) => void published.push(params));
  client.onNotification('window/logMessage', (params) => void errors.push(params));
  client.onRequest(() => []);
  client.listen();
  onTestFinished(async () => {
    vi.useRealTimers();
    await worker.removeAllListeners('exit').terminate();
    expect(errors).toEqual([]);
  });

  const lenses = async (file) => client.sendRequest('textDocument/codeLens', { textDocument: { uri: uri(file) } });
  /** An answer to a request also shows that every message before it has been handled. */
  const exchangeMessages = () => client.sendRequest('dagcap/status', { uri: uri('airflow.cfg') });
  const analyse = async () => {
    await exchangeMessages();
    const before = passes;
    await vi.advanceTimersByTimeAsync(keyMilliseconds);
    while (passes === before) await nextTurn();
    await exchangeMessages();
  };
  await client.sendRequest('initialize', { rootUri: uri('.'), capabilities: richClient });
  await client.sendNotification('initialized', {});
  for (const [file, text] of Object.entries(files))
    await client.sendNotification('textDocument/didOpen', { textDocument: { uri: uri(file), version: 0, text } });
  await analyse();

  let version = 0;
  const isLoud = ({ severity }) => severity <= DiagnosticSeverity.Warning;
  return {
    lenses,
    titles: async (file) => (await lenses(file)).map(({ command }) => command.title),
    async type(file, text) {
      const textDocument = { uri: uri(file), version: ++version };
      await client.sendNotification('textDocument/didChange', { textDocument, contentChanges: [{ text }] });
      await analyse();
    },
    /** `milliseconds` counts from the last key. */
    async pause(milliseconds = typingPauseMilliseconds) {
      await vi.advanceTimersByTimeAsync(milliseconds - keyMilliseconds);
      await exchangeMessages();
    },
    complete: (file, position) =>
      client.sendRequest('textDocument/completion', { textDocument: { uri: uri(file) }, position }),
    everyProblem: () => published.flatMap(({ diagnostics }) => diagnostics.filter(isLoud)),
    problems: (file) =>
      (published.findLast((each) => each.uri === uri(file))?.diagnostics ?? []).filter(isLoud).map(({ code }) => code),
  };
}

const classic = `from datetime import datetime
from airflow import DAG
from airflow.operators.bash import BashOperator

default_args = {"owner": "data", "retries": 2}

with DAG("load", start_date=datetime(2024, 1, 1), schedule="0 6 * * *", catchup=False, default_args=default_args):
    start = BashOperator(task_id="start", bash_command="true")
    for table in ["a", "b", "c"]:
        start >> BashOperator(task_id=f"load_{table}", bash_command="true", pool="warehouse")
`;

const taskFlow = `from airflow.decorators import dag, task

@dag(schedule=None, max_active_tasks=3)
def report():
    @task(pool="warehouse", pool_slots=2)
    def fetch(day):
        return day

    fetch.expand(day=[1, 2, 3])

report()
`;

const factory = `from airflow import DAG
from airflow.models import BaseOperator
from airflow.utils.task_group import TaskGroup

def build(name, width):
    with DAG(f"sync_{name}", schedule=None) as dag:
        with TaskGroup("copy"):
            [BaseOperator(task_id=f"t{i}") for i in range(width)]
    return dag

for name, width in {"eu": 10, "us": 20}.items():
    globals()[name] = build(name, width)
`;

const file = 'dags/typed.py';
const goodLens =
  /^(\d+ DAGs, .* · )?(Up to \d+ of \d+ tasks at once|1 (task|of \d+ tasks) at a time|No task of this DAG needs a slot)(?!.*out of date)/;

describe('typing a correct file raises no error or warning, and keeps every lens', () => {
  test.each([
    ['classic', classic, /Up to 2 of 4 tasks.*warehouse/],
    ['TaskFlow', taskFlow, /1 (task|of 3).*warehouse/],
    ['factory', factory, /2 DAGs.*Up to 4 of/],
  ])('%s', async (_, source, finalLens) => {
    const editor = await startTyping({ [file]: '' });
    let shown = await editor.titles(file);
    for (const text of keystrokes('', source)) {
      await editor.type(file, text);
      const titles = await editor.titles(file);
      expect(editor.everyProblem(), text).toEqual([]);
      expect(titles.length, text).toBeGreaterThanOrEqual(shown.length);
      for (const title of titles) expect(title, text).toMatch(goodLens);
      shown = titles;
    }
    await editor.pause();
    expect(editor.everyProblem()).toEqual([]);
    expect(await editor.titles(file)).toEqual([expect.stringMatching(finalLens)]);
  });
});

const around = (part) => classic.split(part) as [string, string];

test('typing an argument into a DAG keeps its lens, and moves it with its line', async () => {
  const argument = ', default_args=default_args';
  const [before, after] = around(argument);
  const editor = await startTyping({ [file]: before + after });
  const titles = await editor.titles(file);
  for (const text of keystrokes(`\n\n${before}`, argument, after)) {
    await editor.type(file, text);
    expect(await editor.lenses(file), text).toMatchObject([
      { range: { start: { line: 8 } }, command: { title: titles[0] } },
    ]);
  }
  expect(editor.everyProblem()).toEqual([]);
});

test('typing in a shared module or a config file disturbs no DAG', async () => {
  const dag = `from shared import POOL\n${classic.replace('"warehouse"', 'POOL')}`;
  const shared = 'POOL = "warehouse"\n';
  const editor = await startTyping({ [file]: dag, 'dags/shared.py': shared, 'airflow.cfg': config(4) });
  const titles = await editor.titles(file);
  for (const [edited, start, typed] of [
    ['dags/shared.py', shared, 'OTHER = [POOL, "b"]\n'],
    ['airflow.cfg', config(4), 'parallelism = 64\n'],
  ]) {
    for (const text of keystrokes(start, typed)) {
      await editor.type(edited, text);
      expect(await editor.titles(file), text).toEqual(titles);
    }
  }
  await editor.pause();
  expect(editor.everyProblem()).toEqual([]);
});

test('a real mistake shows after a pause, stays while other code is typed, and clears at once', async () => {
  const editor = await startTyping({ [file]: classic });
  await editor.titles(file);
  const misspelt = classic.replace('"warehouse"', '"warehose"');
  await editor.type(file, misspelt);
  expect(editor.problems(file)).toEqual([]);
  await editor.pause();
  expect(editor.problems(file)).toEqual(['unknown-pool']);
  expect(await editor.titles(file)).toEqual([expect.stringContaining('warehose')]);

  for (const text of keystrokes(misspelt, 'other = dict(default_args)\n')) {
    await editor.type(file, text);
    expect(editor.problems(file), text).toEqual(['unknown-pool']);
  }
  await editor.type(file, classic);
  expect(editor.problems(file)).toEqual([]);
  expect(await editor.titles(file)).toEqual([expect.stringContaining('Up to 2 of 4')]);
});

test('a syntax error that is left shows alone, under the last good answer', async () => {
  const editor = await startTyping({ [file]: classic });
  const [title] = await editor.titles(file);
  await editor.type(file, `${classic}defa`);
  await editor.type(file, `${classic}default_args[`);
  await editor.pause();
  expect(editor.problems(file)).toEqual(['syntax-error']);
  expect(await editor.titles(file)).toEqual([`${title} (out of date: syntax error)`]);
});

test('the start of an offered pool name is given time to be completed', async () => {
  const [before, after] = around('warehouse');
  const editor = await startTyping({ [file]: classic });
  await editor.type(file, before + after);
  const lines = before.split('\n');
  expect(await editor.complete(file, { line: lines.length - 1, character: lines.at(-1).length })).not.toEqual([]);
  await editor.type(file, `${before}warehous${after}`);
  await editor.pause();
  expect(editor.everyProblem()).toEqual([]);
  await editor.pause(completionPauseMilliseconds - typingPauseMilliseconds + keyMilliseconds);
  expect(editor.problems(file)).toEqual(['unknown-pool']);
});

import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { AnalysisOptions } from '../engine/src/features';
import { grammars } from '../engine/src/testing/grammars';
import { memoryFiles, parseFixture, root } from '../engine/src/testing/memory-files';
import { now, projectOf } from '../engine/src/testing/project';
import { keyFromText, unseal } from '../engine/src/workspace/cache/sealing';
import { openWorkspace } from '../engine/src/workspace/workspace';

function memoryStore() {
  const entries = new Map<string, Buffer>();
  const written: string[] = [];
  const write = (name: string, bytes: Uint8Array) => {
    written.push(name.split(` in ${root}`)[0].replace(`${root}/`, ''));
    entries.set(name, Buffer.from(bytes));
  };
  return { entries, written, write, read: (name: string) => entries.get(name) };
}

type Store = ReturnType<typeof memoryStore>;

const answersOf = (project: ReturnType<typeof projectOf>) => ({
  run: project.checkRun([root]),
  explanation: project.explain({ runs: 1 }),
  lenses: project.dagFiles().map((file) => project.lenses(file)),
});

/** What a new process answers. Afterwards, `store.written` names what it had to compute. */
function run(texts: Map<string, string>, store?: Store, options: Partial<AnalysisOptions> = {}) {
  store?.written.splice(0);
  const project = projectOf(new Map(texts), options, { resultStore: store });
  const answers = answersOf(project);
  project.saveResults();
  return answers;
}

const secret = 'hunter2-s3cret';

const fixture = `
#- dags/sized.py
import os
from airflow import DAG
from airflow.models import BaseOperator, Variable
from common import width
Variable.get(os.environ["TOKEN"], default_var=None)
os.path.exists("/opt/airflow/dags/" + os.environ["TOKEN"])
with DAG("sized", schedule=None, default_args={"max_active_runs": 1}):
    for i in range(width + int(os.getenv("EXTRA", "0")) + int(Variable.get("more", default_var=0))):
        BaseOperator(task_id=f"t{i}", pool="db", doc=os.environ["TOKEN"])
#- dags/listed.py
import json, os
from airflow import DAG
from airflow.configuration import conf
from airflow.models import BaseOperator
here = os.path.dirname(__file__)
if os.path.exists(here + "/local_settings.py"):
    from local_settings import names
else:
    names = json.load(open(here + "/tables.json"))
with DAG("listed", schedule=None, max_active_tasks=conf.getint("core", "parallelism")):
    for name in names + sorted(os.listdir(here + "/sql")):
        BaseOperator(task_id=name)
#- dags/clock.py
from datetime import datetime
from airflow import DAG
from airflow.models import BaseOperator
with DAG("clock", schedule=None):
    for i in range(datetime.now().day):
        BaseOperator(task_id=f"t{i}")
#- dags/catchup.py
from datetime import datetime
from airflow import DAG
from airflow.models import BaseOperator
with DAG("catchup", schedule="@hourly", start_date=datetime(2026, 1, 1), catchup=True):
    BaseOperator(task_id="t")
#- dags/common.py
width = 3
#- dags/tables.json
["a", "b"]
#- dags/sql/one.sql
select 1
#- docker-compose.yaml
services:
  scheduler:
    image: apache/airflow:2.10.5
    command: scheduler
    env_file: .env
    volumes: ["./dags:/opt/airflow/dags"]
#- .env
TOKEN=${secret}
AIRFLOW__CORE__EXECUTOR=LocalExecutor
AIRFLOW__DATABASE__SQL_ALCHEMY_CONN=postgresql://db/airflow
`;

const original = parseFixture(fixture);
const textOf = (file: string) => original.get(`${root}/${file}`);
const withFile = (file: string, text: string) => new Map(original).set(`${root}/${file}`, text);

/** Each changes some answer. `undefined` deletes the file. */
const fileChanges: [file: string, text: string | undefined][] = [
  ['dags/common.py', 'width = 40\n'],
  ['dags/common.py', 'width = (\n'],
  ['dags/common.py', undefined],
  ['dags/common/__init__.py', 'width = 7\n'],
  ['dags/local_settings.py', 'names = ["x", "y", "z", "w"]\n'],
  ['dags/tables.json', '["a"]'],
  ['dags/sql/two.sql', ''],
  ['dags/.airflowignore', 'clock\n'],
  ['dags/catchup.py', undefined],
  ['dags/copy.py', textOf('dags/catchup.py').replace('"catchup"', '"copy"')],
  ['dags/sized.py', `\n${textOf('dags/sized.py')}`],
  ['dags/sized.py', textOf('dags/sized.py').replace('1}):', '1}):  # dagcap: ignore[misplaced-argument]')],
  ['.env', `${textOf('.env')}EXTRA=5\n`],
  ['.env', `${textOf('.env')}AIRFLOW_VAR_MORE=2\n`],
  ['.env', `${textOf('.env')}AIRFLOW__CORE__PARALLELISM=2\n`],
  ['pools.json', '{"db": {"slots": 1, "description": ""}}'],
  ['dagcap.toml', '[rules]\nmisplaced-argument = "off"\n'],
  ['docker-compose.yaml', textOf('docker-compose.yaml').replace('2.10.5', '3.1.8')],
];

const optionChanges: Partial<AnalysisOptions>[] = [
  { now: now + 3 * 3_600_000 },
  { checkedAt: now - 5 * 86_400_000 },
  { airflowVersion: '3.1' },
  { overrides: ['core.parallelism=1'] },
  { overrides: ['max_active_tasks=1'] },
  { severities: { 'catchup-flood': 'error' } },
];

function change(texts: Map<string, string>, file: string, text: string | undefined) {
  if (text === undefined) texts.delete(`${root}/${file}`);
  else texts.set(`${root}/${file}`, text);
  return texts;
}

describe('a run with stored results equals one without', () => {
  const before = run(original);
  const changes = [
    ...fileChanges.map(([file, text]) => ({ name: file, texts: change(new Map(original), file, text), options: {} })),
    ...optionChanges.map((options) => ({ name: JSON.stringify(options), texts: original, options })),
  ];

  test.each(changes)('after a change of $name', ({ texts, options }) => {
    const store = memoryStore();
    run(original, store);
    const expected = run(texts, undefined, options);
    expect(expected).not.toEqual(before);
    expect(run(texts, store, options)).toStrictEqual(expected);
  });

  test('after any series of edits, options, damage and restarts', () => {
    const step = fc.record({
      edits: fc.array(fc.constantFrom(...fileChanges, ...fileChanges.map(([file]) => [file, textOf(file)] as const)), {
        maxLength: 2,
      }),
      options: fc.constantFrom({}, {}, {}, ...optionChanges),
      damage: fc.option(fc.record({ entry: fc.nat(), at: fc.nat(), cuts: fc.boolean() }), { freq: 2 }),
      restarts: fc.boolean(),
      saves: fc.constantFrom(true, true, false),
    });
    const property = fc.property(fc.array(step, { minLength: 4, maxLength: 7 }), (steps) => {
      const [store, texts] = [memoryStore(), new Map(original)];
      let project = projectOf(texts, {}, { resultStore: store });
      for (const { edits, options, damage, restarts, saves } of steps) {
        for (const [file, text] of edits) project.edit(file, text);
        if (damage && store.entries.size > 0) {
          const [name, bytes] = [...store.entries][damage.entry % store.entries.size];
          if (damage.cuts) store.entries.set(name, bytes.subarray(0, damage.at % (bytes.length + 1)));
          else bytes[damage.at % bytes.length] ^= 1;
        }
        if (restarts) project = projectOf(texts, {}, { resultStore: store });
        project.configure({ now, ...options });
        expect(answersOf(project)).toStrictEqual(run(texts, undefined, options));
        if (saves) project.saveResults();
      }
    });
    fc.assert(property, { seed: 20, numRuns: 25 });
  });

  test('in its fixes, whose remedies are never stored', () => {
    const store = memoryStore();
    run(original, store);
    const fixesOf = (resultStore?: Store) => projectOf(original, {}, { resultStore }).fixAll([root], 'unsafe');
    expect(fixesOf().edits).not.toEqual([]);
    expect(fixesOf(store)).toStrictEqual(fixesOf());
  });

  const folder = join(import.meta.dirname, 'cases');
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const cases = files.filter(({ name }) => name === 'case.json').map(({ parentPath }) => relative(folder, parentPath));

  test.each(cases)('down to every field of the DAGs of %s', (name) => {
    const own = files
      .map((entry) => relative(join(folder, name), join(entry.parentPath, entry.name)).replaceAll('\\', '/'))
      .filter((path) => !path.startsWith('..'));
    const texts = new Map(own.map((path) => [`${root}/${path}`, readFileSync(join(folder, name, path), 'utf8')]));
    const resultStore = memoryStore();
    const worldsInNewProcess = () => {
      const { dagFiles, sources } = openWorkspace({ root, files: memoryFiles(texts), grammars, resultStore }, { now });
      const worlds = dagFiles.all().map(({ analyses }) => analyses.map(({ world }) => world));
      resultStore.written.splice(0);
      sources.results.saveAll();
      return worlds;
    };
    const computed = worldsInNewProcess();
    expect(resultStore.written).toContain('configuration of ');
    expect(worldsInNewProcess()).toStrictEqual(computed);
    expect(resultStore.written).toEqual([]);
    run(texts, resultStore);
    expect(resultStore.written).toContain(`check of ["${root}"]`);
  });
});

describe('a later run computes only what a change reaches', () => {
  const recomputed = (texts: Map<string, string>, options = {}) => {
    const store = memoryStore();
    run(original, store);
    run(texts, store, options);
    return store.written.filter((name) => /^(DAGs|findings)/.test(name)).sort();
  };

  test('nothing, and parses nothing, when nothing has changed', () => {
    const store = memoryStore();
    const expected = run(original, store).run;
    const withoutParsers = { resultStore: store, grammars: {} as typeof grammars };
    expect(projectOf(original, {}, withoutParsers).checkRun([root])).toStrictEqual(expected);
  });

  test('the importers of a module', () => {
    expect(recomputed(withFile('dags/common.py', 'width = 4\n'))).toEqual([
      'DAGs of dags/sized.py',
      'findings of dags/sized.py',
    ]);
  });

  test('the configuration, only when one of its own files changes', () => {
    const store = memoryStore();
    run(original, store);
    run(withFile('dags/common.py', 'width = 4\n'), store);
    expect(store.written).not.toContain('configuration of ');
    run(withFile('.env', `${textOf('.env')}EXTRA=1\n`), store);
    expect(store.written).toContain('configuration of ');
  });

  test('the readers of an env var, and then the rules', () => {
    const names = recomputed(withFile('.env', `${textOf('.env')}EXTRA=1\n`));
    expect(names.filter((name) => name.startsWith('DAGs'))).not.toContain('DAGs of dags/catchup.py');
    expect(names).toContain('DAGs of dags/sized.py');
  });

  test('the code and the rules that read the clock', () => {
    expect(recomputed(original, { now: now + 1 })).toEqual([
      'DAGs of dags/clock.py',
      'findings of dags/catchup.py',
      'findings of dags/clock.py',
    ]);
  });
});

test('no entry shows a secret, whether it became an argument or the name of a failed lookup', () => {
  const store = memoryStore();
  run(original, store);
  const { dagFiles } = openWorkspace({ root, files: memoryFiles(original), grammars }, { now });
  expect(JSON.stringify(dagFiles.analyse(`${root}/dags/sized.py`).analyses[0].world)).toContain(secret);
  const parts = [...store.entries].flatMap(([name, bytes]) => [
    name,
    bytes.toString('latin1'),
    unseal(keyFromText(name), bytes.subarray(4, 4 + bytes.readUInt32LE())).toString(),
  ]);
  expect(parts.join()).toContain('"TOKEN"');
  expect(parts.join().toLowerCase()).not.toContain(secret);
});

test('nothing is stored after an internal error, so that each run reports it', () => {
  const store = memoryStore();
  const reasons = [];
  const host = { resultStore: store, grammars: {} as typeof grammars, onInternalError: (it) => reasons.push(it) };
  const project = projectOf(original, {}, host);
  project.checkRun([root]);
  project.saveResults();
  expect(reasons).not.toEqual([]);
  expect(store.written).toEqual([]);
});

test('what an editor shows for a file with a syntax error is not served to a later run', () => {
  const store = memoryStore();
  const editor = projectOf(new Map(original), { openFiles: [`${root}/dags/common.py`] }, { resultStore: store });
  answersOf(editor);
  editor.edit('dags/common.py', 'width = (\n');
  expect(
    answersOf(editor)
      .lenses.flat()
      .some(({ isStale }) => isStale),
  ).toBe(true);
  editor.saveResults();
  expect(run(editor.texts, store)).toStrictEqual(run(editor.texts));
});

import { describe, expect, test } from 'vitest';
import { applyTextEdits } from '..';
import { root } from '../../testing/memory-files';
import { projectOf } from '../../testing/project';

/** Six one-task DAGs are due on Mondays at 10:00, and two tasks run at once. */
const jam = `#- dags/exports.py
from airflow.sdk import DAG, BaseOperator
for n in range(5):
    with DAG(f"export_{n}", schedule="0 10 * * 1"):
        BaseOperator(task_id="export")
#- dags/report.py
from airflow.sdk import DAG, BaseOperator
with DAG("report", schedule="0 10 * * 1"):
    BaseOperator(task_id="send")
#- dags/wide.py
from airflow.sdk import DAG, BaseOperator
with DAG("wide", schedule="0 3 * * *", max_active_tasks=1):
    for n in range(4):
        BaseOperator(task_id=f"t{n}")
#- airflow.cfg
[core]
executor = LocalExecutor
parallelism = 2
#- requirements.txt
apache-airflow==3.1.8
`;
const [friday, monday] = ['2026-06-12', '2026-06-15'].map(Date.parse);
const dayOf = (turns, date = monday) => projectOf(jam).dayView({ date, turns });

describe('the view of a day', () => {
  test.each([{}, { date: friday }, { duration: 600 }, { days: 2 }, { paths: [`${root}/dags/exports.py`] }])(
    'leaves a plan that follows it as it would be alone: %o',
    (difference) => {
      const request = { date: monday, days: 1, maxWait: 0, ...difference };
      const project = projectOf(jam);
      expect(project.dayView({ date: monday }).problem).toBeDefined();
      expect(project.planDeployment(request)).toEqual(projectOf(jam).planDeployment(request));
    },
  );

  test('leads with the worst wait, and has no problem when no DAG waits for another', () => {
    expect(dayOf().problem).toBe(
      '4 DAGs wait behind others for `parallelism`, the longest for 2 minutes from 10:00 UTC, if each task takes 1 minute.',
    );
    expect(dayOf({}, friday).problem).toBeUndefined();
  });

  test('names only some of a great many DAGs that one waits behind, and counts them all', () => {
    const project = projectOf(jam.replace('range(5)', 'range(80)'));
    const [worst] = project.dayView({ date: monday }).contention;
    expect([worst.behind.length, worst.otherDagCount]).toEqual([50, 80]);
    expect(project.dayView({ date: monday, namesEveryDag: true }).contention[0].behind).toHaveLength(80);
  });

  test('leads with a missed deadline, which a value that is tried can meet', () => {
    const project = projectOf(`${jam}#- dagcap.toml\n[deadlines]\nwide = "03:02"\n`);
    expect(project.dayView({ date: monday }).problem).toBe(
      '`wide` misses 03:02 UTC by 2 minutes: the work begins at 03:00 and ends at 03:04 UTC, if each task takes 1 minute.',
    );
    const { deadlines, problem } = project.dayView({ date: friday, turns: { 'max_active_tasks:wide': 2 } });
    expect([deadlines.map(({ isMet }) => isMet), problem]).toEqual([[true], undefined]);
  });

  test('shares its controls with the view of a DAG', () => {
    const ofDag = projectOf(jam).dagView({ dagId: 'wide', runs: 1 }).controls;
    const shared = dayOf().controls.map(({ key }) => key);
    expect(shared).toEqual(['core.parallelism', 'pool:default_pool']);
    expect(ofDag.map(({ key }) => key)).toEqual(expect.arrayContaining([...shared, 'max_active_tasks:wide']));
  });

  test.each([
    { 'core.parallelism': 3 },
    { 'pool:default_pool': 1 },
    { 'max_active_tasks:wide': 2 },
    { 'schedule:report': '30 10 * * 1', 'core.parallelism': '5' },
  ])('with %j it is what `--set` gives', (turns) => {
    const overrides = Object.entries(turns).map((entry) => entry.join('='));
    const { dagRuns, leftOut, before } = dayOf(turns);
    expect({ dagRuns, leftOut }).toEqual(
      (({ dagRuns, leftOut }) => ({ dagRuns, leftOut }))(projectOf(jam, { overrides }).day({ date: monday })),
    );
    expect(dagRuns).not.toEqual(dayOf().dagRuns);
    expect(before).toEqual(dayOf().figures);
  });

  test('a value that is as written, or whose control is gone, is no trial', () => {
    expect(dayOf({ 'core.parallelism': 2, 'pool:gone': 4 }).before).toBeUndefined();
  });

  test('Apply asks first, and then the files give what was tried', () => {
    const [project, request] = [
      projectOf(jam),
      { date: monday, turns: { 'core.parallelism': 5, 'schedule:report': '30 10 * * 1' } },
    ];
    const promised = project.dayView(request).figures;
    const { edits, confirmation } = project.applyWorkspaceValues(request);
    expect(confirmation).toMatch(/parallelism.*5.*30 10/);
    for (const file of new Set(edits.map(({ at }) => at.file)))
      project.edit(
        file.replace('/project/', ''),
        applyTextEdits(
          project.texts.get(file),
          edits.filter(({ at }) => at.file === file),
        ),
      );
    expect([promised.waitingDags, project.dayView({ date: monday }).figures]).toEqual(['0', promised]);
  });
});

test("the week finds its worst day, and a DAG's wait on its own limit is no jam", () => {
  const { days, worstDate } = projectOf(jam).weekView({ date: friday });
  expect(worstDate).toBe('2026-06-15');
  const jams = days.flatMap(({ date, hours }) =>
    hours.flatMap((load, hour) => (load.waiting > 0 ? [[date, hour, load]] : [])),
  );
  expect(jams).toEqual([['2026-06-15', 10, { running: 2, waiting: 4 }]]);
});

test('the graph between DAGs has assets, triggers and sensors, upstream first', () => {
  const { links } = projectOf(`from airflow.sdk import DAG, Asset, BaseOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
with DAG("audit", schedule="@daily"):
    ExternalTaskSensor(task_id="wait", external_dag_id="publish")
with DAG("publish", schedule=None):
    BaseOperator(task_id="a")
with DAG("model", schedule=[Asset("orders")]):
    TriggerDagRunOperator(task_id="next", trigger_dag_id="publish")
with DAG("load", schedule="@daily"):
    BaseOperator(task_id="a", outlets=[Asset("orders"), Asset("unread")])
with DAG("alone", schedule="@daily"):
    BaseOperator(task_id="a")
`).dayView({});
  expect(links.map(({ id, kind, downstream, awaitedBy }) => [id, kind, downstream, awaitedBy])).toEqual([
    ['load', 'dag', [1], []],
    ['orders', 'asset', [2], []],
    ['model', 'dag', [3], []],
    ['publish', 'dag', [4], [4]],
    ['audit', 'dag', [], []],
  ]);
});

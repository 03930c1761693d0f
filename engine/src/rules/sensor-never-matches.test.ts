import { describe, expect, test } from 'vitest';
import { checkerOf, fixtureProject } from './testing/check';
import { localExecutor } from './testing/deployments';
import { textAfterFix } from './testing/fixes';

const rule = 'sensor-never-matches';
const check = checkerOf(rule);

/** `down` waits for `up`. `up` and `down` are the arguments of each DAG, and `sensor` those of the sensor. */
const pair = ({ up = '"0 3 * * *"', down = '"0 5 * * *"', sensor = '', inUp = '', inDown = '', more = '' }) => {
  const imports = `import pendulum
from airflow.datasets import Dataset
from airflow.operators.python import ShortCircuitOperator
from airflow.timetables.interval import CronDataIntervalTimetable
from airflow.timetables.trigger import CronTriggerTimetable
from airflow.utils.task_group import TaskGroup
PARIS = {"start_date": pendulum.datetime(2025, 1, 1, tz="Europe/Paris")}
UTC = {"start_date": pendulum.datetime(2025, 1, 1, tz="UTC")}`;
  return `
#- dags/up.py
${imports}
with DAG("up", default_args={"start_date": START}, schedule=${up}):
    BashOperator(task_id="load_orders", bash_command="true")
    with TaskGroup("checks"):
        BashOperator(task_id="count", bash_command="true")
    ${inUp}
#- dags/down.py
${imports}
with DAG("down", default_args={"start_date": START}, schedule=${down}):
    wait = ExternalTaskSensor(task_id="wait", external_dag_id="up", ${sensor})
    ${inDown}
${more}`;
};

type Pair = Parameters<typeof pair>[0];

function findings(setup: Pair, airflowVersion: string | undefined) {
  const project = fixtureProject(pair(setup), { airflowVersion });
  expect(project.explain({ runs: 1 }).dags.map(({ id }) => id)).toEqual(expect.arrayContaining(['up', 'down']));
  const reports = project.check();
  expect(reports.filter(({ severity }) => severity === 'error')).toEqual([]);
  return reports.flatMap((each) => (each.rule === rule ? `${each.severity}: ${each.message}` : []));
}

const together = { down: '"0 3 * * *"' };
const controller = (task: string) => `#- dags/controller.py
with DAG("controller", schedule="0 5 * * *", start_date=START):
    ${task}`;
const trigger = (rest: string) => controller(`TriggerDagRunOperator(task_id="go", ${rest})`);

describe.each(['2.11.2', '3.1.8'])('on Airflow %s', (version) => {
  test.each<[string, Pair]>([
    ['the schedules are the same', together],
    ['the offset lines up', { up: '"10 * * * *"', sensor: 'execution_delta=timedelta(minutes=110)' }],
    ['a function gives the date', { sensor: 'execution_date_fn=lambda date: date.replace(hour=3)' }],
    ['the function cannot be read', { sensor: 'execution_date_fn=lambda date: latest_run(date)' }],
    ['the offset is a fallback', { sensor: 'execution_delta=timedelta(hours=int(os.getenv("LAG", "1")))' }],
    ['the offset may be in unknown arguments', { sensor: '**Variable.get("sensor", deserialize_json=True)' }],
    ['the target has no schedule', { up: 'None' }],
    ['its own DAG has no schedule', { down: 'None' }],
    ['a schedule is unknown', { up: 'Variable.get("cron")' }],
    ['a schedule is a fallback', { up: 'os.getenv("CRON", "0 3 * * *")' }],
    ['one outcome of a condition matches', { up: '"0 3 * * *" if Variable.get("early") else "0 5 * * *"' }],
    ['one outcome of its own condition matches', { down: '"0 5 * * *" if Variable.get("late") else "0 3 * * *"' }],
    ['the times depend on when a DAG was unpaused', { up: 'timedelta(hours=7), catchup=False' }],
    [
      'both follow one zone through daylight saving',
      { up: '"0 6 * * *", **PARIS', down: '"0 8 * * *", **PARIS', sensor: 'execution_delta=timedelta(hours=2)' },
    ],
    ['an hourly target covers both seasons', { up: '"@hourly", **UTC', down: '"0 8 * * *", **PARIS' }],
    [
      'only the kinds of timetable differ',
      {
        up: 'CronDataIntervalTimetable("0 5 * * *", "UTC")',
        down: 'CronTriggerTimetable("0 5 * * *", timezone="UTC")',
      },
    ],
    [
      '`interval` moves the logical date into line',
      { up: 'CronTriggerTimetable("0 7 * * *", timezone="UTC", interval=timedelta(hours=2))' },
    ],
    ['the target starts later', { ...together, up: '"0 3 * * *", start_date=datetime(2026, 6, 1)' }],
    ['its own DAG has ended', { down: '"0 5 * * *", end_date=datetime(2025, 6, 1)' }],
    ['its own DAG runs on assets and has ended', { down: '[Dataset("orders")], end_date=datetime(2025, 6, 1)' }],
    [
      'another DAG triggers the target with a date',
      { more: trigger('trigger_dag_id="up", logical_date="{{ logical_date }}"') },
    ],
    [
      'a trigger with a date has an unknown target',
      { more: trigger('trigger_dag_id=Variable.get("next"), logical_date="{{ ts }}"') },
    ],
    [
      'a short circuit guards the days that miss',
      {
        ...together,
        up: '"0 3 * * 1"',
        inDown: 'ShortCircuitOperator(task_id="mondays", python_callable=print) >> wait',
      },
    ],
    ['`soft_fail` covers the days that miss', { ...together, up: '"0 3 * * 1"', sensor: 'soft_fail=True' }],
    ['the task exists', { ...together, sensor: 'external_task_ids=["load_orders", "checks.count"]' }],
    ['the group exists', { ...together, sensor: 'external_task_group_id="checks"' }],
    [
      'the task exists under a condition',
      {
        ...together,
        sensor: 'external_task_id="extra"',
        inUp: 'if Variable.get("on"): EmptyOperator(task_id="extra")',
      },
    ],
    [
      'the task may come from an unknown list',
      {
        ...together,
        sensor: 'external_task_id="extra"',
        inUp: 'for name in Variable.get("names").split(): EmptyOperator(task_id=name)',
      },
    ],
    [
      'a fallback chose the tasks',
      {
        ...together,
        sensor: 'external_task_id="extra"',
        inUp: 'for name in os.getenv("NAMES", "a,b").split(","): EmptyOperator(task_id=name)',
      },
    ],
    [
      'a fallback names the task',
      { ...together, sensor: 'external_task_id="prod"', inUp: 'EmptyOperator(task_id=os.getenv("STAGE", "dev"))' },
    ],
    [
      'a fallback names its group',
      {
        ...together,
        sensor: 'external_task_id="prod.a"',
        inUp: 'with TaskGroup(os.getenv("STAGE", "dev")): EmptyOperator(task_id="a")',
      },
    ],
    ['the id is a template', { ...together, sensor: 'external_task_id="{{ params.task }}"' }],
  ])('stays silent when %s', (_, setup) => expect(findings(setup, version)).toEqual([]));

  test.each<[string, Pair, RegExp]>([
    [
      'an offset that no longer fits',
      { up: '"0 8 * * *"', sensor: 'execution_delta=timedelta(hours=2)' },
      /^warning: .*never succeed in a scheduled run.*hours=-3\)` for the run that is due 3 hours later, or .*hours=21\)` for the run that is due 21 hours earlier/,
    ],
    [
      'a function that gives a wrong date',
      { sensor: 'execution_date_fn=lambda date: date - timedelta(hours=1)' },
      /^warning: .*Replace `execution_date_fn` with `execution_delta=timedelta\(hours=2\)`/,
    ],
    [
      'one wrong date in a list',
      { sensor: 'execution_date_fn=lambda date: [date - timedelta(hours=2), date]' },
      /^warning: .*never succeed/,
    ],
    [
      'a target that is triggered without a date',
      { more: trigger('trigger_dag_id="up"') },
      /^warning: .*never succeed/,
    ],
    ['both offsets when the target runs later in the day', { up: '"0 7 * * *"' }, /hours=-2\).*hours=22\)/],
    [
      'a yearly run for the coming year only',
      { up: '"0 5 * * 1"', down: '"0 5 1 7 *"' },
      /in 1 of 1 scheduled run in the coming year/,
    ],
    ['`soft_fail` when every run misses', { sensor: 'soft_fail=True' }, /^warning: .*never succeed/],
    [
      'the weekdays that miss',
      { ...together, up: '"0 3 * * 1-5"' },
      /^warning: .* in 10\d of 36\d scheduled runs in the coming year, those dated on a Saturday or Sunday: the run dated 2026-01-17 03:00 UTC/,
    ],
    [
      'the hours that miss',
      { up: '"0 0,12 * * *"', down: '"0 */6 * * *"' },
      /^warning: .*those dated 06:00 or 18:00 UTC/,
    ],
    [
      'the season that misses',
      { up: '"0 5 * * *", **UTC', down: '"0 6 * * *", **PARIS' },
      /^warning: .* in 210 of .*daylight saving has moved Europe\/Paris against UTC: the run dated 2026-03-29 04:00 UTC/,
    ],
    [
      'the two days on which clocks change',
      { up: '"0 6 * * *", **PARIS', down: '"0 6 * * *", **PARIS', sensor: 'execution_delta=timedelta(days=1)' },
      /^info: .* in 2 of /,
    ],
    [
      'a miss that rests on the default zone',
      { up: '"0 3 * * *", **UTC' },
      /^info: .*assumed: `default_timezone` is UTC/,
    ],
    ['that miss in a described deployment', { up: '"0 3 * * *", **UTC', more: localExecutor() }, /^warning: /],
    [
      'a `timedelta` schedule that counts from its start',
      { up: 'timedelta(days=1), catchup=True' },
      /^info: .*assumed: no earlier run/,
    ],
    [
      'a target that runs on assets',
      { up: '[Dataset("orders")]' },
      /^warning: .*`up` runs when its assets are updated/,
    ],
    [
      'a misspelt task',
      { ...together, sensor: 'external_task_id="load_order"' },
      /^warning: .*`up` has no task `load_order`. Did you mean `load_orders`\?/,
    ],
    [
      "a task without its group's prefix",
      { ...together, sensor: 'external_task_id="count"' },
      /Did you mean `checks.count`\?/,
    ],
    [
      'a group that is named as a task',
      { ...together, sensor: 'external_task_id="checks"' },
      /write `external_task_group_id="checks"`/,
    ],
    [
      'a missing group',
      { ...together, sensor: 'external_task_group_id="publish"' },
      /has no task group `publish`. Name one/,
    ],
  ])('reports %s', (_, setup, expected) => expect(findings(setup, version)).toEqual([expect.stringMatching(expected)]));
});

test('reports a sensor in a DAG that runs on datasets, and leaves Airflow 3 to another rule', () => {
  const setup = { down: '[Dataset("orders")]' };
  expect(findings(setup, '2.10.5')).toEqual([expect.stringMatching(/^warning: .*in a run that an asset starts/)]);
  expect(findings({ down: `${setup.down}, end_date=datetime(2099, 1, 1)` }, '2.10.5')).toHaveLength(1);
  expect(findings(setup, '3.1.8')).toEqual([]);
});

test('stays silent on a DAG of another repository', () =>
  check(`
with DAG("down", schedule="@daily"):
    ExternalTaskSensor(task_id="wait", external_dag_id="elsewhere", external_task_id="load")
`));

test('stays silent when one of two DAGs of that id fits', () =>
  check(`
#- dags/a.py
with DAG("up", schedule="0 3 * * *"):
#    ^ error: invalid-dag
    EmptyOperator(task_id="old")
with DAG("down", schedule="0 5 * * *"):
    ExternalTaskSensor(task_id="wait", external_dag_id="up", external_task_id="new")
#- dags/b.py
with DAG("up", schedule="0 5 * * *"):
#    ^ error: invalid-dag
    EmptyOperator(task_id="new")
`));

test("stays silent in a SubDAG, whose runs have its parent's dates", () =>
  check(
    `
from airflow.operators.subdag import SubDagOperator
with DAG("up", schedule="0 5 * * *", start_date=START, catchup=False):
    EmptyOperator(task_id="load")
with DAG("down.part", schedule="@daily", start_date=START, catchup=False) as part:
    ExternalTaskSensor(task_id="wait", external_dag_id="up")
with DAG("down", schedule="0 5 * * *", start_date=START, catchup=False):
    SubDagOperator(task_id="part", subdag=part)
`,
    { airflowVersion: '2.11.2' },
  ));

test('with no release stated, reports what holds in each', () => {
  expect(findings({}, undefined)).toEqual([expect.stringMatching(/^warning: /)]);
});

test('points at the id, or at the sensor', () =>
  check(`
with DAG("up", schedule="0 3 * * *"):
    EmptyOperator(task_id="load")
with DAG("down", schedule="0 5 * * *"):
    ExternalTaskSensor(task_id="wait", external_dag_id="up", external_task_id="publish")
    # ^ warning: sensor-never-matches: the run dated 2026-01-15 05:00 UTC waits for a run of \`up\` dated 2026-01-15 05:00 UTC, but that DAG runs at 03:00 every day (UTC).
    #                                                                         ^ warning: sensor-never-matches: has no task \`publish\`
`));

describe('the fix', () => {
  const fixed = (setup: Pair) => textAfterFix(fixtureProject(pair(setup)), rule, 'dags/down.py');

  test('replaces the offset', () =>
    expect(fixed({ sensor: 'execution_delta=timedelta(hours=1)' })).toContain('execution_delta=timedelta(hours=2)'));

  const withFactory = (calls: string) =>
    fixtureProject(`
with DAG("early", schedule="0 3 * * *"):
    EmptyOperator(task_id="done_")
with DAG("same", schedule="0 5 * * *"):
    EmptyOperator(task_id="done")
def wait(target, **arguments):
    return ExternalTaskSensor(task_id=target, external_dag_id=target, external_task_id="done", **arguments)
with DAG("down", schedule="0 5 * * *"):
    ${calls}
`);

  test('is not offered where it would break the other sensors of a factory', () => {
    const project = withFactory('wait("early"); wait("same")');
    const reports = project.check().filter((report) => report.rule === rule);
    expect(reports).toHaveLength(2);
    const actions = reports.flatMap(({ at }) => project.listActions(at));
    expect(actions.filter(({ finding, title }) => finding?.rule === rule && !title.startsWith('Ignore'))).toEqual([]);
  });

  test('edits the offset that one caller hands to a factory', () => {
    const project = fixtureProject(`
with DAG("up", schedule="0 3 * * *"):
    EmptyOperator(task_id="done")
def wait(name, delta):
    return ExternalTaskSensor(task_id=name, external_dag_id="up", execution_delta=delta)
with DAG("down", schedule="0 5 * * *"):
    wait("wrong", timedelta(hours=1))
    wait("yesterday", timedelta(hours=26))
`);
    expect(textAfterFix(project, rule, 'dags/dag.py')).toContain('wait("wrong", timedelta(hours=2))');
  });

  test('corrects one id of a list', () =>
    expect(fixed({ ...together, sensor: 'external_task_ids=["load_orders", "count"]' })).toContain(
      '["load_orders", "checks.count"]',
    ));

  test.each([
    ['import datetime', 'execution_delta=datetime.timedelta(hours=1, minutes=30)'],
    ['import os', 'from datetime import timedelta\n'],
  ])('finds `timedelta` after `%s`', (line, expected) => {
    const project = fixtureProject(pair({}));
    project.edit(
      'dags/down.py',
      `${line}
from airflow import DAG
from airflow.sensors.external_task import ExternalTaskSensor
with DAG("down", schedule="30 4 * * *"):
    ExternalTaskSensor(task_id="wait", external_dag_id="up")
`,
    );
    expect(textAfterFix(project, rule, 'dags/down.py')).toContain(expected);
  });
});

test('never tells a sensor on its own DAG to wait for its own run', () => {
  const more = `#- dags/weekdays.py
with DAG("weekdays", schedule="0 3 * * 1-5", start_date=START):
    ExternalTaskSensor(task_id="previous", external_dag_id="weekdays", execution_delta=timedelta(days=1))`;
  expect(findings({ ...together, more }, '2.11.2')).toEqual([
    expect.stringMatching(/on a Monday: .* Have `execution_date_fn` return a date on that schedule\.$/),
  ]);
});

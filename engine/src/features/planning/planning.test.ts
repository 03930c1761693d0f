import { describe, expect, test } from 'vitest';
import { roomToShiftCron, shiftCron } from '../../schedule';
import { projectOf } from '../../testing/project';
import { applyValues, dagOf, deploymentOf, imports, setOf } from './testing/workspaces';

const nightly = (id, width = 4, options = '') => dagOf(id, '0 2 * * *', width, options);
const sensorOn = (id, extra = '') =>
  `    ExternalTaskSensor(task_id="wait", external_dag_id="${id}", mode="reschedule", ${extra})\n`;
const planOf = (fixture, request) => projectOf(fixture).planDeployment({ duration: 600, ...request });

describe('sizing', () => {
  test('says so when the goal is met', () => {
    const plan = planOf(deploymentOf(nightly('a')), { maxWait: 0 });
    expect(plan).toMatchObject({
      reachable: true,
      changes: [],
      headline: expect.stringMatching(/^No change is needed.*if each task takes 10 minutes/),
    });
  });

  test('leaves a pool alone that need not grow, and writes the plan', () => {
    const project = projectOf(
      deploymentOf(nightly('a', 4, 'pool="db"') + nightly('b', 8), { toml: '[pools]\ndb = 2' }),
    );
    const request = { maxWait: 600, duration: 600 };
    const plan = project.planDeployment(request);
    expect(plan.changes).toMatchObject([{ limit: 'parallelism', from: 4, to: 6, set: ['core.parallelism=6'] }]);
    expect([plan.before.longestWait, plan.after.longestWait]).toEqual([1200, 600]);
    applyValues(project, setOf(plan));
    expect(project.planDeployment(request)).toMatchObject({ reachable: true, changes: [] });
  });

  test('sizes for a jam that lasts all day, and lets a task wait for its own DAG', () => {
    const serial = dagOf('serial', '0 * * * *', 4, '', 'max_active_tasks=1');
    const plan = planOf(deploymentOf(dagOf('busy', '*/10 * * * *', 6) + serial), { maxWait: 0 });
    expect(plan).toMatchObject({ reachable: true, changes: [{ limit: 'parallelism', to: 7 }], isExhaustive: true });
  });

  test('creates a pool that is missing', () => {
    const files = '#- pools.json\n{"default_pool": {"slots": 128, "description": ""}}\n';
    const plan = planOf(deploymentOf(nightly('a', 2, 'pool="db"'), { files }), { maxWait: 600 });
    expect(plan.before.longestWait).toBeNull();
    expect(plan.changes).toMatchObject([{ sentence: 'Create pool `db` with 1 slot.', set: ['pool:db=1'] }]);
    const project = projectOf(deploymentOf(nightly('a', 2, 'pool="db"'), { files }));
    expect(project.applyWorkspaceValues({ turns: { 'pool:db': '1' } }).edits).toHaveLength(1);
  });

  test('names the size that a pool of unknown size needs', () => {
    expect(planOf(deploymentOf(nightly('a', 3, 'pool="db"')), { maxWait: 0 }).notes).toEqual([
      'One size is not known, and this holds only with at least 3 for pool `db`.',
    ]);
  });

  test.each([
    ['0 2 * * 0', 7],
    ['0 2 1 * *', 31],
  ])('shrinking keeps room for a run on `%s`, which is not today', (cron, days) => {
    const plan = planOf(deploymentOf(nightly('a', 2) + dagOf('b', cron, 5), { parallelism: 32 }), {
      maxWait: 0,
      mode: 'shrink',
    });
    expect([plan.days, setOf(plan)]).toEqual([days, ['core.parallelism=7']]);
  });

  test('shrinking does not let runs be skipped', () => {
    const fixture = deploymentOf(dagOf('a', '0 * * * *', 12, '', 'max_active_runs=1'), { parallelism: 32 });
    expect(setOf(planOf(fixture, { maxWait: 7200, mode: 'shrink' }))).toEqual(['core.parallelism=2']);
  });

  const onMwaa = (options) => `#- main.tf
resource "aws_mwaa_environment" "this" {
  name = "x"
  airflow_version = "2.10.3"
  ${options}
  airflow_configuration_options = {
    "core.parallelism" = "500"
    "core.max_active_tasks_per_dag" = "500"
    "core.default_pool_task_slot_count" = "500"
  }
}
#- dags/all.py
${imports}${nightly('wide', 200)}`;

  test.each([
    ['waits', (project) => project.planDeployment({ maxWait: 0 })],
    ['a target', (project) => project.plan({ dagId: 'wide', target: 200, runs: 1 })],
  ])('a plan for %s stays within what MWAA allows', (_, makePlan) => {
    const small = makePlan(projectOf(onMwaa('environment_class = "mw1.small"\n  max_workers = 10')));
    expect(
      setOf(small)
        .map((set) => set.replace(/^workers:.*=/, 'workers='))
        .sort(),
    ).toEqual(['celery.worker_autoscale=8,8', 'workers=25']);
    expect(small.changes.map(({ to }) => to)).toEqual([200, 200]);
    expect(small.notes.join(' ')).toContain('quota is 25 workers');
    const micro = makePlan(projectOf(onMwaa('environment_class = "mw1.micro"')));
    expect(micro).toMatchObject({ reachable: false, changes: [] });
    expect(micro.alternative).toBeUndefined();
    expect(micro.notes.join(' ')).toContain('choose a larger class');
  });

  test('the panel tries and writes every value of a plan', () => {
    const project = projectOf(onMwaa('environment_class = "mw1.small"\n  max_workers = 10'));
    const set = setOf(project.planDeployment({ maxWait: 0 }));
    const turns = Object.fromEntries(set.map((value) => value.split('=')));
    expect(project.dayView({ turns }).figures.peak).toBe('200');
    const [ofPanel, ofCommand] = [project.applyWorkspaceValues({ turns }), project.applyTrialValues({ set })];
    expect(ofPanel.edits).toHaveLength(2);
    expect(ofPanel.edits).toEqual(expect.arrayContaining(ofCommand.edits));
  });

  test('shrinking stops at the minimum number of workers', () => {
    const project = projectOf(onMwaa('min_workers = 4\n  max_workers = 10'));
    const plan = project.planDeployment({ maxWait: 7200, mode: 'shrink' });
    expect(setOf(plan)).toContain('workers:default=4');
    expect(plan.notes.join(' ')).toContain('the minimum number of workers is set to 4');
    expect(project.applyTrialValues({ set: ['workers=3'] }).refusal).toContain('may not be lower');
  });

  test('does not build on a written value that Composer refuses', () => {
    const fixture = `#- main.tf
resource "google_composer_environment" "this" {
  config {
    software_config {
      image_version = "composer-3-airflow-2.10.5-build.36"
      airflow_config_overrides = { celery-worker_concurrency = "64" }
    }
    workloads_config {
      worker { max_count = 3 }
    }
  }
}
#- dags/all.py
${imports}${dagOf('wide', '0 2 * * *', 100, '', 'max_active_tasks=100')}`;
    const overrides = ['core.parallelism=500', 'pool:default_pool=500'];
    const plan = projectOf(fixture, { overrides }).planDeployment({ maxWait: 0 });
    expect(plan.changes).toMatchObject([{ from: 72, to: 120, set: ['workers:default=5'] }]);
    expect(plan.notes.join(' ')).toContain('100 for worker capacity');
  });

  test('an all-clear says what it leaves out', () => {
    const unread = `import requests\n${dagOf('b', 'requests.get("x").text')}`;
    expect(planOf(deploymentOf(nightly('a', 1, 'pool="db"') + unread), { maxWait: 0 }).headline).toMatch(
      /and the limits of unknown size are large enough\. This leaves out 1 DAG that may run too\.$/,
    );
  });

  test('a value that the platform refuses is not written', () => {
    expect(projectOf(onMwaa('max_workers = 10')).applyTrialValues({ set: ['workers=40'] }).refusal).toContain(
      'quota is 25',
    );
  });
});

describe('staggering', () => {
  const stagger = { maxWait: 0, mode: 'stagger', duration: 600 };

  test.each([
    ['0 2 * * *', 75, '15 3 * * *'],
    ['@daily', 5, '5 0 * * *'],
    ['*/15 * * * *', 2, '2-47/15 * * * *'],
    ['50 * * * *', 15, '5 * * * *'],
    ['0 */6 * * MON-FRI', 60, '0 1-19/6 * * MON-FRI'],
    ['0 5 * * *', -30, '30 4 * * *'],
    ['50 23 * * 1', 20, undefined],
    ['0,45 6 * * *', 20, undefined],
  ])('`%s` moved by %i minutes is %s', (cron, minutes, moved) => expect(shiftCron(cron, minutes)).toBe(moved));

  test.each([
    ['0 2 * * *', [0], { later: 1319, earlier: 120 }],
    ['@daily', [0], { later: 1439, earlier: 0 }],
    ['30 0 * * *', [60, 120], { later: 29, earlier: 30 }],
    ['50 6,23 * * *', [0], { later: 9, earlier: 410 }],
    ['50 * * * *', [60], { later: 59, earlier: 59 }],
  ])('`%s` at offsets %j keeps its date within %j', (cron, offsets, room) =>
    expect(roomToShiftCron(cron, offsets)).toEqual(room),
  );

  test.each(['"55 23 * * *"', 'CronTriggerTimetable("55 8 * * *", timezone="Asia/Tokyo")'])(
    'no run is moved to another `ds`: %s',
    (schedule) => {
      const plan = planOf(deploymentOf(dagOf('a', schedule, 4) + dagOf('b', schedule, 4)), stagger);
      expect(plan).toMatchObject({ reachable: false, changes: [] });
      expect(plan.notes).toContainEqual(expect.stringContaining('past midnight'));
    },
  );

  test('DAGs that a sensor ties together move in step, unless fewer others can move', () => {
    const pair = (id) => nightly(id, 3) + nightly(`${id}_report`, 0) + sensorOn(id);
    // The sensor needs a slot again at 02:10.
    expect(setOf(planOf(deploymentOf(pair('a') + nightly('b')), stagger))).toEqual(['schedule:b=11 2 * * *']);
    const project = projectOf(deploymentOf(pair('a') + pair('b')));
    const plan = project.planDeployment(stagger);
    expect(setOf(plan)).toEqual(['schedule:b=10 2 * * *', 'schedule:b_report=10 2 * * *']);
    applyValues(project, setOf(plan));
    expect(project.day({ duration: 600 })).toMatchObject({ contention: [], openEnds: [] });
  });

  test('the producers of one consumer move in step', () => {
    const producer = (id) => nightly(id, 1, `outlets=[Dataset("s3://lake/${id}")]`);
    const consumer = dagOf('c', '[Dataset("s3://lake/a"), Dataset("s3://lake/b")]');
    const fixed = nightly('fixed') + sensorOn('elsewhere');
    const plan = planOf(deploymentOf(producer('a') + producer('b') + consumer + fixed, { parallelism: 5 }), stagger);
    expect(plan.changes.map(({ dag, minutes }) => [dag, minutes])).toEqual([
      ['a', 10],
      ['b', 10],
    ]);
    expect(plan.notes).toContain('`fixed` cannot move: a sensor might no longer find the run that it waits for.');
  });

  test.each([0, 600])('places more DAGs than can be simulated one by one, for waits of %i seconds', (maxWait) => {
    const ids = Array.from({ length: 80 }, (_, index) => `d${index}`);
    const toml = `[durations]\n${ids.map((id, index) => `${id} = ${600 - index}`).join('\n')}`;
    const project = projectOf(deploymentOf(ids.map((id) => nightly(id, 2)).join(''), { toml, parallelism: 16 }));
    let simulations = 0;
    const plan = project.planDeployment({ maxWait, mode: 'stagger' }, () => simulations++);
    expect(plan.reachable).toBe(true);
    // Eight DAGs fit at once.
    expect(plan.changes.length).toBeLessThanOrEqual(maxWait === 0 ? 72 : 71);
    expect(simulations).toBeLessThan(500);
    applyValues(project, setOf(plan));
    expect(project.day({}).contention.filter(({ longest }) => longest > maxWait)).toEqual([]);
  });

  test('says what no move can end', () => {
    const plan = planOf(deploymentOf(nightly('wide', 8)), stagger);
    expect(plan).toMatchObject({ reachable: false, changes: [], alternative: 'raise' });
    expect(plan.notes[0]).toBe('Even with no other DAG running, tasks of `wide` wait up to 10 minutes.');
  });

  test('never makes a met deadline miss', () => {
    const toml = '[deadlines]\na = "02:15"\nb = "04:00"';
    for (const dags of [nightly('a') + nightly('b', 4), nightly('b', 3) + nightly('a', 4, 'priority_weight=5')])
      expect(setOf(planOf(deploymentOf(dags, { toml }), stagger))).toEqual(['schedule:b=10 2 * * *']);
  });

  test('edits the expression inside a timetable, which keeps its time zone', () => {
    const project = projectOf(
      deploymentOf(nightly('a') + dagOf('b', 'CronTriggerTimetable("0 4 * * *", timezone="Europe/Paris")', 4)),
    );
    applyValues(project, setOf(project.planDeployment(stagger)));
    expect(project.texts.get('/project/dags/all.py')).toContain(
      'CronTriggerTimetable("10 4 * * *", timezone="Europe/Paris")',
    );
  });

  test('edits one DAG of a shared constant, and refuses one of a loop', () => {
    const shared = projectOf(deploymentOf(`AT = "0 2 * * *"\n${dagOf('a', 'AT', 4)}${dagOf('b', 'AT', 4)}`));
    applyValues(shared, ['schedule:b=10 2 * * *']);
    expect(shared.day({}).dagRuns.map(({ due }) => due)).toEqual([7200, 7800]);
    const loop = `for name in "ab":\n${dagOf('{name}', '0 2 * * *')
      .replace('"{name}"', 'name')
      .replace(/^(?=.)/gm, '    ')}`;
    expect(projectOf(deploymentOf(loop)).applyTrialValues({ set: ['schedule:b=10 2 * * *'] }).refusal).toContain(
      'would change too',
    );
  });
});

describe('deadlines', () => {
  const chain =
    dagOf('extract', '0 4 * * *', 1, 'outlets=[Dataset("s3://lake/raw")]') +
    dagOf('model', '[Dataset("s3://lake/raw")]', 1) +
    '    dag.tasks[0] >> TriggerDagRunOperator(task_id="go", trigger_dag_id="report")\n' +
    dagOf('report', 'None', 1);

  test('follows the chain across DAGs, and judges a run by when the chain began', () => {
    const {
      deadlines: [verdict],
      changes,
    } = planOf(deploymentOf(chain), { deadlines: ['report=04:15'] });
    expect(verdict.sentence).toBe(
      '`report` misses 04:15 UTC by 25 minutes: the work begins at 04:00 and ends at 04:40 UTC.',
    );
    expect(verdict.chain.map(({ dag, task }) => `${dag}.${task}`)).toEqual([
      'extract.t0',
      'model.t0',
      'model.go',
      'report.t0',
    ]);
    expect(changes).toMatchObject([{ set: ['schedule:extract=35 3 * * *'] }]);
  });

  test('follows a sensor, in another time zone', () => {
    const fixture = deploymentOf(nightly('a', 1) + nightly('b', 0) + sensorOn('a'));
    const [verdict] = planOf(fixture, { deadlines: ['b=04:30 Europe/Paris'] }).deadlines;
    expect([verdict.isMet, verdict.chain.map(({ dag }) => dag)]).toEqual([true, ['a', 'b']]);
    expect(verdict.deadline - verdict.end).toBe(1200);
  });

  test('prefers a priority to a limit, and raises a limit of the DAG itself', () => {
    const project = projectOf(deploymentOf(nightly('bulk', 8, 'priority_weight=3') + nightly('report', 2)));
    const request = { deadlines: ['report=02:10'], duration: 600 };
    expect(setOf(project.planDeployment(request))).toEqual(['priority_weight:report=4']);
    applyValues(project, ['priority_weight:report=4']);
    expect(project.planDeployment(request).deadlines[0].isMet).toBe(true);
    const narrow = deploymentOf(dagOf('report', '0 2 * * *', 12, '', 'max_active_tasks=2'));
    expect(setOf(planOf(narrow, { deadlines: ['report=02:20'] })).sort()).toEqual([
      'core.parallelism=6',
      'max_active_tasks:report=6',
    ]);
  });

  test('gives no verdict on a DAG that does not run', () => {
    expect(planOf(deploymentOf(nightly('a') + dagOf('b', 'None')), { deadlines: ['b=06:00'] })).toMatchObject({
      reachable: false,
      deadlines: [{ isMet: null }],
    });
  });

  test.each([
    [['report=6'], /not DAG=TIME/],
    [['report=06:00 Mars/Base'], /not DAG=TIME/],
    [['reports=06:00'], /Did you mean `report`/],
    [[], /Give a goal/],
  ])('refuses %j', (deadlines, message) => expect(() => planOf(deploymentOf(chain), { deadlines })).toThrow(message));

  describe('check', () => {
    const findingsOf = (dags, toml) =>
      projectOf(deploymentOf(dags, { toml: `[deadlines]\nreport = "02:15"\n${toml}` }))
        .check()
        .filter(({ rule }) => rule === 'missed-deadline');
    const timed = '[durations]\nreport = 600\nbulk = 600';

    test('is silent until another DAG makes the deadline miss', () => {
      expect(findingsOf(nightly('report'), timed)).toEqual([]);
      expect(findingsOf(nightly('report') + nightly('bulk', 4, 'priority_weight=2'), timed)).toMatchObject([
        {
          severity: 'warning',
          message: expect.stringMatching(/misses 02:15 UTC by 5 minutes.*10 minutes, for `parallelism`/),
        },
      ]);
    });

    test('does not warn on a duration or a schedule that is only assumed', () => {
      expect(
        findingsOf(nightly('report') + nightly('bulk', 4, 'priority_weight=2'), '[durations]\nreport = 600'),
      ).toEqual([]);
      expect(findingsOf(nightly('report', 40), '')).toMatchObject([
        { severity: 'info', message: expect.stringContaining('no duration is known for 40 tasks') },
      ]);
      expect(findingsOf(`import os\n${dagOf('report', 'os.getenv("AT", "0 2 * * *")', 8)}`, timed)).toMatchObject([
        { severity: 'info' },
      ]);
    });

    test('reports a deadline of no DAG', () => {
      expect(findingsOf(nightly('reports'), '')).toMatchObject([
        { severity: 'warning', at: { line: 2 }, message: expect.stringContaining('`reports`?') },
      ]);
    });
  });
});

describe('backfill', () => {
  const request = {
    dagId: 'load',
    from: Date.parse('2026-01-01'),
    to: Date.parse('2026-01-30'),
    maxWait: 0,
    duration: 600,
  };
  const dags = nightly('load', 2) + dagOf('live', '5-55/10 * * * *', 2);

  test('on Airflow 3 takes the slots that the others leave', () => {
    const plan = projectOf(
      deploymentOf(dags, { parallelism: 8, release: '3.1.8' }).replace(', Dataset', ''),
    ).planBackfill(request);
    expect(plan).toMatchObject({ reachable: true, runs: 29, maxActiveRuns: 3, seconds: 6000, changes: [] });
    expect(plan.command).toBe(
      'airflow backfill create --dag-id=load --from-date 2026-01-01T02:00:00+00:00 --to-date 2026-01-29T02:00:00+00:00 --max-active-runs 3',
    );
    expect(plan.notes.join(' ')).toContain('The last logical date is 2026-01-29T02:00:00+00:00.');
  });

  test('says so when the DAG does not import', () => {
    const project = projectOf(deploymentOf(`from airflow.sdk import DAG\n${dags}`));
    expect(() => project.planBackfill(request)).toThrow('Airflow 2.10.5 does not import it');
  });

  test("on Airflow 2 changes the DAG's own limit, and shares only pools", () => {
    const pooled = dags.replaceAll('"true", ', '"true", pool="db"');
    const plan = projectOf(deploymentOf(pooled, { parallelism: 32, toml: '[pools]\ndb = 8' })).planBackfill(request);
    expect(plan).toMatchObject({ maxActiveRuns: 3, changes: [{ from: 16, set: ['max_active_runs:load=3'] }] });
    expect(plan.command).toMatch(/^airflow dags backfill --start-date \S+ --end-date \S+ load$/);
  });

  test("on Airflow 2 counts the runs that wait for the DAG's own", () => {
    const planOf = (taskOptions: string) => {
      const busy = dagOf('load', '0 * * * *', 1, taskOptions, 'max_active_runs=1').replace('False', 'True');
      const project = projectOf(deploymentOf(busy, { toml: '[pools]\nshut = 0' }));
      return project.planBackfill({ ...request, to: request.from + 2 * 3_600_000, duration: 5400, days: 1 });
    };
    expect(planOf('')).toMatchObject({ runs: 3, seconds: expect.any(Number) });
    expect(planOf('pool="shut"').headline).toBe('The backfill of 3 runs of `load` never finishes.');
  });

  test('simulates every day that a backfill of many tasks lasts', () => {
    const large = dagOf('load', '0 2 * * *', 1000, '', 'max_active_tasks=1');
    const plan = projectOf(deploymentOf(large, { parallelism: 1 })).planBackfill({ ...request, duration: 85 });
    expect(plan.seconds).toBeGreaterThan(25 * 86_400);
    expect(plan.days).toBeGreaterThan(25);
  });

  test('gives no command when nothing is safe', () => {
    const pooled = dags.replaceAll('"true", ', '"true", pool="db"');
    const plan = projectOf(
      deploymentOf(pooled, { toml: '[pools]\ndb = 2' })
        .replace('0 2 * * *', '5 2 * * 0')
        .replace('5-55/10 *', '5-55/10 12-20'),
    ).planBackfill(request);
    expect(plan).toMatchObject({
      reachable: false,
      command: undefined,
      headline: expect.stringContaining('`live` waits'),
    });
  });
});

describe('pools', () => {
  const query = (id, width, options = '') =>
    nightly(id, width, `conn_id="warehouse", sql="select 1", ${options}`)
      .replace('BashOperator', 'SQLExecuteQueryOperator')
      .replace('bash_command="true", ', '');
  const dags = `from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator\n${query('a', 6, 'pool="db"')}${query('b', 3)}`;
  const fixture = deploymentOf(dags, { parallelism: 32, toml: '[pools]\ndb = 2\nspare = 5' });
  const reportOf = (overrides = []) => projectOf(fixture, { overrides }).poolUsage({ duration: 600, maxWait: 600 });

  test('says when another limit keeps the demand down', () => {
    expect(reportOf().notes).toEqual([]);
    expect(reportOf(['core.parallelism=3']).notes).toEqual([expect.stringContaining('also wait for `parallelism`')]);
  });

  test('gives the users, demand, waits and needed size of each', () => {
    expect(reportOf()).toMatchObject({
      pools: [
        {
          name: 'db',
          slots: 2,
          peak: 2,
          demand: 6,
          slotsNeeded: 3,
          users: [{ dag: 'a', tasks: 6 }],
          waits: [{ instances: 4, longest: 1200 }],
        },
        { name: 'default_pool', peak: 3, demand: 3, waits: [] },
        { name: 'spare', users: [], peakAt: null },
      ],
      connections: [{ name: 'warehouse', peak: 5, peakAt: 7200, pools: ['db', 'default_pool'] }],
    });
  });

  test.each([
    ['pool_of:b=db', 2],
    ['pool_of:b.t0=db', 4],
    ['pool_of_connection:warehouse=spare', 5],
  ])('%s puts tasks in a pool', (override, peak) => {
    const [connection] = reportOf([override]).connections;
    expect(connection.peak).toBe(peak);
    expect(connection.pools.includes('default_pool')).toBe(override.includes('.t0'));
  });

  test.each(['pool_of:c=db', 'pool_of_connection:lake=db'])('%s is refused, as it names nothing', (override) =>
    expect(() => reportOf([override])).toThrow(/names no/),
  );

  test('a tried pool can be written', () => {
    const project = projectOf(fixture);
    applyValues(project, ['pool_of:b=db', 'pool:db=4']);
    expect(project.poolUsage({}).pools[0]).toMatchObject({ name: 'db', slots: 4, demand: 9 });
  });
});

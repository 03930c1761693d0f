import { test } from 'vitest';
import { checkerOf } from './testing/check';
import { localExecutor } from './testing/deployments';

const check = checkerOf('version-bug');

test('stays silent on a release that honours the limit', () =>
  check(`
with DAG("etl", max_active_runs=1):
    BashOperator.partial(task_id="load", max_active_tis_per_dag=2).expand(bash_command=["true"] * 9)
`));

test('reports a run limit that triggered runs pass', () =>
  check(
    `
etl = DAG("etl", schedule_interval=None, max_active_runs=1)
#                                                        ^ warning: version-bug
`,
    { airflowVersion: '2.0.2' },
  ));

test('reports a limit that a mapped task ignores', () =>
  check(
    `
with DAG("etl"):
    BashOperator.partial(task_id="load", max_active_tis_per_dag=2).expand(bash_command=["true"] * 9)
    #                                                           ^ warning: version-bug
`,
    { airflowVersion: '3.0.0' },
  ));

test('reports an explicit 16 that loses to the configuration', () =>
  check(`
${localExecutor('max_active_runs_per_dag = 1')}
#- dags/etl.py
etl = DAG("etl", max_active_runs=16)
#                                ^ warning: version-bug
`));

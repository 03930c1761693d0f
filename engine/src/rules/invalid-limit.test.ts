import { test } from 'vitest';
import { checkerOf } from './testing/check';

const check = checkerOf('invalid-limit');

test('stays silent on a converted variable and on None', () =>
  check(`
with DAG("etl", max_active_tasks=int(os.getenv("WIDTH", "4"))):
    BashOperator(task_id="load", bash_command="true", max_active_tis_per_dag=None)
`));

test('stays silent on a zero that the release drops', () =>
  check(
    `
etl = DAG("etl", schedule=None, concurrency=0)
`,
    { airflowVersion: '2.10.5' },
  ));

test('stays silent on a default that every task overrides', () =>
  check(`
with DAG("etl", default_args={"max_active_tis_per_dag": 0}):
    BashOperator(task_id="load", bash_command="true", max_active_tis_per_dag=2)
`));

test('says that zero does not mean unlimited', () =>
  check(`
LIMIT = 0
#       ^ error: invalid-limit: No run under this limit ever starts
etl = DAG("etl", max_active_runs=LIMIT)
`));

test('reports a negative limit on a decorated task', () =>
  check(`
@task(max_active_tis_per_dag=-1)
#                            ^ error: invalid-limit: No task
def load(): ...
with DAG("etl"):
    load()
`));

test('reports an unconverted variable as the one import error', () =>
  check(`
etl = DAG("etl", max_active_tasks=os.environ["WIDTH"])
#                                 ^ error: invalid-limit: fails to import
`));

test('reports a string that an older release imports and then trips over', () =>
  check(
    `
with DAG("etl", schedule=None, default_args={"max_active_tis_per_dag": "2"}):
#                                                                      ^ error: invalid-limit: is a string
    BashOperator(task_id="load", bash_command="true")
`,
    { airflowVersion: '2.9.2' },
  ));

test('reports a task of no slots as the one import error', () =>
  check(`
with DAG("etl"):
    BashOperator(task_id="load", bash_command="true", pool_slots=0)
    #                                                            ^ error: invalid-limit: must be at least 1
`));

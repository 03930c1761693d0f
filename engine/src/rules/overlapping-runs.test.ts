import { test } from 'vitest';
import { checkerOf } from './testing/check';

const check = checkerOf('overlapping-runs');

test('stays silent with a run limit, or a task that waits for its past', () =>
  check(`
for name, options in [("a", {"max_active_runs": 1}), ("b", {"default_args": {"depends_on_past": True}})]:
    with DAG(name, schedule="*/5 * * * *", start_date=START, dagrun_timeout=timedelta(hours=1), **options):
        SQLExecuteQueryOperator(task_id="load", conn_id="db", sql="CALL load()")
`));

test('stays silent on a short period when nothing is known to be shared', () =>
  check(`
with DAG("etl", schedule="*/5 * * * *", start_date=START):
    BashOperator(task_id="ping", bash_command="true")
`));

test('stays silent on a long timeout when each run works on its own date', () =>
  check(`
with DAG("etl", schedule="@daily", start_date=START, dagrun_timeout=timedelta(days=2)):
    BashOperator(task_id="load", bash_command="load {{ ds }}")
`));

test('reports a run that may outlast its period', () =>
  check(`
with DAG("etl", schedule="@daily", start_date=START, dagrun_timeout=timedelta(days=2)):
#                                                                   ^ info: overlapping-runs: allows 2 days, the next run comes after 1 day
    BashOperator(task_id="load", bash_command="load")
`));

test('reports a task that may outlast the period', () =>
  check(`
@task(execution_timeout=timedelta(hours=3))
#                       ^ info: overlapping-runs: \`execution_timeout\` allows 3 hours
def load(): ...
with DAG("etl", schedule=timedelta(hours=1), start_date=START):
    load()
`));

test('hints at a short period with a shared connection', () =>
  check(`
with DAG("etl", schedule="*/20 * * * *", start_date=START):
#                        ^ hint: overlapping-runs: connection \`db\`
    SQLExecuteQueryOperator(task_id="load", conn_id="db", sql="CALL load()")
`));

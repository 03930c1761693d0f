import { test } from 'vitest';
import { checkerOf } from './testing/check';

const check = checkerOf('empty-data-interval');

test('stays silent where cron has data intervals', () =>
  check(
    `
with DAG("etl", schedule="@hourly", start_date=START, catchup=False):
    BashOperator(task_id="export", bash_command="export {{ data_interval_start }} {{ data_interval_end }}")
`,
    { airflowVersion: '2.10.5' },
  ));

test('stays silent when the setting brings intervals back', () =>
  check(`
#- .env
AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS=true
#- dags/etl.py
with DAG("etl", schedule="@hourly", start_date=START):
    BashOperator(task_id="export", bash_command="export {{ data_interval_start }} {{ data_interval_end }}")
`));

test('stays silent on one end alone, and on a range that the template makes itself', () =>
  check(`
with DAG("etl", schedule="@hourly", start_date=START):
    BashOperator(task_id="a", bash_command="export {{ data_interval_end }}")
    BashOperator(task_id="b", bash_command="export {{ data_interval_start - macros.timedelta(hours=1) }} {{ data_interval_end }}")
`));

test('reports a range in a template', () =>
  check(`
with DAG("etl", schedule="@hourly", start_date=START):
    BashOperator(task_id="export", bash_command="export {{ data_interval_start.strftime('%Y-%m-%d') }} {{ data_interval_end | ds }}")
    #                                           ^ warning: empty-data-interval: off (assumed)
`));

test('reports a range in a decorated task', () =>
  check(`
@task
def export(data_interval_start=None, data_interval_end=None):
#          ^ warning: empty-data-interval
    fetch(data_interval_start, data_interval_end)
with DAG("etl", schedule=timedelta(hours=1), start_date=START):
    export()
`));

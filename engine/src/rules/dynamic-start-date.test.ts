import { test } from 'vitest';
import { checkerOf } from './testing/check';

const check = checkerOf('dynamic-start-date');

test('stays silent on a fixed date', () =>
  check(`
etl = DAG("etl", schedule="@daily", start_date=START)
`));

test('stays silent on a moving date that does no harm', () =>
  check(
    `
from airflow.utils.dates import days_ago
a = DAG("a", schedule="@daily", start_date=days_ago(1), catchup=False)
b = DAG("b", schedule=None, start_date=datetime.now())
`,
    { airflowVersion: '2.10.5' },
  ));

test('stays silent on a date that moves only once a day', () =>
  check(`
import pendulum
etl = DAG("etl", schedule="@hourly", start_date=pendulum.today("UTC").add(hours=-3))
`));

test('warns that the first interval never ends', () =>
  check(
    `
from airflow.utils.dates import days_ago
with DAG("a", schedule="@hourly", default_args={"start_date": datetime.now()}):
#                                                             ^ warning: dynamic-start-date: No run is ever scheduled
    BashOperator(task_id="load", bash_command="true")
b = DAG("b", schedule="@weekly", start_date=days_ago(2))
#                                           ^ warning: dynamic-start-date: first interval of 7 days
`,
    { airflowVersion: '2.10.5' },
  ));

test('warns that each parse stores a new version', () =>
  check(`
etl = DAG("etl", schedule="@daily", start_date=datetime.now() - timedelta(days=2))
#                                              ^ warning: dynamic-start-date: Every parse stores a new version
`));

test.each(['10:20:07', '10:20:00'])('does so whether or not the clock has seconds: %s', (time) =>
  check(
    `
etl = DAG("etl", schedule="@daily", start_date=datetime.now() - timedelta(hours=30))
#                                              ^ warning: dynamic-start-date
`,
    { now: Date.parse(`2026-01-05T${time}Z`) },
  ),
);

test('hints that a sliding date limits catch-up', () =>
  check(
    `
from airflow.utils.dates import days_ago
etl = DAG("etl", schedule="@daily", start_date=days_ago(3), catchup=True)
#                                              ^ hint: dynamic-start-date
`,
    { airflowVersion: '2.10.5' },
  ));

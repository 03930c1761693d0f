import { test } from 'vitest';
import { checkerOf } from './testing/check';

const check = checkerOf('logical-date-skew', { airflowVersion: '2.10.5' });

test('stays silent on an even schedule, a range, and a word that only looks like a date', () =>
  check(`
for name, schedule, command in [
    ("even", "0 */6 * * *", "save {{ ts }}"),
    ("range", "0 8-18 * * *", "save {{ logical_date }} {{ data_interval_end }}"),
    ("filter", "0 8-18 * * *", "save ds {{ params.ds }} {{ params.day | ds }}"),
]:
    with DAG(name, schedule=schedule, start_date=START, catchup=False):
        BashOperator(task_id="save", bash_command=command)
`));

test('stays silent when runs are dated at their own tick', () =>
  check(
    `
with DAG("etl", schedule="0 8-18 * * *", start_date=START):
    BashOperator(task_id="save", bash_command="save {{ ts }}")
`,
    { airflowVersion: '3.1.8' },
  ));

test('points at the template that the others are built from', () =>
  check(`
KEY = "visits/{{ ts_nodash }}.csv"
#     ^ info: logical-date-skew: The 01:00 run gets 12:40
with DAG("etl", schedule="*/20 1-12 * * *", start_date=START, catchup=False):
    BashOperator(task_id="save", bash_command=f"save {KEY}") >> BashOperator(task_id="copy", bash_command="copy", cwd=KEY)
`));

test('sees the date that a decorated task takes', () =>
  check(`
@task
def save(ds=None):
#        ^ info: logical-date-skew: as \`ds\`
    print(ds)
with DAG("etl", schedule="0 8-18 * * *", start_date=START, catchup=False):
    save()
`));

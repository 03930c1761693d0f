import { test } from 'vitest';
import { checkerOf } from './testing/check';

const check = checkerOf('invalid-dag');

test('stays silent on one id in two separate DAG folders', () =>
  check(`
#- one/dags/etl.py
etl = DAG("etl")
#- two/dags/etl.py
etl = DAG("etl")
`));

test('stays silent on a DAG that another file imports', () =>
  check(`
#- dags/etl.py
etl = DAG("etl")
#- dags/other.py
from etl import etl
`));

test('reports a cycle', () =>
  check(`
with DAG("etl"):
    a = BashOperator(task_id="a", bash_command="true")
    b = BashOperator(task_id="b", bash_command="true")
    a >> b
    b >> a
    # ^ error: invalid-dag: fails to import
`));

test('reports a duplicate task id', () =>
  check(`
with DAG("etl"):
    BashOperator(task_id="a", bash_command="true")
    BashOperator(task_id="a", bash_command="true")
   #^ error: invalid-dag: fails to import
`));

test('reports an argument that resembles none', () =>
  check(`
etl = DAG("etl", colour="red")
#                ^ error: invalid-dag: fails to import
`));

test('reports a cron expression that Airflow refuses', () =>
  check(`
etl = DAG("etl", start_date=START, schedule="0 24 * * *")
#                                           ^ error: invalid-dag: fails to import
`));

test('reports one id in two files', () =>
  check(`
#- dags/a.py
etl = DAG("etl")
#     ^ error: invalid-dag: keeps only one
#- dags/b.py
etl = DAG("etl")
#     ^ error: invalid-dag: keeps only one
`));

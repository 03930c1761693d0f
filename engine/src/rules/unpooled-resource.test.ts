import { expect, test } from 'vitest';
import { checkerOf, reportsOf } from './testing/check';

const check = checkerOf('unpooled-resource');

test('stays silent on pooled tasks, on few tasks, and on a cloud account', () =>
  check(`
from airflow.providers.amazon.aws.operators.s3 import S3CreateObjectOperator
for name in ("a", "b"):
    with DAG(name):
        for n in range(8):
            SQLExecuteQueryOperator(task_id=f"pooled_{n}", conn_id="db", sql="", pool="db")
            S3CreateObjectOperator(task_id=f"put_{n}", aws_conn_id="lake", s3_key="x", data="")
        SQLExecuteQueryOperator(task_id="one", conn_id="other_db", sql="")
`));

test('stays silent on narrow DAGs that start at different times', () =>
  check(`
for hour in range(12):
    with DAG(f"job_{hour}", schedule=f"0 {hour} * * *", start_date=START):
        SQLExecuteQueryOperator(task_id="load", conn_id="db", sql="")
`));

test('adds up DAGs that fan out', () =>
  check(`
for name, width in [("a", 8), ("b", 6)]:
    with DAG(name):
        for n in range(width):
            SQLExecuteQueryOperator(task_id=f"load_{n}", conn_id="db", sql="")
            #                                                    ^ info: unpooled-resource: Up to 14 tasks of 2 DAGs
`));

test('adds up narrow DAGs that start together, through a hook', () =>
  check(`
from airflow.providers.postgres.hooks.postgres import PostgresHook
@task
def load():
    PostgresHook(postgres_conn_id="db").run("CALL load()")
    #                             ^ info: unpooled-resource: Up to 12 tasks of 12 DAGs
for n in range(12):
    with DAG(f"job_{n}", schedule="@daily", start_date=START):
        load()
`));

test.each([
  ['PostgresHook(os.environ["NAME"])', ['warehouse']],
  ['PostgresHook(os.environ["URL"])', []],
  ['ShopHook(os.environ["TOKEN"])', []],
  ['ShopHook(conn_id=os.environ["NAME"])', ['warehouse']],
])('never takes a secret for the id of a connection: %s', (hook, ids) => {
  for (const [before, inside] of [
    [`hook = ${hook}`, 'hook'],
    [`given = ${hook.match(/os\..*\]/)[0]}`, hook.replace(/os\..*\]/, 'given')],
  ]) {
    const reports = reportsOf(`#- .env
AIRFLOW__CORE__EXECUTOR=LocalExecutor
NAME=warehouse
URL=postgresql://me:hidden@db/a
TOKEN=hidden
#- dags/etl.py
import os
from airflow.sdk import DAG, task
from airflow.providers.postgres.hooks.postgres import PostgresHook
from shop import ShopHook
${before}
@task
def load():
    ${inside}.run("")
for n in range(12):
    with DAG(f"job_{n}", schedule="@daily"):
        load()
`).filter(({ rule }) => rule === 'unpooled-resource');
    expect(reports.map(({ message }) => /`(.*)`/.exec(message)[1])).toEqual(ids);
  }
});

import { test } from 'vitest';
import { checkerOf } from './testing/check';

const check = checkerOf('pool-bypass');

test('stays silent when the pool is for something else too', () =>
  check(`
with DAG("a"):
    SQLExecuteQueryOperator(task_id="build", conn_id="db", sql="", pool="heavy")
    BashOperator(task_id="render", bash_command="true", pool="heavy")
with DAG("b"):
    SQLExecuteQueryOperator(task_id="build", conn_id="db", sql="")
`));

test('stays silent on a task that chose the default pool, takes no connection or has unread arguments', () =>
  check(`
from company import options
with DAG("a"):
    for n in range(4):
        SQLExecuteQueryOperator(task_id=f"build_{n}", conn_id="db", sql="", pool="db")
with DAG("b", default_args={"conn_id": "db"}):
    SQLExecuteQueryOperator(task_id="chosen", sql="", pool="default_pool")
    BashOperator(task_id="shell", bash_command="true")
    SQLExecuteQueryOperator(task_id="unread", sql="", **options())
`));

test('stays silent when most tasks on the connection have no pool', () =>
  check(`
with DAG("a"):
    SQLExecuteQueryOperator(task_id="rebuild", conn_id="db", sql="", pool="heavy")
with DAG("b"):
    SQLExecuteQueryOperator(task_id="x", conn_id="db", sql="")
    SQLExecuteQueryOperator(task_id="y", conn_id="db", sql="")
`));

test('reports the task that was left out, in another file', () =>
  check(`
#- dags/nightly.py
with DAG("nightly", default_args={"conn_id": "db", "pool": "builds"}):
    for n in range(4):
        SQLExecuteQueryOperator(task_id=f"build_{n}", sql="")
#- dags/by_hand.py
with DAG("by_hand"):
    SQLExecuteQueryOperator(task_id="build", conn_id="db", sql="")
   #^ warning: pool-bypass: unlike 4 other tasks
`));

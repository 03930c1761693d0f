import { test } from 'vitest';
import { checkerOf } from './testing/check';
import { pools } from './testing/deployments';

const check = checkerOf('oversized-task');

test('stays silent when the pool is sized elsewhere', () =>
  check(`
with DAG("etl"):
    BashOperator(task_id="a", bash_command="true", pool="db", pool_slots=4)
    BashOperator(task_id="b", bash_command="true", pool_slots=200)
`));

test('stays silent on a task that just fits, and on an unlimited pool', () =>
  check(`
${pools({ db: 4, open: -1 })}
#- dags/etl.py
with DAG("etl"):
    BashOperator(task_id="a", bash_command="true", pool="db", pool_slots=4)
    BashOperator(task_id="b", bash_command="true", pool="open", pool_slots=4)
`));

test('points at the caller when a factory passes the value on', () =>
  check(`
${pools({ db: 3 })}
#- dags/factory.py
def load(slots):
    return BashOperator(task_id="load", bash_command="true", pool="db", pool_slots=slots)
#- dags/etl.py
from factory import load
with DAG("etl"):
    load(slots=4)
    #          ^ error: oversized-task: needs 4 slots and pool \`db\` has 3
`));

test('reports any task in a pool of no slots', () =>
  check(`
${pools({ db: 0 })}
#- dags/etl.py
with DAG("etl"):
    BashOperator(task_id="load", bash_command="true", pool="db")
    #                                                      ^ error: oversized-task: has 0
`));

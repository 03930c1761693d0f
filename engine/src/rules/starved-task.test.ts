import { test } from 'vitest';
import { checkerOf } from './testing/check';
import { pools } from './testing/deployments';

const check = checkerOf('starved-task');

test('stays silent when the lighter tasks come first, or leave room', () =>
  check(`
${pools({ db: 2, wide: 8 })}
#- dags/etl.py
with DAG("ordered", default_args={"pool": "db"}):
    small = [BashOperator(task_id=f"small_{n}", bash_command="true") for n in range(12)]
    small >> BashOperator(task_id="big", bash_command="true", pool_slots=2)
with DAG("roomy", default_args={"pool": "wide"}):
    [BashOperator(task_id=f"small_{n}", bash_command="true") for n in range(6)]
    BashOperator(task_id="big", bash_command="true", pool_slots=2)
`));

test('reports a heavy task beside a backlog of light ones', () =>
  check(`
${pools({ db: 2 })}
#- dags/etl.py
with DAG("etl", default_args={"pool": "db"}):
    [BashOperator(task_id=f"small_{n}", bash_command="true") for n in range(12)]
    BashOperator(task_id="big", bash_command="true", pool_slots=2)
    #                                                           ^ info: starved-task: needs 2 of the 2 slots
`));

test('counts the light tasks of other DAGs', () =>
  check(`
${pools({ db: 4 })}
#- dags/light.py
for n in range(6):
    with DAG(f"light_{n}"):
        BashOperator(task_id="small", bash_command="true", pool="db")
#- dags/heavy.py
@task(pool="db", pool_slots=3)
#                           ^ info: starved-task
def big(): ...
with DAG("heavy"):
    big()
`));

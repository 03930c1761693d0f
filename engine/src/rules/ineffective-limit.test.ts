import { test } from 'vitest';
import { checkerOf } from './testing/check';

const check = checkerOf('ineffective-limit');

test('stays silent above a default that nothing confirms', () =>
  check(`
with DAG("etl", max_active_tasks=64):
    for n in range(100):
        BashOperator(task_id=f"load_{n}", bash_command="true")
`));

test('stays silent when overlapping runs can reach the limit', () =>
  check(
    `
with DAG("etl", schedule=None, max_active_tasks=10):
    BashOperator(task_id="load", bash_command="true")
`,
    { airflowVersion: '2.10.5' },
  ));

test('stays silent on a shared value that one DAG reaches', () =>
  check(`
for width in (2, 9):
    with DAG(f"etl_{width}", max_active_tasks=8):
        for n in range(width):
            BashOperator(task_id=f"load_{n}", bash_command="true")
`));

test('stays silent on a mapping of unknown length', () =>
  check(`
@task
def names(): return os.listdir("/data")
with DAG("etl", max_active_tasks=20):
    BashOperator.partial(task_id="load", max_active_tis_per_dag=8).expand(bash_command=names())
`));

test('stays silent on a limit in code under the sequential executor', () =>
  check(
    `
#- .env
AIRFLOW__CORE__EXECUTOR=SequentialExecutor
#- dags/etl.py
with DAG("etl", schedule=None, max_active_tasks=4):
    BashOperator(task_id="load", bash_command="true")
`,
    { airflowVersion: '2.10.5' },
  ));

test('hints at a limit wider than the graph', () =>
  check(`
with DAG("etl", max_active_tasks=50):
#                                ^ hint: ineffective-limit: at most 1 task
    BashOperator(task_id="load", bash_command="true")
`));

test('hints at a task limit that one run at a time cannot reach', () =>
  check(`
with DAG("etl", max_active_runs=1):
    BashOperator(task_id="load", bash_command="true", max_active_tis_per_dag=4)
    #                                                                        ^ hint: ineffective-limit: with 1 active run
`));

test('hints at limits above parallelism, in code and in configuration', () =>
  check(`
#- airflow.cfg
[core]
executor = LocalExecutor
parallelism = 8
max_active_tasks_per_dag = 12
#                          ^ hint: ineffective-limit: \`parallelism\` allows 8 tasks
#- dags/etl.py
with DAG("etl", max_active_tasks=20):
#                                ^ hint: ineffective-limit: \`parallelism\` allows 8 tasks
    BashOperator.partial(task_id="load").expand(bash_command=["true"] * 30)
`));

test('counts the worker slots that parallelism leaves idle', () =>
  check(`
#- values.yaml
airflowVersion: "3.1.8"
executor: CeleryExecutor
workers:
  replicas: 4
config:
  celery:
    worker_concurrency: 20
    #                   ^ hint: ineffective-limit: 48 of 80 worker slots
#- dags/etl.py
etl = DAG("etl")
`));

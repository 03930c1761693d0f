import { test } from 'vitest';
import { checkerOf } from './testing/check';
import { celeryWorkers, localExecutor } from './testing/deployments';

const check = checkerOf('unserved-queue');

test('stays silent when nothing lists the workers', () =>
  check(`
#- airflow.cfg
[core]
executor = CeleryExecutor
#- dags/etl.py
with DAG("etl"):
    BashOperator(task_id="train", bash_command="true", queue="gpu")
`));

test('stays silent under an executor without queues', () =>
  check(`
${localExecutor()}
#- dags/etl.py
with DAG("etl"):
    BashOperator(task_id="train", bash_command="true", queue="gpu")
`));

test('stays silent on a served queue', () =>
  check(`
${celeryWorkers(1, 'celery worker -q default,gpu')}
#- dags/etl.py
with DAG("etl"):
    BashOperator(task_id="train", bash_command="true", queue="gpu")
`));

test('reports a queue that no worker serves', () =>
  check(`
${celeryWorkers(1)}
#- dags/etl.py
@task(queue="gpu")
#           ^ error: unserved-queue: only \`default\`
def train(): ...
with DAG("etl"):
    train()
`));

test('warns when the workers have left the default queue', () =>
  check(`
${celeryWorkers(1, 'celery worker -q gpu')}
#- dags/etl.py
with DAG("etl"):
#    ^ warning: unserved-queue: queue \`default\`
    BashOperator(task_id="load", bash_command="true")
`));

import { test } from 'vitest';
import { checkerOf } from './testing/check';
import { pools } from './testing/deployments';

const check = checkerOf('deferred-escapes-limit');

test('stays silent when the pool counts deferred tasks', () =>
  check(`
${pools({ jobs: 2 }, true)}
#- dags/etl.py
from airflow.providers.amazon.aws.operators.glue import GlueJobOperator
with DAG("etl", max_active_tasks=4):
    for n in range(9):
        GlueJobOperator(task_id=f"job_{n}", pool="jobs", deferrable=True)
`));

test('stays silent on sensors, and on a pool that is declared elsewhere', () =>
  check(`
${pools({ waits: 2 })}
#- dags/etl.py
from airflow.providers.amazon.aws.operators.glue import GlueJobOperator
with DAG("etl"):
    for n in range(9):
        ExternalTaskSensor(task_id=f"wait_{n}", external_dag_id="other", pool="waits", deferrable=True)
        GlueJobOperator(task_id=f"job_{n}", pool="elsewhere", deferrable=True)
`));

test('stays silent where a task limit counts deferred tasks', () =>
  check(
    `
from airflow.providers.amazon.aws.operators.glue import GlueJobOperator
with DAG("etl"):
    GlueJobOperator.partial(task_id="job", deferrable=True, max_active_tis_per_dag=2).expand(job_name=list("abcdef"))
`,
    { airflowVersion: '3.3.2' },
  ));

test('reports a pool that deferred tasks leave', () =>
  check(`
${pools({ jobs: 2 })}
#- dags/etl.py
from airflow.providers.amazon.aws.operators.glue import GlueJobOperator
with DAG("etl"):
    for n in range(9):
        GlueJobOperator(task_id=f"job_{n}", pool="jobs", deferrable=True)
        #                                        ^ info: deferred-escapes-limit: \`include_deferred\` is off
`));

test('reports a task limit that deferred tasks leave', () =>
  check(`
from airflow.providers.amazon.aws.operators.glue import GlueJobOperator
with DAG("etl"):
    GlueJobOperator.partial(task_id="job", deferrable=True, max_active_tis_per_dag=2).expand(job_name=list("abcdef"))
    #                                                                              ^ info: deferred-escapes-limit: More than 2 remote jobs
`));

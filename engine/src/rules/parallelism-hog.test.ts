import { test } from 'vitest';
import { checkerOf } from './testing/check';
import { localExecutor } from './testing/deployments';

const check = checkerOf('parallelism-hog');

test('stays silent on the only DAG', () =>
  check(`
${localExecutor('parallelism = 8')}
#- dags/etl.py
with DAG("wide"):
    BashOperator.partial(task_id="load").expand(bash_command=["true"] * 30)
`));

test('stays silent when the DAG leaves a slot', () =>
  check(`
${localExecutor('parallelism = 8')}
#- dags/etl.py
other = DAG("other")
with DAG("wide", max_active_tasks=7):
    BashOperator.partial(task_id="load").expand(bash_command=["true"] * 30)
`));

test('stays silent when nothing describes the deployment', () =>
  check(`
other = DAG("other")
with DAG("wide", max_active_tasks=40):
    BashOperator.partial(task_id="load").expand(bash_command=["true"] * 40)
`));

test('stays silent on a catch-up that has an end', () =>
  check(`
${localExecutor('parallelism = 8')}
#- dags/etl.py
other = DAG("other")
with DAG("history", schedule="@daily", start_date=START, end_date=START, catchup=True):
    BashOperator.partial(task_id="load").expand(bash_command=["true"] * 4)
`));

test('points at the limit that lets the DAG take every slot', () =>
  check(`
${localExecutor('parallelism = 8')}
#- dags/etl.py
other = DAG("other")
with DAG("wide", max_active_tasks=8):
#                                 ^ info: parallelism-hog: all 8 slots of \`parallelism\`
    BashOperator.partial(task_id="load").expand(bash_command=["true"] * 30)
`));

test('counts the runs of a DAG that catches up', () =>
  check(`
${localExecutor('parallelism = 8')}
#- dags/etl.py
other = DAG("other")
with DAG("history", schedule="@daily", start_date=START, catchup=True, max_active_runs=4):
#    ^ info: parallelism-hog: 2 runs of this DAG
    BashOperator.partial(task_id="load").expand(bash_command=["true"] * 4)
`));

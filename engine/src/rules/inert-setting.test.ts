import { test } from 'vitest';
import { checkerOf } from './testing/check';

const check = checkerOf('inert-setting');

test('stays silent on a Celery key under Celery', () =>
  check(`
#- .env
AIRFLOW__CORE__EXECUTOR=CeleryExecutor
AIRFLOW__CELERY__WORKER_CONCURRENCY=4
`));

test('reports a Celery key under another executor', () =>
  check(`
#- .env
AIRFLOW__CORE__EXECUTOR=LocalExecutor
AIRFLOW__CELERY__WORKER_CONCURRENCY=4
#^ info: inert-setting: has no effect
`));

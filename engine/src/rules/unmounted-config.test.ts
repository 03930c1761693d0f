import { test } from 'vitest';
import { checkerOf } from './testing/check';
import { celeryWorkers, localExecutor } from './testing/deployments';

const check = checkerOf('unmounted-config');

test('stays silent with no deployment beside the file', () =>
  check(`
${localExecutor()}
`));

test('reports a file that the containers never see', () =>
  check(`
${celeryWorkers(1)}
#- airflow.cfg
[core]
#^ info: unmounted-config
parallelism = 64
`));

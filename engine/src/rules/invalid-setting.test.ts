import { test } from 'vitest';
import { checkerOf } from './testing/check';
import { localExecutor } from './testing/deployments';

const check = checkerOf('invalid-setting');

test('stays silent on a zero that means unlimited', () =>
  check(
    `
${localExecutor('parallelism = 0')}
`,
    { airflowVersion: '2.10.5' },
  ));

test('reports a zero that the release refuses', () =>
  check(`
#- .env
AIRFLOW__CORE__PARALLELISM=0
#                          ^ error: invalid-setting: Airflow refuses
`));

test('reports a comment after a number', () =>
  check(`
#- airflow.cfg
[core]
parallelism = 12 # one per core
#             ^ error: invalid-setting: Airflow refuses
`));

test('reports a file that Airflow cannot parse', () =>
  check(`
#- airflow.cfg
[core]
parallelism = 12
parallelism = 16
#^ error: invalid-setting
`));

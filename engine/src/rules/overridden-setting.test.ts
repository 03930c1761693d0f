import { test } from 'vitest';
import { checkerOf } from './testing/check';
import { localExecutor } from './testing/deployments';

const check = checkerOf('overridden-setting');

test('stays silent on a value in force', () =>
  check(`
${localExecutor('parallelism = 20')}
`));

test('reports a value in the file that the environment beats', () =>
  check(`
#- airflow.cfg
[core]
parallelism = 20
#^ info: overridden-setting: is overridden
#- .env
AIRFLOW__CORE__PARALLELISM=24
`));

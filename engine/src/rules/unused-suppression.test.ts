import { test } from 'vitest';
import { checkerOf } from './testing/check';

const check = checkerOf('unused-suppression');

test('stays silent on a comment that hides a finding', () =>
  check(`
etl = DAG("etl", default_args={"max_active_runs": 1})  # dagcap: ignore[misplaced-argument] -- read by our deploy script
`));

test('reports a comment that hides nothing', () =>
  check(`
etl = DAG("etl")  # dagcap: ignore[misplaced-argument]
#                                  ^ hint: unused-suppression
`));

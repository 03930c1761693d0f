import { expect, test } from 'vitest';
import { checkerOf, reportsOf } from './testing/check';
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

const onDatabase = (line) => `
#- compose.yaml
services:
  scheduler:
    image: apache/airflow:2.11.2
    command: scheduler
    environment:
      AIRFLOW__CORE__EXECUTOR: LocalExecutor
      ${line}
`;

const sqlite = 'AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: sqlite:////hidden/airflow.db';

test.each([
  ['2.11.2', onDatabase(sqlite), ['error']],
  ['2.2.5', onDatabase(sqlite.replace('DATABASE', 'CORE')), ['error']],
  ['3.1.8', onDatabase(sqlite), []],
  ['2.11.2', onDatabase(sqlite).replace('Local', 'Sequential'), []],
  ['2.11.2', onDatabase('AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql://a:hidden@db/sqlite'), []],
  ['2.11.2', onDatabase('AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: ${DATABASE}'), []],
  ['2.11.2', onDatabase('AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_CMD: cat /run/secrets/db'), []],
  ['2.11.2', onDatabase('AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: ${DATABASE:-sqlite:///hidden.db}'), ['info']],
  ['2.11.2', onDatabase(''), ['info']],
  [
    '2.11.2',
    '#- airflow.cfg\n[core]\nexecutor = LocalExecutor\n[database]\nsql_alchemy_conn = sqlite:///hidden.db',
    ['info'],
  ],
  ['2.11.2', '#- .env\nAIRFLOW__CORE__EXECUTOR=LocalExecutor', []],
  [
    '2.11.2',
    `#- Dockerfile\nFROM apache/airflow:2.11.2\nENV AIRFLOW__CORE__EXECUTOR=LocalExecutor ${sqlite.replace(': ', '=')}`,
    ['info'],
  ],
  [
    '2.11.2',
    `#- a.yaml
kind: ConfigMap
metadata: { name: a }
data: { AIRFLOW__CORE__EXECUTOR: LocalExecutor, ${sqlite} }
---
kind: Deployment
spec:
  template:
    spec:
      containers:
        - { image: apache/airflow, args: [scheduler], envFrom: [configMapRef: { name: a }, secretRef: { name: db }] }`,
    ['info'],
  ],
])('claims that a parallel executor meets SQLite only when it is sure: %#', (airflowVersion, fixture, severities) => {
  const reports = reportsOf(fixture, { airflowVersion }).filter(({ rule }) => rule === 'invalid-setting');
  expect(reports.map(({ severity }) => severity)).toEqual(severities);
  expect(JSON.stringify(reports)).not.toContain('hidden');
});

test('names the cause when the lines of a script end in CR alone', () => {
  const [report] = reportsOf('#- init.sh\n#!/bin/sh\rairflow pools set db 3 ""\r');
  expect(report.message).toContain('CR alone');
});

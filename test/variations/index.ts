/**
 * Each mistake in the other forms that it takes: through a factory, a constant, `@task` or another config format.
 *
 * A variation starts with `=== NAME VERSION EXPECTATION...`, where the version is `-` if its files state one. An
 * expectation is `RULE`, `RULE:SEVERITY`, `peak=N` or `quiet`, and `!` negates it. No other rule may warn.
 */
import { readFileSync } from 'node:fs';
import { parseFixture } from '../../engine/src/testing/memory-files';

export const now = Date.parse('2026-01-15T12:34:56Z');

const prelude = `from datetime import date, datetime, timedelta
import os, json, pendulum
from airflow import DAG
from airflow.decorators import dag, task, task_group
from airflow.models import Variable
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import PythonOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as SQL
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.sensors.external_task import ExternalTaskSensor
START = datetime(2024, 1, 1)
`;

/** For a variation that is only configuration. */
const wideDag = `#- dags/wide.py
with DAG("wide", catchup=False, start_date=START) as wide:
    [BashOperator(task_id=f"t{i}", bash_command="true") for i in range(60)]
`;

function poolsFile(sizes: string) {
  const pools = sizes.split(' ').map((pool) => pool.split('='));
  const entries = pools.map(([name, slots]) => [name, { slots: Number(slots), description: '' }]);
  return `#- pools.json\n${JSON.stringify(Object.fromEntries(entries))}`;
}

function filesOf(body: string, version: string) {
  const text = body
    .replace(/^@LOCAL$/m, '#- .env\nAIRFLOW__CORE__EXECUTOR=LocalExecutor')
    .replace(/^@K8S$/m, '#- values.yaml\nexecutor: KubernetesExecutor\nscheduler:\n  replicas: 1')
    .replace(/^@POOLS (.*)$/m, (_, sizes) => poolsFile(sizes));
  const files = [
    text.startsWith('#- ') ? text : `#- dags/d.py\n${text}`,
    text.startsWith('#- ') && !text.includes('#- dags/') ? wideDag : '',
    version === '-' ? '' : `#- requirements.txt\napache-airflow==${version}\n`,
  ];
  return parseFixture(files.join('').replace(/^#- .*\.py\n/gm, (header) => header + prelude));
}

export const variations = ['code.txt', 'configuration.txt', 'shapes.txt']
  .flatMap((file) =>
    readFileSync(new URL(file, import.meta.url), 'utf8')
      .split(/^=== /m)
      .slice(1),
  )
  .map((block) => {
    const [head, ...lines] = block.split('\n');
    const [name, version, ...expectations] = head.split(' ');
    return { name, expectations, texts: filesOf(lines.join('\n'), version) };
  });

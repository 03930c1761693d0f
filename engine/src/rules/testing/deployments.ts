/** Fixture files for the deployments that many rules' tests need. */

export const localExecutor = (core = '') => `#- airflow.cfg
[core]
executor = LocalExecutor
${core}
[database]
sql_alchemy_conn = postgresql+psycopg2://airflow@postgres/airflow`;

export const celeryWorkers = (replicas: number, command = 'celery worker') => `#- compose.yaml
x-airflow: &airflow
  image: apache/airflow:3.1.8
  environment:
    AIRFLOW__CORE__EXECUTOR: CeleryExecutor
  volumes:
    - ./dags:/opt/airflow/dags
    - ./shared:/tmp/shared
services:
  scheduler:
    <<: *airflow
    command: scheduler
  worker:
    <<: *airflow
    command: ${command}
    deploy:
      replicas: ${replicas}`;

export function pools(sizes: Record<string, number>, includeDeferred = false) {
  const entries = Object.entries(sizes).map(([name, slots]) => [
    name,
    { slots, description: '', include_deferred: includeDeferred },
  ]);
  return `#- pools.json\n${JSON.stringify(Object.fromEntries(entries))}`;
}

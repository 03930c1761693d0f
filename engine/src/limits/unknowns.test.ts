import { expect, test } from 'vitest';
import { projectOf } from '../testing/project';

const source = (header, body) => `from airflow.sdk import DAG, BaseOperator as Op, Variable, task
flag = Variable.get("flag") == "1"
with DAG("d", ${header}):
${body.replace(/^/gm, '    ')}
`;
const peakOf = (header, body) => projectOf(source(header, body)).explain({ runs: 1 }).dags[0].peak;

test.each([
  ['True', { min: 1, max: 1 }],
  ['False', { min: 5, max: 5 }],
  ['flag', { min: 1, max: 5 }],
])('a short circuit with ignore_downstream_trigger_rules=%s', (value, peak) => {
  const body = `@task.short_circuit(ignore_downstream_trigger_rules=${value})
def gate(): ...
gate() >> Op(task_id="a") >> [Op(task_id=f"t{n}", trigger_rule="all_skipped") for n in range(5)]`;
  expect(peakOf('', body)).toEqual(peak);
});

test('an unknown argument that has no effect leaves the written limits alone', () => {
  const body = 'for n in range(9): Op(task_id=f"t{n}", depends_on_past=flag, wait_for_downstream=True)';
  expect(peakOf('max_active_tasks=2', body)).toEqual({ min: 2, max: 2 });
});

test.each([
  ['2.11.2', false],
  ['3.0.0', true],
])('whether %s refuses a trigger rule that Airflow 3 dropped', (airflowVersion, isRefused) => {
  const text = source('', 'Op(task_id="a", trigger_rule="none_failed_or_skipped")').replace(
    /^.*\n.*\n/,
    'from airflow.models import DAG, BaseOperator as Op\n',
  );
  const messages = projectOf(text, { airflowVersion })
    .check()
    .map(({ message }) => message);
  expect(messages.some((message) => message.includes('trigger_rule'))).toBe(isRefused);
});

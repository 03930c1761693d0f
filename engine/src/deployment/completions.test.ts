import { expect, test } from 'vitest';
import { describeSetting, settingCompletions } from '.';

/** The first offer at `|`, with the text that it replaces. */
function firstOffer(name, marked) {
  const text = marked.replace('|', '');
  const [offer] = settingCompletions({ file: `/project/${name}`, text, offset: marked.indexOf('|'), version: '3.1.8' });
  return offer && [offer.label, text.slice(offer.at.start, offer.at.end)];
}

test.each([
  ['airflow.cfg', '[celery]\r\nwor|k', ['worker_concurrency', 'work']],
  ['airflow.cfg', '[core]\nparallelism = |', undefined],
  ['.env', 'export AIRFLOW__C|', ['AIRFLOW__CORE__PARALLELISM', 'AIRFLOW__C']],
  ['.env', 'AIRFLOW_UID|', undefined],
  ['compose.yaml', 'environment:\n  - AIRFLOW__|', ['AIRFLOW__CORE__PARALLELISM', 'AIRFLOW__']],
  ['compose.yaml', 'services:\n  web:\n    |', undefined],
  ['values.yaml', 'config:\n  # limits\n  core:\n    a: 1\n    p|', ['parallelism', 'p']],
  ['main.tf', 'airflow_config_overrides = {\n  core-|\n}', ['core-parallelism', 'core-']],
  ['main.tf', 'airflow_configuration_options = {\n  |\n}', ['"core.parallelism"', '']],
  ['dagcap.toml', '[environments.prod.settings]\n"core.|"', ['core.parallelism', 'core.']],
])('completes %s at %j', (name, text, offer) => {
  expect(firstOffer(name, text)).toEqual(offer);
});

test('describes a setting as each release has it', () => {
  const name = 'core.max_active_tasks_per_dag';
  expect(describeSetting(name, '2.1.4')).toMatchObject({
    name: 'core.dag_concurrency',
    type: 'integer',
    default: '16',
  });
  expect(describeSetting(name, '2.10.5').meaning).toContain('all runs');
  expect(describeSetting(name, '3.0.0').meaning).toContain('each run');
  expect(describeSetting('scheduler.parsing_processes', '2.10.5').meaning).toContain('no limit on tasks');
  expect(describeSetting('core.max_map_length', '2.2.5')).toBeUndefined();
});

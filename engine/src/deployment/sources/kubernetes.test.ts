import { expect, test } from 'vitest';
import { editSetting } from '..';
import { open } from '../testing/fixture';

const workload = (name, container, replicas = 1, pod = '') => `---
apiVersion: apps/v1
kind: Deployment
metadata: { name: ${name} }
spec:
  replicas: ${replicas}
  template:
    spec:
      ${pod}
      containers:
        - { name: main, image: "apache/airflow:2.10.5", ${container} }
        - { name: worker-logs, image: "apache/airflow:2.10.5", args: [bash, /clean-logs] }
`;

const fromMap = 'envFrom: [{ configMapRef: { name: settings } }, { secretRef: { name: unseen } }]';

const settings = (parallelism) => `kind: ConfigMap
metadata:
  name: settings
data:
  AIRFLOW__CORE__EXECUTOR: CeleryExecutor
  AIRFLOW__CORE__PARALLELISM: "${parallelism}"
`;

const stack = (folder, parallelism = 8) => `#- ${folder}/config.yaml
${settings(parallelism)}#- ${folder}/scheduler/deployment.yaml
${workload('scheduler', `args: [scheduler], ${fromMap}`, 2)}#- ${folder}/worker.yaml
${workload('worker', `args: [celery, worker, -c, "4"], ${fromMap}`, 3)}`;

test('reads settings, schedulers and workers from manifests in several folders', () => {
  const read = open(stack('k8s'));
  expect(read).toMatchObject({ version: '2.10.5', parallelism: '8 k8s/config.yaml:6', remarks: [] });
  expect(read.show(read.schedulers)).toBe('2 k8s/scheduler/deployment.yaml:6');
  expect(read.workerSets).toEqual(['worker: 3 k8s/worker.yaml:6 x 4 k8s/worker.yaml:11 for default assumed']);
});

test('gives the same with CRLF', () => {
  const texts = new Map([...open(stack('k8s')).texts].map(([path, text]) => [path, text.replaceAll('\n', '\r\n')]));
  expect(open(texts).parallelism).toBe('8 k8s/config.yaml:6');
});

test('keeps stages apart', () => {
  const fixture = stack('k8s/dev', 2) + stack('k8s/prod', 64);
  expect(open(fixture).parallelism).toBe('64 k8s/prod/config.yaml:6');
  expect(open(fixture, { name: 'k8s/dev/scheduler/deployment.yaml' }).parallelism).toBe('2 k8s/dev/config.yaml:6');
});

test.each([
  ['value: "5"', '5 a.yaml:17'],
  ['valueFrom: { configMapKeyRef: { name: settings, key: AIRFLOW__CORE__PARALLELISM } }', '8 a.yaml:6'],
  ['valueFrom: { secretKeyRef: { name: unseen, key: n } }', 'unknown'],
  ['value: "$(LIMIT)"', 'unknown'],
  ['value: "${LIMIT}"', 'unknown'],
])('a variable of the container beats the ConfigMap: %s', (value, expected) => {
  const container = `args: [scheduler], ${fromMap}, env: [{ name: AIRFLOW__CORE__PARALLELISM, ${value} }]`;
  const read = open(`#- a.yaml\n${settings(8)}${workload('scheduler', container)}`);
  expect(read.parallelism).toBe(expected);
  expect(read.remarks).toEqual(['AIRFLOW__CORE__PARALLELISM overridden']);
});

test('counts autoscaled workers at their maximum', () => {
  const scaler = 'kind: HorizontalPodAutoscaler\nspec: { scaleTargetRef: { name: worker }, maxReplicas: 9 }\n';
  expect(open(`${stack('k8s')}#- k8s/hpa.yaml\n${scaler}`).workerSets[0]).toContain('9 k8s/hpa.yaml:2');
});

const mounting = workload(
  'scheduler',
  'args: [scheduler], volumeMounts: [{ name: v, mountPath: /opt/airflow/airflow.cfg, subPath: airflow.cfg }]',
  1,
  'volumes: [{ name: v, configMap: { name: file } }]',
);

test.each([
  [
    '#- b.yaml\nkind: ConfigMap\nmetadata: { name: file }\ndata:\n  airflow.cfg: |\n    [core]\n    parallelism = 7\n',
    '7 b.yaml:6',
  ],
  ['#- airflow.cfg\n[core]\nparallelism = 7\n', '7 assumed'],
  ['', 'unknown'],
])('reads a mounted airflow.cfg: %#', (more, expected) => {
  expect(open(`#- a.yaml\n${mounting}${more}`).parallelism).toBe(expected);
});

test('reads a ConfigMap whose pods are described elsewhere, and adds a setting to it', () => {
  const read = open(`#- k8s/config.yaml\n${settings(8)}`);
  expect(read.parallelism).toBe('8 k8s/config.yaml:6');
  const edits = editSetting(read.environment, read.files, 'core.max_active_tasks_per_dag', 3);
  expect(open(read.edited(edits)).maxActiveTasks).toBe('3 k8s/config.yaml:5');
});

test('passes over the workloads of other programs', () => {
  const other = workload('airflow-exporter', 'args: [worker]').replaceAll('apache/airflow', 'acme/shop');
  expect(open(`#- a.yaml\n${other}`).names).toEqual(['defaults']);
});

test('names a syntax error', () => {
  expect(open(`#- a.yaml\n${settings(8)}  : [\n`)).toMatchObject({
    parallelism: 'unknown',
    remarks: [expect.stringContaining('invalid')],
  });
});

const overlay = (text) => `${stack('k8s/base')}#- k8s/base/kustomization.yaml
resources: [config.yaml, scheduler/deployment.yaml, worker.yaml]
#- k8s/prod/kustomization.yaml
resources: [../base]
${text}`;

test.each([
  [
    'configMapGenerator: [{ name: settings, behavior: merge, literals: [AIRFLOW__CORE__PARALLELISM=64] }]',
    '64 k8s/prod/kustomization.yaml:2',
  ],
  [
    'configMapGenerator: [{ name: settings, behavior: merge, envs: [a.env] }]\n#- k8s/prod/a.env\nAIRFLOW__CORE__PARALLELISM=64',
    '64 k8s/prod/a.env:1',
  ],
  [`patches: [{ path: more.yaml }]\n#- k8s/prod/more.yaml\n${settings(64)}`, '64 k8s/prod/more.yaml:6'],
  [
    'patches:\n  - target: { kind: ConfigMap }\n    patch: |-\n      - { op: replace, path: /data/AIRFLOW__CORE__PARALLELISM, value: "64" }',
    '64 k8s/prod/kustomization.yaml:5',
  ],
  [
    'patches:\n  - target: { name: scheduler }\n    patch: |-\n      - { op: remove, path: /spec/template/spec/containers/0/envFrom/0 }',
    'unknown',
  ],
  ['bases: [../prod]', '8 k8s/base/config.yaml:6'],
  [
    `components: [../big]\n#- k8s/big/kustomization.yaml\npatches: [{ path: a.yaml }]\n#- k8s/big/a.yaml\n${settings(64)}`,
    '64 k8s/big/a.yaml:6',
  ],
])('lays a Kustomize overlay over its base: %#', (text, expected) => {
  expect(open(overlay(text)).parallelism).toBe(expected);
});

test("takes an overlay's replicas and image", () => {
  const read = open(
    overlay('replicas: [{ name: worker, count: 7 }]\nimages: [{ name: apache/airflow, newTag: 3.1.8 }]'),
  );
  expect(read).toMatchObject({ names: ['k8s/prod/kustomization.yaml'], version: '3.1.8' });
  expect(read.workerSets[0]).toContain('7 k8s/prod/kustomization.yaml:2');
});

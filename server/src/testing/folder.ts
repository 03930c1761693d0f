import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';

/** A real folder with these files, removed when the test ends. Its name has a space and a non-ASCII letter. */
export function folderWith(files: Record<string, string | Uint8Array>) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'dagcap é ')));
  onTestFinished(() => fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  const at = (file: string) => path.join(root, file);
  const write = (file: string, content: string | Uint8Array) => {
    fs.mkdirSync(path.dirname(at(file)), { recursive: true });
    fs.writeFileSync(at(file), content);
  };
  for (const [file, content] of Object.entries(files)) write(file, content);
  return { root, at, write, read: (file: string) => fs.readFileSync(at(file), 'utf8') };
}

export type Folder = ReturnType<typeof folderWith>;

export function wideDag(id: string, { tasks = 100, dagArguments = '', taskArguments = '' } = {}) {
  return `from airflow import DAG
from airflow.models import BaseOperator

with DAG("${id}", schedule=None${dagArguments}):
    for i in range(${tasks}):
        BaseOperator(task_id=f"t{i}"${taskArguments})
`;
}

/** A DAG with a `misplaced-argument` warning on line 4. */
export function faultyDag(id: string) {
  return wideDag(id, { tasks: 2, dagArguments: ', default_args={"max_active_runs": 1}' });
}

export function config(maxActiveTasks: number) {
  return `[core]\nexecutor = LocalExecutor\nmax_active_tasks_per_dag = ${maxActiveTasks}\n`;
}

/** Four of its hundred tasks run at once. */
export const project = {
  'airflow.cfg': config(4),
  'requirements.txt': 'apache-airflow==2.10.5\n',
  'dags/wide.py': wideDag('wide'),
};

export function below(folder: string, files: Record<string, string>) {
  return Object.fromEntries(Object.entries(files).map(([file, text]) => [`${folder}/${file}`, text]));
}

// Typical durations and map lengths, from the latest successful runs.
import { groupBy, type Pulled } from '../../../engine/src/analysis';
import type { Api } from './api';
import { field } from './http';

export interface History extends Pick<Pulled, 'durations' | 'mapLengths'> {
  /** How many DAGs have a successful run. */
  readonly dags: number;
}

export interface HistoryRequest {
  readonly runs: number;
  /** Without folders. A server may run other repositories too, whose DAGs do not belong in this one's file. */
  readonly fileNames: ReadonlySet<string>;
  readonly onProgress: (done: number, total: number) => void;
}

interface Instance {
  readonly task: string;
  readonly run: string;
  readonly mapIndex: number;
  /** Of one that succeeded. */
  readonly seconds?: number;
}

/** As many as the web server of Airflow 2 has workers by default. */
const requestsAtOnce = 4;

export async function readHistory(api: Api, { runs, fileNames, onProgress }: HistoryRequest): Promise<History> {
  const dags = runs === 0 ? [] : await api.list('dags?order_by=dag_id', 'dags', 'DAGs');
  const own = dags.filter((dag) => fileNames.has(String(field(dag, 'fileloc')).replace(/^.*\//s, '')));
  const durations = new Map<string, number>();
  const mapLengths = new Map<string, number>();
  let [done, withRuns] = [0, 0];
  const waiting = own.map((dag) => String(field(dag, 'dag_id'))).values();
  const work = async (): Promise<void> => {
    for (const dagId of waiting) {
      const instances = await instancesOf(api, dagId, runs);
      for (const [task, ofTask] of groupBy(instances, (each) => each.task)) {
        const seconds = median(ofTask.flatMap((each) => each.seconds ?? []));
        const length = median(lengthsIn(ofTask));
        if (seconds !== undefined) durations.set(`${dagId}.${task}`, Number(seconds.toFixed(seconds < 10 ? 1 : 0)));
        if (length !== undefined) mapLengths.set(`${dagId}.${task}`, length);
      }
      if (instances.length > 0) withRuns++;
      onProgress(++done, own.length);
    }
  };
  await Promise.all(Array.from({ length: requestsAtOnce }, work));
  return { durations, mapLengths, dags: withRuns };
}

async function instancesOf(api: Api, dagId: string, most: number): Promise<Instance[]> {
  const base = `dags/${encodeURIComponent(dagId)}/dagRuns`;
  const runs = await api.list(`${base}?state=success&order_by=-id`, 'dag_runs', 'DAG runs', most);
  const instances: Instance[][] = [];
  for (const run of runs.map((each) => String(field(each, 'dag_run_id')))) {
    // A path cannot name a run whose id has a slash.
    if (run.includes('/')) continue;
    // Airflow 2 has no order to ask for, and refuses the parameter.
    const order = api.generation === 1 ? '' : '?order_by=id';
    const path = `${base}/${encodeURIComponent(run)}/taskInstances${order}`;
    instances.push((await api.list(path, 'task_instances', 'task instances')).map((entry) => toInstance(entry, run)));
  }
  return instances.flat();
}

function toInstance(entry: unknown, run: string): Instance {
  const [mapIndex, duration] = [field(entry, 'map_index'), field(entry, 'duration')];
  const isTimed = field(entry, 'state') === 'success' && typeof duration === 'number' && duration >= 0;
  return {
    task: String(field(entry, 'task_id')),
    run,
    mapIndex: typeof mapIndex === 'number' ? mapIndex : -1,
    seconds: isTimed ? duration : undefined,
  };
}

/** One for each run in which the task was expanded. */
function lengthsIn(instances: readonly Instance[]): number[] {
  const mapped = instances.filter(({ mapIndex }) => mapIndex >= 0);
  return [...groupBy(mapped, ({ run }) => run).values()].map((ofRun) =>
    ofRun.reduce((length, { mapIndex }) => Math.max(length, mapIndex + 1), 0),
  );
}

/** Of two middle values the higher, so that it is one that occurred. */
function median(values: readonly number[]): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

// Overlap models depend on neither limit sizes nor task ids, so equal graphs share them: the DAGs of a factory, one
// DAG under several releases or trial values, and a DAG before and after an edit that leaves its graph alone.
import type { IsCancelled } from '../../base/budget';
import { getOrInsert, weakMemo } from '../../base/collections';
import { LruCache } from '../../base/lru-cache';
import { graphShapeKey, type NodeId, type WorkloadTask } from '../../limits';
import { buildOverlapModel, type TaskOverlapModel } from './overlap-model';
import { unrollRuns } from './unroll';

/** About ten megabytes of models. */
const maxRememberedTasks = 10_000;

const recentModels = new LruCache<TaskOverlapModel>(maxRememberedTasks);

/** A graph's own models stay with it, however large, which also saves comparing it again. */
const graphOf = weakMemo((nodes: readonly WorkloadTask[]) => ({
  key: graphShapeKey(nodes),
  models: new Map<string, TaskOverlapModel>(),
}));

/** The model of `runs` runs, in which the `stuck` tasks never start. Its task ids may be those of another DAG. */
export function overlapModelOf(
  nodes: readonly WorkloadTask[],
  runs: number,
  stuck: ReadonlySet<NodeId>,
  isCancelled: IsCancelled | undefined,
): TaskOverlapModel {
  const graph = graphOf(nodes);
  const question = `${runs} ${[...stuck].join()}`;
  return getOrInsert(graph.models, question, () => {
    const key = question + graph.key;
    const model = recentModels.peek(key) ?? buildOverlapModel(unrollRuns(nodes, runs), stuck, isCancelled);
    return recentModels.use(key, model, model.nodes.length + 1);
  });
}

/**
 * Turns a DAG and its environment into a `CapacityProblem`: task dependencies, and caps that running tasks use up.
 * Every limit of Airflow is encoded here, once. This folder does no solving and knows no task durations.
 */
export type { BlockedTaskBacklog, QueryWindowCheck } from './query-window';
export { buildCapacityProblem, enforcedMaxActiveRuns } from './build';
export {
  buildMultiDagWorkload,
  type EncodedDagCache,
  releasesSlotWhileWaiting,
  type MultiDagWorkload,
  withBackfillExecutor,
  type DagRunRules,
  type DagWorkload,
} from './multi-dag-workload';
export { findKnownBugs } from './known-bugs';
export * from './sizes';
export { sortTasksTopologically } from './topological-order';
export * from './problem';
export { addCharges, CapUsage, findCapWithoutRoom, type CapCharge, type TaskInstanceRef } from './usage';
export { FirstTaskLimits, listFirstTaskBatches, mergeFirstTaskBatches, type FirstTaskBatch } from './first-tasks';
export { findExecutorNamed, findUnlistedExecutorFault } from './task-executors';
export {
  buildRecordedWorkload,
  recordedFact,
  unchargedNode,
  type RecordedMember,
  type RecordedWorkload,
} from './recorded-workload';

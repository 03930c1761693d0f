/**
 * Simulates a `MultiDagWorkload` over time, admitting tasks in the scheduler's order, and records what each waited for.
 * It adds only time and order to `limits/`, and knows no setting by name. The scheduler takes no time, and a task fails
 * only when its link to another DAG does.
 */
export {
  ConcurrencyCounter,
  highestConcurrencyStep,
  concurrencyOverTime,
  peakRunningTasks,
  runningTasksOverTime,
  type ConcurrencyStep,
} from './concurrency';
export type * from './history';
export type * from './inputs';
export { simulateScheduler, stepsPerTaskInstance, type SimulationCheckpoint } from './simulator';
export { holdStart } from './slot-holds';
export { listRecordedSteps, type RecordedStep } from './recorded-steps';
export { createHistoryReplayer, type HistoryReplayer } from './replay';
export * from './wait-attribution';

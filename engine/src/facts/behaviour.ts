import { isAmong, type Releases, type Version } from '../base/version';

/**
 * What differs between Airflow releases, as the releases in which each statement holds.
 * Names and defaults of settings are generated from the releases and live beside this table.
 */
const behaviours = {
  // The scheduler, `_executable_task_instances_to_queued`.
  maxActiveTasksIsPerRun: { since: '3.0.0' },
  fullRunHidesLaterRuns: { since: '3.0.0', until: '3.2.0' },
  perTaskLimitsCountDeferred: { since: '3.3.0' },
  poolsCanIncludeDeferred: { since: '2.7.0' },
  // Executors, `BaseExecutor.__init__` and `LocalExecutor._process_workloads`.
  zeroParallelismIsUnlimited: { until: '3.0.0' },
  localExecutorQueuesPastParallelism: { since: '3.0.0' },
  hasSequentialExecutor: { until: '3.0.0' },
  allowsSeveralExecutors: { since: '2.10.0' },
  // `DagRun.schedule_tis`.
  outletsMakeEmptyOperatorRun: { since: '2.4.0' },
  inletsMakeEmptyOperatorRun: { since: '3.0.0' },
  // `DAG.__init__`, `BaseOperator.__init__` and `partial`.
  defaultScheduleIsDaily: { until: '3.0.0' },
  argumentTypesAreChecked: { since: '2.10.0' },
  unknownTaskArgumentFails: { since: '2.0.0' },
  mappedWaitForDownstreamSetsDependsOnPast: { until: '3.0.0' },
  hasDaysAgo: { until: '3.0.0' },
  // `DagBag._process_modules` and `might_contain_dag`.
  dagsRegisterOnLeavingWith: { since: '2.4.0' },
  safeModeIgnoresCase: { since: '2.0.0' },
  safeModeAcceptsAsset: { since: '3.0.0' },
  hasDagPolicy: { since: '2.0.0' },
  // Timetables.
  cronSettingDecidesDeltaTimetable: { since: '3.0.0' },
  startDateIsPartOfDagVersion: { since: '3.0.0' },
} as const satisfies Record<string, Releases>;

export type Behaviour = keyof typeof behaviours;

export function holds(behaviour: Behaviour, version: Version): boolean {
  return isAmong(version, behaviours[behaviour]);
}

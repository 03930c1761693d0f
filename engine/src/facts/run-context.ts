/** The context values that are the logical date, or are spelt from it. */
export const logicalDateNames: readonly string[] = [
  'ds',
  'ds_nodash',
  'ts',
  'ts_nodash',
  'ts_nodash_with_tz',
  'logical_date',
  'execution_date',
];

export const intervalEndNames: readonly string[] = [
  'data_interval_end',
  'next_ds',
  'next_ds_nodash',
  'next_execution_date',
];

/** Every context value by which a task can tell its run from another. */
export const runNames: readonly string[] = [
  ...logicalDateNames,
  ...intervalEndNames,
  'data_interval_start',
  'prev_ds',
  'yesterday_ds',
  'yesterday_ds_nodash',
  'tomorrow_ds',
  'run_id',
  'dag_run',
];

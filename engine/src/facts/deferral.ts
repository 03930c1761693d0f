/** Providers' operators that start a remote job and whose `deferrable` defaults to `[operators] default_deferrable`. */
const readingDefault = new Set(
  `AirbyteTriggerSync Athena AzureDataFactoryRunPipeline Batch BigQueryInsertJob CloudRunExecuteJob DatabricksRunNow
  DatabricksSubmitRun DataprocCreateBatch DataprocSubmitJob DbtCloudRunJob EcsRunTask EmrServerlessStartJob GKEStartPod
  GlueJob KubernetesPod SnowflakeSqlApi`
    .split(/\s+/)
    .map((name) => `${name}Operator`),
);

export function defersByDefault(operator: string): boolean {
  return readingDefault.has(operator);
}

/** Before `deferrable` was an argument, each deferring operator was a class of its own. */
export function alwaysDefers(operator: string): boolean {
  return /(Async|DeferrableOperator)$/.test(operator);
}

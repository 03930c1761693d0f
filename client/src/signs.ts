/** Files that only an Airflow project has. */
export const markerFiles = ['airflow.cfg', 'airflow_settings.yaml', '.airflowignore', 'dagcap.toml'];

const pythonImport = /^[ \t]*(from|import)[ \t]+(airflow|dagfactory|gusty)\b/m;
const deploymentText = /\bAIRFLOW__[A-Z]|\bapache[/-]airflow\b|\b(aws_mwaa|google_composer)_environment\b|AWS::MWAA::/;

/** Whether one file shows that its project uses Airflow. Merely naming it, as in a comment, does not. */
export function showsAirflow(path: string, text: string): boolean {
  if (markerFiles.some((name) => path.endsWith(`/${name}`))) return true;
  return (path.endsWith('.py') ? pythonImport : deploymentText).test(text);
}

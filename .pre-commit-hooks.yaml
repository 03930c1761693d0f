- id: dagcap
  name: dagcap
  description: Find mistakes in Airflow limits, pools, schedules and configuration.
  entry: dagcap check --format concise
  language: node
  # A change to a shared module or to the configuration reaches DAGs that are not in the commit.
  pass_filenames: false
  files: (\.(py|cfg|env|ya?ml|json|toml|tf|tfvars|sh|txt)|(^|/)(\.env[^/]*|\.airflowignore|Dockerfile[^/]*|Makefile))$

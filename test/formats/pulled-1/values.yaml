airflowVersion: 3.1.8
executor: CeleryExecutor
workers:
  replicas: 3

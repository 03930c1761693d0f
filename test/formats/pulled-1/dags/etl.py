import os

from airflow.sdk import DAG, task

with DAG("etl"):

    @task
    def rows():
        return os.listdir("/data")

    @task(pool="api")
    def load(row):
        pass

    load.expand(row=rows())

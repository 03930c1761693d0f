import os

from airflow import DAG
from airflow.decorators import task
from airflow.models import Variable
from names import POOL
from shared.ids import ID

with DAG(ID, schedule=None, max_active_runs=int(os.environ["RUNS"]), default_args={"catchup": True}):

    @task(task_id=Variable.get("region"))
    def rows():
        return os.listdir("/data")

    @task(pool=POOL)
    def load(row):
        pass

    loaded = load.expand(row=rows())
    for table in Variable.get("tables", deserialize_json=True):
        loaded >> task(task_id=table)(print)()

from airflow import DAG
from airflow.models import BaseOperator

with DAG("etl", schedule=None, default_args={"max_active_runs": 1}):
    BaseOperator(task_id="load")

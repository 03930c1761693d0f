from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("export_shards", schedule="@daily"):
    for shard in range(100):
        BashOperator(task_id=f"export_{shard}", bash_command="sleep 60")

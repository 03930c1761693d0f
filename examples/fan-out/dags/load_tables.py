from airflow.sdk import dag, task

TABLES = ["customers", "invoices", "orders", "payments", "products", "refunds"]


@dag(schedule="@hourly")
def load_tables():
    @task(pool="warehouse")
    def load(table):
        print(f"Loading {table}")

    @task
    def report():
        print("All tables are loaded")

    load.expand(table=TABLES) >> report()


load_tables()

ID = "etl"

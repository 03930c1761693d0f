POOL = "api"

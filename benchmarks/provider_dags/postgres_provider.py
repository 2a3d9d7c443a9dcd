from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG, chain
from stamps import PROVIDER_LENGTH, stamp

with DAG("postgres_provider", default_args={"post_execute": lambda context, result: stamp(context["ti"])}):
    sql = "INSERT INTO done VALUES ('{{ ti.task_id }}')"
    chain(*(SQLExecuteQueryOperator(task_id=f"t{n}", conn_id="warehouse", sql=sql) for n in range(PROVIDER_LENGTH)))

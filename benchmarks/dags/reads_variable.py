"""An Airflow DAG whose file reads a Variable, so that each task must execute the file again."""

from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, Variable, chain
from stamps import LENGTH, stamp

with DAG("top_level_variable", tags=[Variable.get("team", default="none")]):
    chain(*(PythonOperator(task_id=f"t{n}", python_callable=stamp) for n in range(LENGTH)))

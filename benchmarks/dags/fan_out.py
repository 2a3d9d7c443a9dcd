from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG
from stamps import WIDTH, stamp


def step(name):
    return PythonOperator(task_id=name, python_callable=stamp)


with DAG("fan_out"):
    step("first") >> [step(f"t{n}") for n in range(WIDTH)] >> step("last")

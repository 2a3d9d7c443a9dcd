"""Ten groups in a row. Each holds ten groups side by side, of two tasks in a row."""

from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, TaskGroup, chain
from stamps import WIDTH, stamp

STAGES = 10


def step(name):
    return PythonOperator(task_id=name, python_callable=stamp)


def stage(name):
    with TaskGroup(name) as group:
        for n in range(WIDTH // STAGES // 2):
            with TaskGroup(f"table{n}"):
                step("extract") >> step("load")
    return group


with DAG("task_groups"):
    chain(step("first"), *(stage(f"stage{n}") for n in range(STAGES)), step("last"))

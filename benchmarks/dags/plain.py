"""Airflow DAGs whose file does nothing at the top level but build them."""

from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, chain, task, task_group
from stamps import LENGTH, WIDTH, stamp


def step(name):
    return PythonOperator(task_id=name, python_callable=stamp)


@task
def pass_on(value, ti=None):
    stamp(ti)
    return value


with DAG("warm_up"):
    step("only")

with DAG("chain"):
    chain(*(step(f"t{n}") for n in range(LENGTH)))

with DAG("fan_out"):
    step("first") >> [step(f"t{n}") for n in range(WIDTH)] >> step("last")

with DAG("mapped_group"):

    @task_group
    def lane(item):
        pass_on(pass_on(item))

    lane.expand(item=pass_on(list(range(WIDTH // 2)))) >> step("last")

with DAG("large_xcom"):

    @task
    def megabyte(ti=None):
        stamp(ti)
        return ["x" * 1000] * 1000

    value = megabyte()
    for _ in range(LENGTH - 1):
        value = pass_on(value)

"""The file reads a Variable, which the benchmark sets only after the first parse."""

from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, Variable, chain
from stamps import LENGTH, stamp

TEAM = Variable.get("team", default="nobody")


def check(ti=None):
    stamp(ti)
    assert TEAM == "data"


with DAG("top_level_variable"):
    chain(*(PythonOperator(task_id=f"t{n}", python_callable=check) for n in range(LENGTH)))

"""The DAGs that Airflow ran to make the dumps beside this folder. They are valid in both generations."""

import os
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from airflow import DAG
from airflow.decorators import task
from airflow.sensors.python import PythonSensor

try:
    from airflow.sdk import Asset
except ImportError:
    from airflow.datasets import Dataset as Asset

START = datetime(2024, 1, 1, tzinfo=UTC)
BEFORE_THE_MOVE = "BEFORE_THE_MOVE" in os.environ
END = START + timedelta(days=2 if BEFORE_THE_MOVE else 4)
ORDERS, REFUNDS = Asset("file:///data/orders"), Asset("file:///data/refunds")


@task
def work():
    return "done"


for dag_id, schedule, catchup, end in [
    ("cron_catchup", "0 6 * * *", True, END),
    ("delta_catchup", timedelta(hours=30), True, END),
    ("cron_latest", "0 6 * * *", False, None),
    ("delta_latest", timedelta(hours=30), False, None),
    ("once", "@once", True, None),
    ("left_paused", "@daily", True, END),
]:
    with DAG(dag_id, schedule=schedule, start_date=START, end_date=end, catchup=catchup):
        work()

for name, asset in {"orders": ORDERS, "refunds": REFUNDS}.items():
    with DAG(name, schedule=None, start_date=START):
        work.override(outlets=[asset])()

for dag_id, schedule in {"on_orders": [ORDERS], "on_both": [ORDERS, REFUNDS]}.items():
    with DAG(dag_id, schedule=schedule, start_date=START, catchup=False):
        work()

with DAG("values", schedule=None, start_date=START):

    @task
    def produce(ti=None):
        ti.xcom_push("when", START)
        ti.xcom_push("price", Decimal("1.5"))
        ti.xcom_push("text", '{"city": "Zürich"}')
        ti.xcom_push("number_as_text", "42")
        return [1, 2]

    @task
    def double(number):
        return 2 * number

    @task
    def gather(numbers, ti=None):
        pulled = [ti.xcom_pull(task_ids="produce", key=key) for key in ("when", "price", "text", "number_as_text")]
        return [sum(numbers), *map(str, pulled), type(pulled[-1]).__name__]

    @task
    def pickled(ti=None):
        os.environ["AIRFLOW__CORE__ENABLE_XCOM_PICKLING"] = "True"
        ti.xcom_push("plain", {"rows": [1, 2.5, None]})
        ti.xcom_push("object", Decimal("2.5"))

    @task(retries=1, retry_delay=timedelta(0), pool="reports")
    def flaky(ti=None):
        assert ti.try_number > 1

    @task.branch
    def choose():
        return "taken"

    gather(double.expand(number=produce()))
    pickled(), flaky()
    choose() >> [work.override(task_id="taken")(), work.override(task_id="not_taken")()]

with DAG("in_flight", schedule=None, start_date=START, max_active_runs=1):

    @task(retries=3)
    def slow():
        time.sleep(600 if BEFORE_THE_MOVE else 0)

    @task(retries=1, retry_delay=timedelta(hours=1 if BEFORE_THE_MOVE else 0))
    def retrying():
        assert not BEFORE_THE_MOVE

    work() >> slow() >> work.override(task_id="after")()
    retrying()
    PythonSensor(task_id="sensor", python_callable=lambda: not BEFORE_THE_MOVE, mode="reschedule", poke_interval=600)

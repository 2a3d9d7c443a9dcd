"""DAGs that leave a row of every kind. Their unfinished work waits for a file called `go` in `$SCRATCH`."""

import os
import time
from datetime import datetime, timedelta
from pathlib import Path

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.hitl import ApprovalOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.providers.standard.sensors.time_delta import TimeDeltaSensor
from airflow.sdk import (
    DAG,
    Asset,
    AssetAlias,
    BaseHook,
    CronPartitionTimetable,
    DeadlineAlert,
    DeadlineReference,
    Param,
    PartitionedAssetTimetable,
    SyncCallback,
    Variable,
    task,
)

SCRATCH = Path(os.environ["SCRATCH"])
AT_ONCE, CENTURY = timedelta(0), timedelta(days=36500)
DAYS = {"start_date": datetime(2024, 1, 1), "end_date": datetime(2024, 1, 2), "catchup": True}
SALES, RATES, NORTH, SOUTH = (Asset(name) for name in ("sales", "rates", "north", "south"))


def hold():
    while not (SCRATCH / "go").exists():
        time.sleep(0.05)


def missed(context):
    print("late")


def called_back(context):
    hold()
    (SCRATCH / "called back").touch()


with DAG("daily", schedule="@daily", tags=["sales", "café"], params={"n": Param(2, type="integer")}, **DAYS):

    @task(depends_on_past=True, outlets=[SALES, AssetAlias("latest")])
    def extract(params, outlet_events, task_state_store, asset_state_store):
        outlet_events[AssetAlias("latest")].add(SALES, extra={"rows": 3})
        task_state_store.set("cursor", {"page": 7})
        asset_state_store[SALES].set("watermark", "2024-01-01")
        return list(range(params["n"]))

    @task(retries=1, retry_delay=AT_ONCE)
    def flaky(n, ti):
        if ti.try_number == 1:
            raise ValueError("not yet")
        return n * 10

    flaky.expand(n=extract())

late = DeadlineAlert(DeadlineReference.FIXED_DATETIME(datetime(2020, 1, 1)), AT_ONCE, SyncCallback(missed))
with DAG("troubled", deadline=late):
    waited = TimeDeltaSensor(task_id="waited", delta=timedelta(seconds=2), deferrable=True)
    waited >> task(lambda: 1 / 0, task_id="divide")() >> EmptyOperator(task_id="never")
    ApprovalOperator(task_id="approved", subject="Ship it?")

with DAG("reporting", schedule=[SALES]):
    EmptyOperator(task_id="t")

with DAG("pricing", schedule=SALES & RATES):
    EmptyOperator(task_id="t")

with DAG("north", schedule=CronPartitionTimetable("0 0 * * *", timezone="UTC", key_format="%Y-%m-%d"), **DAYS):
    task(print, task_id="make", outlets=[NORTH])()

with DAG("regions", schedule=PartitionedAssetTimetable(assets=NORTH & SOUTH)):
    EmptyOperator(task_id="t")

with DAG("calling_back", on_success_callback=called_back):
    EmptyOperator(task_id="t")

with DAG("away"):
    task(print, task_id="t", executor=os.environ.get("FAR_EXECUTOR"))()

distant = DeadlineAlert(DeadlineReference.DAGRUN_QUEUED_AT, CENTURY, SyncCallback(missed))
with DAG("unfinished", max_active_runs=1, deadline=distant):

    @task
    def large():
        return "0123456789" * 6600

    @task
    def last(value):
        return [len(value), Variable.get("région"), BaseHook.get_connection("warehouse").password]

    gate = {"filepath": str(SCRATCH / "go"), "timeout": CENTURY.total_seconds()}
    [
        task(hold, task_id="running", retries=1, retry_delay=AT_ONCE, pool="narrow")(),
        FileSensor(task_id="deferred", deferrable=True, poke_interval=0.2, **gate),
        FileSensor(task_id="rescheduled", mode="reschedule", poke_interval=2, **gate),
        ApprovalOperator(task_id="asking", subject="Go on?"),
    ] >> last(large())

"""Unusual schedules and arguments, and changes that come at an awkward moment."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.dags import HEAD, noted
from tests.support.waiting import until

IDLE = '\n    EmptyOperator(task_id="idle")\n'
WAITS = """
from airflow.sdk import BaseOperator
from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger

class Waits(BaseOperator):
    def execute(self, context):
        if not (SCRATCH / context["dag"].dag_id).exists():
            self.defer(trigger=TimeDeltaTrigger(timedelta(days=1)), method_name="execute")
"""


def test_limits_that_stand_for_no_limit(engine):
    source = """
from sys import maxsize as HUGE
limits = dict(max_active_runs=HUGE, max_active_tasks=HUGE, max_consecutive_failed_dag_runs=HUGE)
with DAG("no_limit", dagrun_timeout=timedelta.max, **limits):
    BashOperator(task_id="fails", bash_command="false", execution_timeout=timedelta.max, max_active_tis_per_dag=HUGE)
    BashOperator(task_id="works", bash_command="true", execution_timeout=timedelta(days=999999), retries=HUGE)
with DAG("below_zero", max_consecutive_failed_dag_runs=-1):
    BashOperator(task_id="fails", bash_command="false", retries=1, retry_delay=timedelta.min, priority_weight=-HUGE)
"""
    assert engine.play("no_limit", HEAD + source).states == {"fails": "failed", "works": "success"}
    assert engine.trigger("below_zero").wait().state == "failed"


@pytest.mark.parametrize("keyword", ["schedule", "schedule_interval"])
def test_a_step_that_comes_to_a_standstill_is_a_warning(engine, keyword):
    dag_id = f"standstill_{keyword}"
    source = f"""
from dateutil.relativedelta import relativedelta
with DAG("{dag_id}", {keyword}=relativedelta(day=31), start_date=datetime(2024, 1, 1), catchup=True):"""
    engine.add(dag_id, HEAD + source + IDLE)
    until(lambda: "forward" in str(engine.get("/dagWarnings", dag_id=dag_id)), seconds=10)


@pytest.mark.parametrize("keyword", ["schedule", "schedule_interval"])
def test_a_start_date_that_moves_does_not_stop_a_manual_run(engine, keyword):
    dag_id = f"moving_{keyword}"
    source = f"""
with DAG("{dag_id}", {keyword}="@daily", start_date=datetime.now(), catchup=False):
    task(task_id="first")(lambda: wait_for("{dag_id}"))() >> BashOperator(task_id="last", bash_command="true")
"""
    engine.add(dag_id, HEAD + source)
    run = engine.trigger(dag_id, logical_date=datetime.now(UTC).isoformat()).wait_for("first", "running")
    engine.write(f"{dag_id}.py", HEAD + source + "# again")
    until(lambda: engine.get(f"/dags/{dag_id}/dagVersions")["total_entries"] == 2)
    (engine.scratch / dag_id).touch()
    assert run.wait().states == {"first": "success", "last": "success"}


def test_aliases_references_and_time_as_schedules(engine):
    source = """
from airflow.sdk import AssetAlias, Metadata
from airflow.timetables.assets import AssetOrTimeSchedule
from airflow.timetables.trigger import CronTriggerTimetable
orders = Asset(name="orders", uri="s3://shop/orders")
either = AssetOrTimeSchedule(timetable=CronTriggerTimetable("0 0 1 1 *", timezone="UTC"), assets=orders | Asset("o"))
schedules = {"by_name": [Asset.ref(name="orders")], "by_uri": Asset.ref(uri=orders.uri), "by_alias": [AssetAlias("a")]}
for dag_id, schedule in (schedules | {"by_either": either}).items():
    with DAG(dag_id, schedule=schedule, start_date=datetime(2024, 1, 1)):
        @task
        def read(dag, triggering_asset_events):
            note(dag.dag_id, [event.extra for event in triggering_asset_events[orders]])
        read()
with DAG("sends"):
    @task(outlets=[AssetAlias("a")])
    def send():
        yield Metadata(orders, {"rows": 3}, alias=AssetAlias("a"))
    send()
"""
    engine.play("sends", HEAD + source)
    for dag_id in ("by_name", "by_uri", "by_alias", "by_either"):
        until(lambda dag_id=dag_id: "[{'rows': 3}]" in noted(engine, dag_id), dag_id, 10)
    kinds = {run.record["run_type"] for run in engine.wait_for_runs("by_either", 2)}
    assert kinds == {"scheduled", "asset_triggered"}


def test_continuous_runs_follow_each_other(engine):
    source = 'with DAG("ever", schedule="@continuous", start_date=datetime(2024, 1, 1), max_active_runs=1):'
    engine.add("ever", HEAD + source + '\n    BashOperator(task_id="nap", bash_command="sleep 0.1")')
    first, second, third = (run.record for run in engine.wait_for_runs("ever", 3))
    engine.api("PATCH", "/dags/ever", {"is_paused": True})
    assert first["end_date"] <= second["start_date"] <= second["end_date"] <= third["start_date"]


def test_events_in_another_time_zone(engine):
    source = """
import pendulum
from airflow.timetables.events import EventsTimetable
dates = [pendulum.datetime(2024, month, 1, 9, tz="Europe/Paris") for month in (7, 1)]
with DAG("events", schedule=EventsTimetable(dates), start_date=datetime(2024, 1, 1), catchup=True):"""
    engine.add("events", HEAD + source + IDLE)
    assert [run.record["logical_date"][5:13] for run in engine.wait_for_runs("events", 2)] == ["01-01T08", "07-01T07"]


@pytest.mark.parametrize(("keyword", "hours_back"), [("schedule", 0), ("schedule_interval", 1)])
def test_a_timedelta_without_catch_up_runs_once_for_the_present(engine, keyword, hours_back):
    dag_id = f"hourly_{keyword}"
    source = f'with DAG("{dag_id}", {keyword}=timedelta(hours=1), start_date=datetime(2024, 1, 1), catchup=False):'
    engine.add(dag_id, HEAD + source + IDLE)
    (run,) = engine.wait_for_runs(dag_id, 1)
    age = datetime.now(UTC) - datetime.fromisoformat(run.record["logical_date"])
    assert timedelta(hours=hours_back) <= age < timedelta(hours=2 * hours_back, minutes=5)


def test_a_run_times_out_while_deferred_and_is_then_cleared_twice(engine):
    source = """
class FromTheStart(BaseOperator):
    from airflow.triggers.base import StartTriggerArgs
    start_from_trigger = True
    start_trigger_args = StartTriggerArgs(
        trigger_cls="airflow.providers.standard.triggers.temporal.TimeDeltaTrigger",
        trigger_kwargs={"delta": timedelta(0)},
        next_method="done",
    )
    def done(self, context, event=None):
        return "resumed"

with DAG("late", dagrun_timeout=timedelta(seconds=1), on_failure_callback=lambda c: note("why_late", c["reason"])):
    Waits(task_id="waits")
with DAG("cleared_waiting"):
    Waits(task_id="waits")
    FromTheStart(task_id="early")
    FileSensor(task_id="pokes", filepath=str(SCRATCH / "cleared_waiting"), mode="reschedule", poke_interval=600)
"""
    late = engine.play("late", HEAD + WAITS + source)
    assert (late.state, late.states) == ("failed", {"waits": "skipped"})
    until(lambda: noted(engine, "why_late") == ["timed_out"], seconds=10)

    run = engine.trigger("cleared_waiting").wait_for("waits", "deferred").wait_for("pokes", "up_for_reschedule")
    (engine.scratch / "cleared_waiting").touch()
    tasks = run.clear("waits", "pokes").wait().tasks
    assert (run.state, tasks["waits"]["try_number"], run.xcom("early")) == ("success", 2, "resumed")


@pytest.mark.parametrize("mapped_first", [True, False])
def test_a_waiting_task_changes_between_plain_and_mapped(engine, mapped_first):
    dag_id = f"reshaped_{mapped_first}"
    source = f"""
with DAG("{dag_id}"):
    @task(pool="{dag_id}")
    def work(x):
        note("{dag_id}", x)
    """
    before, after = ("work.expand(x=[1, 2])", "work(0)")[:: 1 if mapped_first else -1]
    engine.add(dag_id, HEAD + source + before)
    run = engine.trigger(dag_id).wait_for("work[1]" if mapped_first else "work", "scheduled")
    engine.write(f"{dag_id}.py", HEAD + source + after)
    until(lambda: engine.get(f"/dags/{dag_id}/dagVersions")["total_entries"] == 2)
    engine.api("POST", "/pools", {"name": dag_id, "slots": 1})
    assert (run.wait().state, noted(engine, dag_id)) == ("success", ["0"] if mapped_first else ["1", "2"])


def test_a_watcher_that_sends_broken_text(engine):
    trigger = """
from airflow.triggers.base import BaseEventTrigger, TriggerEvent
import asyncio

class Garbles(BaseEventTrigger):
    def serialize(self):
        return "garbling.Garbles", {}

    async def run(self):
        yield TriggerEvent(b"\\xff".decode(errors="surrogateescape"))
        await asyncio.Event().wait()
"""
    source = """
from airflow.sdk import AssetWatcher
from garbling import Garbles
with DAG("garbled", schedule=Asset("garbled", watchers=[AssetWatcher("w", Garbles())])):"""
    engine.write("garbling.py", trigger)
    engine.add("garbled", HEAD + source + IDLE)
    assert engine.wait_for_runs("garbled", 1)[0].state == "success"


def test_a_timetable_and_an_asset_call_for_a_run_at_the_same_moment(engine):
    source = """
from airflow.timetables.datasets import DatasetOrTimeSchedule
from airflow.timetables.trigger import DeltaTriggerTimetable
both = DatasetOrTimeSchedule(timetable=DeltaTriggerTimetable(timedelta(days=1)), datasets=[Asset("at_once")])
with DAG("at_once", timetable=both, start_date=datetime(2024, 1, 1), catchup=False, max_active_runs=ROOM):"""
    sender = '\nwith DAG("at_once_sender"):\n    EmptyOperator(task_id="send", outlets=[Asset("at_once")])'
    engine.add("at_once", HEAD + source.replace("ROOM", "0") + IDLE + sender)
    engine.trigger("at_once_sender").wait()
    engine.write("at_once.py", HEAD + source.replace("ROOM", "2") + IDLE + sender)
    assert {run.record["run_type"] for run in engine.wait_for_runs("at_once", 2)} == {"scheduled", "asset_triggered"}


def test_a_mapping_that_would_fill_the_memory_fails(engine):
    source = """
with DAG("too_wide"):
    add = task(task_id="add")(lambda a, b=0, c=0: a + b + c)
    thousand = task(task_id="thousand")(lambda: list(range(1000)))()
    add.expand(a=thousand, b=thousand, c=thousand)
    add.override(task_id="literal").expand(a=range(10**10))
"""
    assert engine.play("too_wide", HEAD + source).states == {
        "thousand": "success",
        "add": "failed",
        "literal": "failed",
    }


def test_an_asset_that_cannot_be_stored_fails_the_task_that_sent_it(engine):
    source = """
from airflow.sdk import AssetAlias
with DAG("unstorable"):
    @task(outlets=[AssetAlias("unstorable")])
    def send(uri, outlet_events=None):
        outlet_events[AssetAlias("unstorable")].add(Asset(uri or os.urandom(740).hex()))
    send.expand(uri=["a\\0b", None, "fine"])
"""
    assert list(engine.play("unstorable", HEAD + source).states.values()) == ["failed", "failed", "success"]

"""Waits on other DAGs, on the real engine. The poke interval is an hour, so only news can end them in time."""

import pytest

from downwind.operators.exceptions import DuplicateStateError
from downwind.operators.external_task import ExternalTaskSensor
from tests.support.engine import Engine

DAY = "2024-03-15T00:00:00Z"
IMPORTS = """
    import os, time
    from datetime import datetime, timedelta
    from airflow import DAG
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.operators.latest_only import LatestOnlyOperator
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.providers.standard.sensors.asset import AssetEventSensor, RunStart
    from airflow.providers.standard.sensors.external_task import ExternalTaskMarker, ExternalTaskSensor
    from airflow.sdk import Asset, TaskGroup, task
"""


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    engine = Engine(tmp_path_factory.mktemp("home"))
    try:
        yield engine.start()
    finally:
        engine.kill()


def test_sensors_wake_on_the_event_in_every_mode(engine):
    engine.add("source", IMPORTS + """
    with DAG("source"):
        with TaskGroup("outer"), TaskGroup("inner"):
            task(task_id="each")(lambda x: x).expand(x=task(task_id="items")(lambda: [1, 2, 3])())
        task(task_id="bad")(lambda: 1 / 0)() >> EmptyOperator(task_id="end", trigger_rule="all_done")

    with DAG("waiter", default_args={"external_dag_id": "source", "poke_interval": 3600}, max_active_tasks=20):
        for way, options in {"poke": {}, "reschedule": {"mode": "reschedule"}, "defer": {"deferrable": True}}.items():
            with TaskGroup(way, default_args=options):
                ExternalTaskSensor(task_id="run", execution_delta=timedelta(days=1))
                earlier = {"execution_date_fn": lambda date, ds: [date - timedelta(days=int(ds[-1]) - 5)]}
                ExternalTaskSensor(task_id="tasks", external_task_ids=["outer.inner.each", "end"], **earlier)
                ExternalTaskSensor(task_id="group", external_task_group_id="outer", **earlier)
                ExternalTaskSensor(task_id="fails", external_task_id="bad", failed_states=["failed"], **earlier)
                ExternalTaskSensor(task_id="skips", external_task_id="bad", skipped_states=["failed"], **earlier)
    """)  # fmt: skip
    waiter = engine.trigger("waiter", logical_date="2024-03-16T00:00:00Z")
    endings = {"run": "success", "tasks": "success", "group": "success", "fails": "failed", "skips": "skipped"}
    waiting = {"poke": "running", "reschedule": "up_for_reschedule", "defer": "deferred"}
    for way, state in waiting.items():
        for name in endings:
            waiter.wait_for(f"{way}.{name}", state)
    source = engine.trigger("source", logical_date=DAY)
    assert waiter.wait().states == {f"{way}.{name}": end for way in waiting for name, end in endings.items()}
    assert waiter.xcom("defer.group", "external_run_ids") == [source.run_id]


def test_check_existence_and_timeouts(engine):
    run = engine.play("checker", IMPORTS + """
    with DAG("checker", default_args={"external_dag_id": "checker", "check_existence": True}):
        ExternalTaskSensor(task_id="dag", external_dag_id="nowhere")
        ExternalTaskSensor(task_id="task", external_task_id="nothing", deferrable=True)
        ExternalTaskSensor(task_id="group", external_task_group_id="nobody", check_existence=False)
        ExternalTaskSensor(task_id="itself", poke_interval=0.05, timeout=0.1, soft_fail=True, deferrable=True)
    """)  # fmt: skip
    assert run.states == {"dag": "failed", "task": "failed", "group": "failed", "itself": "skipped"}
    assert "nowhere does not exist" in run.log("dag")
    assert "no task nothing" in run.log("task")
    assert "no task group nobody" in run.log("group")


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"external_task_id": "a", "external_task_group_id": "b"}, ValueError),
        ({"allowed_states": ["skipped"]}, ValueError),
        ({"failed_states": ["success"]}, DuplicateStateError),
    ],
)
def test_contradictory_arguments_are_refused(options, error):
    with pytest.raises(error):
        ExternalTaskSensor(task_id="s", external_dag_id="d", **options)


def test_triggering_and_waiting(engine):
    run = engine.play("parent", IMPORTS + """
    with DAG("child"):
        task(task_id="divide")(lambda dag_run: 6 / int(dag_run.conf.get("by", 1)))()

    with DAG("asleep", is_paused_upon_creation=True):
        EmptyOperator(task_id="nothing")

    with DAG("parent", default_args={"trigger_dag_id": "child", "poke_interval": 3600, "wait_for_completion": True}):
        first = TriggerDagRunOperator(task_id="first", trigger_run_id="one", conf={"by": "{{ 1 + 1 }}"}, note="hello")
        first >> [
            TriggerDagRunOperator(task_id="exists", trigger_run_id="one", retries=1),
            TriggerDagRunOperator(task_id="skips", trigger_run_id="one", skip_when_already_exists=True),
            TriggerDagRunOperator(task_id="resets", trigger_run_id="one", reset_dag_run=True, deferrable=True),
        ]
        TriggerDagRunOperator(task_id="dated", logical_date="2024-03-15", deferrable=True)
        TriggerDagRunOperator(task_id="fails", logical_date=None, conf='{"by": 0}', deferrable=True)
        TriggerDagRunOperator(task_id="forgives", conf={"by": 0}, allowed_states=["failed"], failed_states=[])
        TriggerDagRunOperator(task_id="unwaited", trigger_dag_id="asleep", wait_for_completion="{{ 1 > 2 }}")
        TriggerDagRunOperator(task_id="paused", trigger_dag_id="asleep", fail_when_dag_is_paused=True)
        TriggerDagRunOperator(task_id="unknown", trigger_dag_id="nowhere")
    """)  # fmt: skip
    unsuccessful = {name: state for name, state in run.states.items() if state != "success"}
    assert unsuccessful == dict.fromkeys(["exists", "fails", "paused", "unknown"], "failed") | {"skips": "skipped"}
    assert run.xcom("dated", "trigger_run_id") == "manual__2024-03-15T00:00:00+00:00"
    children = {child.run_id: child for child in engine.runs("child")}
    assert children[run.xcom("fails", "trigger_run_id")].record["logical_date"] is None
    one = children["one"]
    assert (one.record["note"], one.tasks["divide"]["try_number"], one.xcom("divide")) == ("hello", 2, 3)
    assert run.xcom("first", "_link_TriggerDagRunLink").endswith("/dags/child/runs/one")


def test_clearing_a_marker_clears_the_task_that_it_names(engine):
    marked = engine.play("marked", IMPORTS + """
    with DAG("marked"):
        task(task_id="work")(lambda: None)()

    with DAG("marking"):
        ExternalTaskMarker(
            task_id="marker",
            external_dag_id="marked",
            external_task_id="work",
            logical_date="{{ logical_date - macros.timedelta(days=1) }}",
        )
    """, logical_date=DAY)  # fmt: skip
    marking = engine.trigger("marking", logical_date="2024-03-16T00:00:00Z").wait()
    marking.clear("marker", include_downstream=True)
    assert marked.wait().tasks["work"]["try_number"] == 2


def test_only_the_latest_scheduled_run_goes_on(engine):
    engine.add("latest", IMPORTS + """
    start = datetime.now().replace(month=1, day=1, hour=0, minute=0, second=0, microsecond=0) - timedelta(days=400)
    with DAG("latest", schedule="@yearly", start_date=start, catchup=True):
        LatestOnlyOperator(task_id="gate") >> EmptyOperator(task_id="work")
    """)  # fmt: skip
    assert [run.states["work"] for run in engine.wait_for_runs("latest", 2)] == ["skipped", "success"]
    assert engine.trigger("latest").wait().states["work"] == "success"


def test_asset_event_sensor(engine):
    run = engine.play("events", IMPORTS + """
    with DAG("events", default_args={"asset": Asset("orders"), "poke_interval": 0.05}):
        @task(outlets=[Asset("orders")])
        def produce(outlet_events):
            outlet_events[Asset("orders")].extra = {"rows": 3}

        AssetEventSensor(task_id="sees", after=RunStart())
        produce() >> AssetEventSensor(task_id="too_early", before=RunStart(offset=timedelta(hours=-1)), timeout=0)
    """)  # fmt: skip
    assert run.states == {"produce": "success", "sees": "success", "too_early": "failed"}
    [event] = run.xcom("sees")
    assert (event["extra"], event["asset"]["name"], event["source_task_id"]) == ({"rows": 3}, "orders", "produce")

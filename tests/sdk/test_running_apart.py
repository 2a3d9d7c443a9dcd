"""What only shows when tasks, callbacks and triggers have processes of their own."""

import pytest

from tests.support.engine import Engine
from tests.support.waiting import until

HEAD = """
import asyncio, multiprocessing, os, signal, sys, time
from datetime import datetime, timedelta
from pathlib import Path
from airflow.sdk import DAG, Asset, AssetAlias, AssetWatcher, BaseOperator, Metadata, task
from helpers import Ticker, note
"""
HELPERS = """
import asyncio, os
from airflow.triggers.base import BaseEventTrigger, TriggerEvent

def note(name, text):
    with open(f"{os.environ['SCRATCH']}/{name}", "a") as file:
        print(text, file=file)

def send_email(to, subject, html_content, **options):
    note("mail", f"{to} | {subject} | {html_content}")

class Ticker(BaseEventTrigger):
    def __init__(self, name, ticks):
        self.name, self.ticks = name, ticks

    def serialize(self):
        return "helpers.Ticker", {"name": self.name, "ticks": self.ticks}

    async def run(self):
        note(self.name, "waiting")
        for tick in range(self.ticks):
            yield TriggerEvent({"tick": tick})
        await asyncio.Event().wait()

    async def on_kill(self):
        note(self.name, "killed")

    async def cleanup(self):
        note(self.name, "cleaned")
"""


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    engine = Engine(tmp_path_factory.mktemp("home"))
    engine.env |= {"AIRFLOW_VAR_DB_PASSWORD": "hunter2!", "AIRFLOW__EMAIL__EMAIL_BACKEND": "helpers.send_email"}
    engine.write("helpers.py", HELPERS)
    try:
        yield engine.start()
    finally:
        engine.kill()


def notes(engine, name, count):
    def lines():
        path = engine.scratch / name
        return path.read_text().splitlines() if path.exists() else []

    until(lambda: len(lines()) >= count, lambda: f"{count} notes: {lines()}\n{engine.output}")
    return lines()


def test_a_killed_tasks_callback_gets_its_context_and_an_exception(engine):
    source = """
def mourn(context):
    ti = context["ti"]
    note("mourned", (ti.map_index, str(ti.state), context["params"], "SIGKILL" in str(context["exception"])))

with DAG("killed", params={"n": 1}):
    task(task_id="die", on_failure_callback=mourn)(lambda number: os.kill(os.getpid(), number)).expand(number=[9])
"""
    assert engine.play("killed", HEAD + source, conf={"n": 2}).state == "failed"
    assert notes(engine, "mourned", 1) == ["(0, 'failed', {'n': 2}, True)"]


def test_processes_that_a_task_forks_neither_report_nor_outlive_a_terminate(engine):
    source = """
with DAG("forking"):
    @task
    def fork():
        if not (child := os.fork()):
            sys.exit(3)
        sleeper = multiprocessing.get_context("fork").Process(target=time.sleep, args=(60,))
        sleeper.start()
        while sleeper.is_alive():
            sleeper.terminate()
            sleeper.join(0.1)
        return [os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), sleeper.exitcode]
    fork()
"""
    assert engine.play("forking", HEAD + source).xcom("fork") == [3, -15]


def test_a_secret_is_in_no_log_field_error_or_email(engine):
    source = """
with DAG("leaky"):
    @task(email="oncall@example.com")
    def leak(password):
        raise ValueError(f"<b>{password}</b> was refused")
    leak("{{ var.value.db_password }}")
"""
    run = engine.play("leaky", HEAD + source)
    [mail] = notes(engine, "mail", 1)
    assert "Airflow alert: <TaskInstance: leaky.leak" in mail
    assert "&lt;b&gt;***&lt;/b&gt; was refused" in mail
    shown = engine.get(f"{run.path}/taskInstances/leak")
    assert shown["rendered_fields"]["op_args"] == ["***"]
    assert "hunter2" not in f"{shown}{run.log('leak')}"


def test_events_carry_their_extras_through_assets_and_aliases(engine):
    source = """
orders, alias = Asset("orders"), AssetAlias("latest")

with DAG("producer"):
    @task(outlets=[orders, alias])
    def produce(outlet_events):
        outlet_events[alias].add(Asset("refunds"), extra={"rows": 2})
        yield Metadata(orders, {"rows": 1})
        return "made"
    produce()

with DAG("consumer", schedule=orders):
    @task(inlets=[Asset.ref(name="orders"), alias])
    def consume(triggering_asset_events, inlet_events):
        [event] = triggering_asset_events[orders]
        return [
            event.extra,
            event.source_task_instance.xcom_pull(),
            len(triggering_asset_events.for_asset(name="other")),
            [each.extra for each in inlet_events[orders].ascending(False).limit(1)],
            inlet_events[alias][-1].asset.name,
        ]
    consume()
"""
    engine.play("producer", HEAD + source)
    [run] = engine.wait_for_runs("consumer", 1)
    assert run.xcom("consume") == [{"rows": 1}, "made", 0, [{"rows": 1}], "refunds"]


def test_a_watchers_event_starts_a_run(engine):
    source = """
feed = Asset("feed", watchers=[AssetWatcher("ticker", Ticker("watcher", 1))])
with DAG("watching", schedule=feed):
    task(task_id="read")(lambda triggering_asset_events: triggering_asset_events[feed][0].extra["payload"])()
"""
    engine.add("watching", HEAD + source)
    assert engine.wait_for_runs("watching", 1)[0].xcom("read") == {"tick": 0}


def test_marking_a_deferred_task_kills_its_trigger(engine):
    source = """
class Wait(BaseOperator):
    def execute(self, context):
        self.defer(trigger=Ticker("job", 0), method_name="execute")

with DAG("abandoned"):
    Wait(task_id="wait")
"""
    engine.add("abandoned", HEAD + source)
    run = engine.trigger("abandoned")
    notes(engine, "job", 1)
    run.mark("wait", "failed")
    assert notes(engine, "job", 3) == ["waiting", "killed", "cleaned"]


def test_a_run_sees_the_one_before_it(engine):
    source = """
from airflow import DAG
from airflow.decorators import task

def since(context):
    return context["prev_data_interval_end_success"] is not None

with DAG("history", schedule_interval="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 2),
         max_active_runs=1):
    @task
    def look(**context):
        ti = context["ti"]
        earlier = ti.xcom_pull("look", include_prior_dates=True)
        return [since(context), context["prev_ds"], context["next_ds"], str(ti.get_previous_execution_date()), earlier]
    look()
"""
    engine.add("history", "from datetime import datetime" + source)
    first, second = (run.xcom("look") for run in engine.wait_for_runs("history", 2))
    assert first == [False, "2023-12-31", "2024-01-02", "None", None]
    assert second == [True, "2024-01-01", "2024-01-03", "2024-01-01 00:00:00+00:00", first]

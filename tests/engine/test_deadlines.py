"""Deadline alerts, task SLAs and the use of resources, through the real engine."""

import json

from tests.support.dags import HEAD, noted
from tests.support.waiting import until

ALERTS = """
import json
from airflow.sdk import AsyncCallback, BaseNotifier, DeadlineAlert, DeadlineReference as Ref, SyncCallback
from airflow.sdk.definitions.deadline import BaseDeadlineReference, VariableInterval, deadline_reference

def plain(word, context):
    run = context["dag_run"]
    note(run["dag_id"], json.dumps([word, run["dag_run_id"], context["deadline"]["id"]]))

async def awaited(**kwargs):
    plain(**kwargs)

def alert(word, reference, interval=timedelta(0), kind=SyncCallback, call=plain):
    return DeadlineAlert(reference, interval, kind(call, kwargs={"word": word}), name=word)
"""


def told(engine, dag_id, count):
    until(lambda: len(noted(engine, dag_id)) >= count, lambda: f"{noted(engine, dag_id)}\n{engine.output}", 20)
    return sorted(json.loads(line) for line in noted(engine, dag_id))


def deadlines(run, **query):
    return run.engine.get(f"{run.path}/deadlines", **query)["deadlines"]


def test_every_kind_of_reference_and_callback(engine):
    source = """
class Pager(BaseNotifier):
    template_fields = ("word",)
    def __init__(self, word):
        super().__init__()
        self.word = word + " {{ dag_run.state }}"
    def notify(self, context):
        plain("sync " + self.word, context)
    async def async_notify(self, context):
        plain("async " + self.word, context)

@deadline_reference
class Own(BaseDeadlineReference):
    required_kwargs = {"run_id"}
    def _evaluate_with(self, *, session, run_id):
        return datetime(int(run_id), 1, 1)

with DAG("kinds", deadline=[
    alert("queued", Ref.DAGRUN_QUEUED_AT, timedelta(seconds=0.3)),
    alert("logical", Ref.DAGRUN_LOGICAL_DATE, timedelta(hours=1), AsyncCallback, awaited),
    alert("fixed", Ref.FIXED_DATETIME(datetime(2020, 1, 2)), timedelta(days=-1), call=Pager),
    alert("own", Ref.Own, VariableInterval("leeway"), AsyncCallback, Pager),
    alert("average", Ref.AVERAGE_RUNTIME()),
    alert("never", Ref.DAGRUN_QUEUED_AT, timedelta.max),
]):
    task(wait_for)("kinds-go")
"""
    engine.api("POST", "/variables", {"key": "leeway", "value": "60"})
    engine.add("kinds", HEAD + ALERTS + source)
    run = engine.trigger("kinds", dag_run_id="2019", logical_date="2021-01-01T00:00:00Z")
    calls = told(engine, "kinds", 4)
    assert [word for word, *_ in calls] == ["async own running", "logical", "queued", "sync fixed running"]
    missed = deadlines(run, missed=True)
    assert [(one["alert_name"], one["deadline_time"]) for one in missed[:3]] == [
        ("own", "2019-01-01T00:01:00Z"),
        ("fixed", "2020-01-01T00:00:00Z"),
        ("logical", "2021-01-01T01:00:00Z"),
    ]
    assert {(one["dag_run_id"], one["id"]) for one in missed} == {(run_id, id) for _, run_id, id in calls}
    assert [one["alert_name"] for one in deadlines(run, order_by="-alert_name", limit=3)] == ["queued", "own", "never"]

    declared = {one["name"]: one for one in engine.get("/dags/kinds/deadlineAlerts")["deadline_alerts"]}
    assert (declared["logical"]["reference_type"], declared["logical"]["interval"]) == (
        "DagRunLogicalDateDeadline",
        3600,
    )
    assert (declared["own"]["interval"], declared["own"]["id"]) == (None, missed[0]["alert_id"])
    assert engine.request("GET", "/dags/kinds/deadlineAlerts", version_number=9).status_code == 404
    assert engine.request("GET", "/dags/~/dagRuns/2019/deadlines").status_code == 400

    also = engine.get(f"{run.path}/why")["also"]
    assert also[0] == "It missed its deadline 'own' at 2019-01-01 00:01:00 UTC."
    assert also[-1] == "It has until 9999-01-01 00:00:00 UTC to meet its deadline 'never'."

    (engine.scratch / "kinds-go").touch()
    assert deadlines(run.wait()) == missed
    assert missed[0] in engine.get("/dags/~/dagRuns/~/deadlines")["deadlines"]


def test_only_success_meets_a_deadline_and_a_clear_counts_afresh(engine):
    source = """
with DAG("fickle", deadline=[
    alert("day", Ref.DAGRUN_QUEUED_AT, timedelta(days=1)),
    alert("average", Ref.AVERAGE_RUNTIME(min_runs=1), timedelta(hours=1)),
]):
    BashOperator(task_id="work", bash_command="exit {{ dag_run.conf.code }}")
"""
    assert deadlines(engine.play("fickle", HEAD + ALERTS + source, conf={"code": 0})) == []
    run = engine.trigger("fickle", conf={"code": 1}).wait()
    average, day = deadlines(run)
    assert (average["alert_name"], day["alert_name"], day["missed"]) == ("average", "day", False)
    same, later = deadlines(run.clear().wait())
    assert same == average and later["deadline_time"] > day["deadline_time"]
    engine.api("PATCH", run.path, {"state": "success"})
    assert deadlines(run) == []


def test_a_deadline_and_an_sla_outlive_the_scheduler(engine):
    source = """
def late(dag, task_list, blocking_task_list, slas, blocking_tis):
    names = [[sla.task_id for sla in slas], [ti.task_id for ti in blocking_tis]]
    note(dag.dag_id, json.dumps(["sla", task_list, *names]))

soon = timedelta(seconds=3)
with DAG("late", deadline=alert("run", Ref.DAGRUN_QUEUED_AT, soon), sla_miss_callback=late, default_args={"sla": soon}):
    stuck = task(wait_for, sla=timedelta(days=1))("late-go")
    EmptyOperator(task_id="punctual") >> stuck >> EmptyOperator(task_id="unstarted")
"""
    engine.add("late", HEAD + ALERTS + source)
    scheduler = engine.component("scheduler")
    run = engine.trigger("late", logical_date="2021-01-01T00:00:00Z").wait_for("wait_for", "running")
    scheduler.kill()
    deadline, sla = told(engine, "late", 2)
    assert deadline[:2] == ["run", run.run_id]
    assert sla == ["sla", "unstarted on 2021-01-01T00:00:00+00:00", ["unstarted"], ["unstarted", "wait_for"]]
    (engine.scratch / "late-go").touch()
    assert [one["missed"] for one in deadlines(run.wait())] == [True, True]
    assert len(noted(engine, "late")) == 2


def test_a_callback_waits_for_a_file_that_does_not_load(engine):
    source = """
from airflow.sdk import get_parsing_context
if get_parsing_context().dag_id and not get_parsing_context().task_id:  # The callback's load.
    wait_for("mended-began")
assert not (SCRATCH / "mended-broken").exists()
with DAG("mended", deadline=alert("run", Ref.DAGRUN_QUEUED_AT, timedelta(seconds=1))):
    @task
    def breaks():
        (SCRATCH / "mended-broken").touch()
        (SCRATCH / "mended-began").touch()
        raise RuntimeError
    breaks()
"""
    engine.add("mended", HEAD + ALERTS + source)
    run = engine.trigger("mended")
    logs = engine.home / ".downwind" / "logs"
    until(lambda: any("could not begin" in log.read_text() for log in logs.rglob("callbacks.log")))
    assert not noted(engine, "mended")
    (engine.scratch / "mended-broken").unlink()
    assert [line[:2] for line in told(engine, "mended", 1)] == [["run", run.run_id]]


def test_an_sla_of_airflow_2_counts_from_the_end_of_the_interval(engine):
    source = """
with DAG("daily", schedule_interval="@daily", start_date=datetime(2021, 1, 1), end_date=datetime(2021, 1, 1),
         sla_miss_callback=[lambda dag, late, *rest: note("daily", json.dumps(late))]):
    BashOperator.partial(task_id="mapped", sla=timedelta(hours=2)).expand(bash_command=["true", "true"])
"""
    engine.add("daily", HEAD + ALERTS + source)
    assert told(engine, "daily", 1) == ["mapped on 2021-01-01T00:00:00+00:00"]
    (sla,) = deadlines(*engine.wait_for_runs("daily", 1))
    assert (sla["deadline_time"], sla["sla_task_ids"]) == ("2021-01-02T02:00:00Z", ["mapped"])


def test_each_try_has_its_own_cpu_time_and_peak_memory(engine):
    source = """
with DAG("hungry"):
    @task(retries=1, retry_delay=timedelta(0))
    def eat(ti):
        if ti.try_number == 1:
            held = b"x" * 200_000_000
            while time.process_time() < 0.4:
                pass
            raise ValueError
    eat() >> EmptyOperator(task_id="nothing")
"""
    run = engine.play("hungry", HEAD + source)
    first, second = engine.get(f"{run.path}/taskInstances/eat/tries")["task_instances"]
    assert first["cpu_seconds"] >= 0.39 and first["cpu_seconds"] > second["cpu_seconds"]
    assert first["peak_memory_bytes"] > 200_000_000 > second["peak_memory_bytes"] > 1_000_000
    assert run.tasks["nothing"]["cpu_seconds"] is None

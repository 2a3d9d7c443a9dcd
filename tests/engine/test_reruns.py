import psutil

from tests.support.dags import HEAD, noted
from tests.support.waiting import until


def daily(dag_id, body, **options):
    arguments = 'schedule="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 3)'
    return HEAD + f'with DAG("{dag_id}", {arguments}, **{options}):\n' + body


LINE = """
    a, b, c = (BashOperator(task_id=name, bash_command="echo {{ ti.try_number }}") for name in "abc")
    a >> b >> c
"""


def tries(run):
    return {name: row["try_number"] for name, row in run.wait().tasks.items()}


def backfill(engine, dag_id, first=1, last=3, **options):
    dates = {"from_date": f"2024-01-0{first}T00:00:00Z", "to_date": f"2024-01-0{last}T00:00:00Z"}
    return engine.api("POST", "/backfills", {"dag_id": dag_id} | dates | options)["id"]


def wait_for_backfill(engine, number):
    until(lambda: engine.get(f"/backfills/{number}")["completed_at"])


def test_clearing_reaches_as_far_as_asked_and_keeps_each_try(engine):
    engine.add("reach", daily("reach", LINE, catchup=True))
    first, second, third = engine.wait_for_runs("reach", 3)
    second.clear("b", include_upstream=True, include_past=True)
    assert (tries(first), tries(second)) == ({"a": 2, "b": 2, "c": 1},) * 2
    second.clear("b", include_downstream=True, include_future=True)
    assert [tries(run)["c"] for run in (first, second, third)] == [1, 2, 2]
    second.clear(only_failed=True)
    history = engine.get(f"{second.path}/taskInstances/b/tries")["task_instances"]
    assert [(row["try_number"], row["state"]) for row in history] == [(1, "success"), (2, "success"), (3, "success")]
    assert all(f"echo {number}" in second.log("b", number) for number in (1, 2, 3))


def test_clearing_or_marking_a_running_task_stops_its_process(engine):
    source = """
with DAG("halted"):
    @task(on_failure_callback=lambda context: note("halted_callback", context["ti"].try_number))
    def forever():
        note("halted", os.getpid())
        time.sleep(100)
    forever()
"""
    engine.add("halted", HEAD + source)
    run = engine.trigger("halted")
    until(lambda: noted(engine, "halted"))
    run.clear("forever")
    pids = until(lambda: len(lines := noted(engine, "halted")) == 2 and lines)
    assert run.mark("forever", "failed").wait().state == "failed"
    until(lambda: not any(psutil.pid_exists(int(pid)) for pid in pids))
    assert until(lambda: noted(engine, "halted_callback")) == ["2"]


def test_a_cleared_run_takes_on_the_latest_version_and_history_outlives_a_task(engine):
    engine.add(
        "latest", HEAD + 'with DAG("latest"):\n    EmptyOperator(task_id="gone")\n    EmptyOperator(task_id="kept")'
    )
    run = engine.trigger("latest").wait()
    engine.write(
        "latest.py", HEAD + 'with DAG("latest"):\n    EmptyOperator(task_id="kept")\n    EmptyOperator(task_id="new")'
    )
    until(lambda: engine.request("GET", "/dags/latest/tasks/new").ok)
    assert tries(run) == {"gone": 1, "kept": 1}
    assert tries(run.clear("kept")) == {"gone": 1, "kept": 2, "new": 1}


def test_clearing_follows_an_external_task_marker(engine):
    source = """
from airflow.providers.standard.sensors.external_task import ExternalTaskMarker
with DAG("marked"):
    EmptyOperator(task_id="there") >> EmptyOperator(task_id="beyond")
with DAG("marking"):
    EmptyOperator(task_id="here") >> ExternalTaskMarker(task_id="m", external_dag_id="marked", external_task_id="there")
"""
    engine.add("marking", HEAD + source)
    there, here = (engine.trigger(name, logical_date="2024-01-01T00:00:00Z").wait() for name in ("marked", "marking"))
    here.clear("here", include_downstream=True)
    assert tries(there) == {"there": 2, "beyond": 2}


def test_a_backfill_reprocesses_only_what_it_is_told_to(engine):
    body = """    BashOperator(task_id="a", bash_command='[ {{ ds }}-{{ ti.try_number }} != 2024-01-02-1 ]')\n"""
    engine.add("again", daily("again", body))
    for options, expected in [
        ({"last": 2}, [1, 1]),
        ({"reprocess_behavior": "none"}, [1, 1, 1]),
        ({"reprocess_behavior": "failed"}, [1, 2, 1]),
        ({"reprocess_behavior": "completed"}, [2, 3, 2]),
    ]:
        wait_for_backfill(engine, backfill(engine, "again", **options))
        assert [tries(run)["a"] for run in engine.runs("again")] == expected
    assert tries(engine.runs("again")[0].clear("a")) == {"a": 3}


def test_a_backfill_has_its_own_limit_and_order_and_can_be_paused_and_cancelled(engine):
    body = "    @task\n    def work(ds):\n        wait_for(f'fill {ds}')\n    work()\n"
    engine.add("fill", daily("fill", body))
    number = backfill(engine, "fill", max_active_runs=1, run_backwards=True)
    first, second, third = engine.runs("fill")
    third.wait_for("work", "running")
    assert "max_active_runs allows 1" in second.reasons("work")
    engine.api("PUT", f"/backfills/{number}/pause")
    (engine.scratch / "fill 2024-01-03").touch()
    assert third.wait().state == "success"
    assert "is paused" in second.reasons("work")
    engine.api("PUT", f"/backfills/{number}/unpause")
    second.wait_for("work", "running")
    engine.api("PUT", f"/backfills/{number}/cancel")
    (engine.scratch / "fill 2024-01-02").touch()
    assert (first.wait().state, second.wait().state) == ("failed", "success")


def test_a_backfill_of_some_tasks(engine):
    engine.add("some", daily("some", LINE))
    wait_for_backfill(engine, backfill(engine, "some", last=1, task_ids=["b"]))
    (run,) = engine.runs("some")
    assert (run.state, tries(run)) == ("success", {"b": 1})
    wait_for_backfill(engine, backfill(engine, "some", last=1, reprocess_behavior="completed"))
    assert tries(run) == {"a": 1, "b": 2, "c": 1}
    wait_for_backfill(engine, backfill(engine, "some", last=1, reprocess_behavior="completed", task_ids=["c"]))
    assert tries(run) == {"a": 1, "b": 2, "c": 2}


def test_a_large_xcom_lives_in_a_file_for_as_long_as_its_row(engine):
    source = """
with DAG("large"):
    @task
    def make():
        return {"text": "é" * 100_000, "pair": (1, 2)}
    @task
    def use(value):
        return value == {"text": "é" * 100_000, "pair": (1, 2)}
    use(make())
"""

    def files():
        return {path for path in (engine.home / ".downwind" / "xcom").rglob("*") if path.is_file()}

    run = engine.play("large", HEAD + source)
    before = files()
    assert (run.xcom("use"), len(run.xcom("make")["text"]), len(before)) == (True, 100_000, 1)
    run.clear("make").wait()
    assert len(files()) == 1
    assert files() != before
    engine.api("DELETE", run.path)
    assert not files()

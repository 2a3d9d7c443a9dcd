"""What takes a scheduler and a worker."""

import re

from tests.support.waiting import until

DAG = """
    from datetime import timedelta
    from airflow.sdk import DAG, Asset, task
    from airflow.providers.standard.operators.bash import BashOperator

    with DAG("live"):
        @task(retries=1, retry_delay=timedelta(0), outlets=[Asset("made")])
        def flaky(ti):
            print("try", ti.try_number)
            assert ti.try_number > 1

        flaky() >> BashOperator(task_id="held", bash_command="echo {{ run_id }}", pool="shut", pool_slots=2)

    with DAG("after", schedule=Asset("made")):
        BashOperator(task_id="t", bash_command="true")
"""
PLUGIN = """
from airflow.plugins_manager import AirflowPlugin

def twice(x):
    return 2 * x

class Mine(AirflowPlugin):
    name = "mine"
    macros = [twice]
"""


def metrics(engine):
    return {
        name: float(value)
        for name, value in re.findall(r"^downwind_(.*) (\S+)$", engine.http.get(f"{engine.url}/metrics").text, re.M)
    }


def test_a_run_can_be_watched_from_outside(engine):
    engine.api("POST", "/pools", {"name": "shut", "slots": 0})
    engine.add("live", DAG)
    metrics(engine)
    run = engine.trigger("live", dag_run_id="r").wait_for("held", "scheduled")
    flaky = f"{run.path}/taskInstances/flaky"
    assert [one["state"] for one in engine.get(f"{flaky}/tries")["task_instances"]] == ["failed", "success"]
    for number in (1, 2):
        assert f"try {number}" in [line["event"] for line in engine.get(f"{flaky}/logs/{number}")["content"]]
    assert "'shut'" in run.reasons("held")
    assert all(
        "'shut'" in engine.get(f"{path}/why")["sentence"]
        for path in ("/dags/live", run.path, f"{run.path}/taskInstances/held")
    )
    assert engine.get("/pools/shut")["scheduled_slots"] == 2
    assert "is running" in engine.request("DELETE", "/dags/live").json()["detail"]

    [after] = engine.wait_for_runs("after", 1)
    [event] = engine.get(f"{after.path}/upstreamAssetEvents")["asset_events"]
    assert (event["source_task_id"], event["created_dagruns"][0]["run_id"]) == ("flaky", after.run_id)
    expected = {
        "queue_depth": 1,
        'pool_slots_wanted{pool="shut"}': 2,
        'runs{state="running"}': 1,
        'tasks_ended_total{dag_id="live",state="up_for_retry"}': 1,
        'runs_ended_total{dag_id="after",state="success"}': 1,
        'up{part="scheduler"}': 1,
    }
    assert {name: metrics(engine)[name] for name in expected} == expected

    engine.api("PATCH", run.path, {"note": "kept"})
    engine.api("PATCH", "/pools/shut", {"slots": 2})
    assert run.wait().record["note"] == "kept"
    assert run.tasks["held"]["rendered_fields"]["bash_command"] == "echo r"
    final = metrics(engine)
    assert (final["queue_depth"], final["scheduling_delay_seconds_count"] >= 3) == (0, True)
    until(lambda: {part["status"] for part in engine.get("/monitor/health").values()} == {"healthy"}, "health")
    assert engine.get("/jobs", is_alive=True)["total_entries"] == 3


def test_a_worker_tests_connections_and_lists_plugins(new_engine):
    engine = new_engine()
    engine.env["AIRFLOW__CORE__TEST_CONNECTION"] = "Enabled"
    (engine.home / "plugins").mkdir()
    (engine.home / "plugins" / "mine.py").write_text(PLUGIN)
    (engine.home / "plugins" / "bad.py").write_text(PLUGIN + "raise ValueError('no good')")
    engine.start()
    until(lambda: engine.get("/monitor/health")["scheduler"]["status"] == "healthy", "a scheduler")
    [plugin] = engine.get("/plugins")["plugins"]
    assert (plugin["name"], plugin["macros"][0].endswith("twice")) == ("mine", True)
    assert "no good" in engine.get("/plugins/importErrors")["import_errors"][0]["error"]

    good = {"connection_id": "c", "conn_type": "sqlite", "host": str(engine.scratch / "db")}
    assert engine.api("POST", "/connections/test", good)["status"] is True
    assert (
        engine.api("POST", "/connections/test", good | {"host": str(engine.scratch / "no" / "db")})["status"] is False
    )
    assert engine.get("/connections")["total_entries"] == 0
    queued = engine.api("POST", "/connections/enqueue-test", good | {"commit_on_success": True})
    engine.http.headers["Airflow-Connection-Test-Token"] = queued["token"]
    until(lambda: engine.get("/connections/enqueue-test")["state"] == "success", "the test")
    assert engine.get("/connections/c")["host"] == good["host"]


def test_health_and_requests_tell_of_a_database_that_is_down(new_api, own_postgres):
    api = new_api(own_postgres.new_database())
    assert api.get("/monitor/health")["scheduler"] == {"status": "unhealthy", "latest_scheduler_heartbeat": None}
    own_postgres.stop()
    assert api.get("/monitor/health")["metadatabase"] == {"status": "unhealthy"}
    assert "database" in api.refused(503, "GET", "/dags")
    own_postgres.start()
    assert api.get("/dags")["total_entries"] == 0


def test_a_schedule_is_put_in_words_and_an_executor_config_is_shown(new_engine):
    source = """
        from airflow.sdk import DAG, task

        with DAG("worded", schedule="30 6 * * 1-5"):
            task(lambda: 1, task_id="one", executor_config={"gpus": 2})()
    """
    engine = new_engine().start()
    engine.play("worded", source)
    assert engine.get("/dags/worded")["timetable_description"] == "Weekdays at 06:30 UTC"
    instances = engine.get("/dags/worded/dagRuns/~/taskInstances")["task_instances"]
    assert {instance["executor_config"] for instance in instances} == {"{'gpus': 2}"}

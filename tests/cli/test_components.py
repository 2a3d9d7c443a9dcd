import json
import subprocess

import pytest

from tests.support.engine import DOWNWIND
from tests.support.servers import free_port
from tests.support.waiting import until

DEFERRING = """
from datetime import timedelta
from airflow.sdk import DAG, task
from airflow.providers.standard.sensors.time_delta import TimeDeltaSensor
with DAG("d"):
    TimeDeltaSensor(task_id="wait", delta=timedelta(seconds=1), deferrable=True) >> task(lambda: 1, task_id="go")()
"""


@pytest.fixture
def start(idle):
    started = []

    def start(*words):
        with (idle.engine.home / "output.log").open("a") as log:
            started.append(subprocess.Popen([DOWNWIND, *words], env=idle.engine.env, stdout=log, stderr=log))
        return started[-1]

    yield start
    idle.engine.kill()
    for process in started:
        process.wait()


def test_airflows_four_commands_make_an_installation(idle, start):
    engine, port = idle.engine, free_port()
    engine.env["AIRFLOW__LOGGING__JSON_LOGS"] = "True"
    engine.write("d.py", DEFERRING)
    assert "No alive jobs found" in idle("jobs", "check", status=1)

    processes = [start(name) for name in ("triggerer", "dag-processor", "scheduler")]
    engine.process, engine.url = start("api-server", "--port", str(port)), f"http://127.0.0.1:{port}"
    until(engine._log_in)
    engine.wait_for_dag("d")
    assert engine.trigger("d").wait().state == "success"
    idle("jobs", "check", "--job-type", "TriggererJob", "--local")

    for process in (*processes, engine.process):
        process.terminate()
        assert process.wait() == 0, engine.output
    until(lambda: not engine.processes())
    events = [json.loads(line)["event"] for line in engine.output.splitlines() if line.startswith("{")]
    assert any(event.endswith(": success") for event in events)


def test_a_worker_on_its_own_and_one_that_stands_by(idle, start):
    engine, pid_file = idle.engine, idle.engine.home / "scheduler.pid"
    engine.write("d.py", DEFERRING)
    scheduler = start("scheduler", "--no-worker", "--pid", str(pid_file))
    until(lambda: engine.cli("jobs", "check", "--job-type", "SchedulerJob").returncode == 0)
    assert pid_file.read_text() == f"{scheduler.pid}\n"
    idle("dags", "trigger", "d", "-r", "first")
    assert "no worker is taking tasks" in idle("why", "d", "first", "go")

    first = start("worker")
    until(lambda: "Starting the worker" in engine.output)
    start("worker")
    until(lambda: "Standing by" in engine.output)
    first.terminate()
    assert first.wait() == 0
    idle("dags", "trigger", "d", "--wait")


def test_the_database_commands(idle):
    assert "up to date" in idle("db", "migrate")
    assert idle.rows("info")[0]["status"] == "No scheduler is running."
    idle.engine.env["DOWNWIND_DATABASE_URL"] = f"postgresql://me:hunter2@127.0.0.1:{free_port()}/none"
    said = idle("db", "check", "--retry", "1", "--retry-delay", "0", status=1) + idle("info")
    assert said.count("cannot be used") == 3 and "hunter2" not in said

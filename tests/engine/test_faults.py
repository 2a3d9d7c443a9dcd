"""Processes that are really killed, and a database that really goes away."""

import psutil
import pytest
from sqlalchemy import update

from downwind.settings import Settings
from downwind.store import tables
from downwind.store.database import Database
from tests.support.dags import HEAD, noted
from tests.support.engine import DOWNWIND
from tests.support.patient import UNHARMED, begin, go
from tests.support.waiting import until


@pytest.mark.parametrize("victim", ["scheduler", "api"])
def test_a_task_outlives_the_scheduler_and_the_api(new_engine, database_url, victim):
    engine = new_engine(database_url)
    run = begin(engine)
    process = engine.component(victim)
    process.suspend()
    go(engine)
    until(lambda: noted(engine, "asking"))
    process.kill()
    until(lambda: "Starting it again" in engine.output)
    engine.http.close()
    assert run.wait().state == "success"
    assert noted(engine, "ran") == UNHARMED
    assert until(lambda: noted(engine, "called")) == ["back"]


@pytest.mark.parametrize("everything", [False, True])
def test_a_task_that_dies_with_its_worker_is_retried_and_no_success_runs_again(new_engine, database_url, everything):
    engine = new_engine(database_url)
    run = begin(engine)
    if everything:
        engine.kill()
        engine.start()
    else:
        engine.component("worker").kill()
    until(lambda: len(noted(engine, "ran")) == 3)
    go(engine)
    assert run.wait().state == "success"
    assert noted(engine, "ran") == ["before", "during 1", "during 2", "after yes"]
    assert len(noted(engine, "asking")) == 1, "the first try outlived its worker"


def test_a_process_that_standalone_did_not_start_is_left_no_zombie(new_engine):
    """Orphans fall to it as it starts, and always where it is a container's first process."""
    engine = new_engine()
    engine.program = engine.home / "entrypoint"
    engine.program.write_text(f'#!/bin/sh\nsleep 300 &\necho $! > "$SCRATCH/stray"\nexec "{DOWNWIND}" "$@"\n')
    engine.program.chmod(0o700)
    stray = psutil.Process(int(noted(engine.start(), "stray")[0]))
    stray.kill()
    until(lambda: not stray.is_running(), seconds=20)


def test_a_launch_that_had_not_begun_when_all_was_killed_uses_no_try(new_engine):
    source = """
from airflow.sdk import get_parsing_context
if get_parsing_context().dag_id:
    note("loading", "")
    wait_for("go")
with DAG("slow"):
    BashOperator(task_id="a", bash_command="true", retries=0)
"""
    engine = new_engine().start()
    engine.add("slow", HEAD + source)
    run = engine.trigger("slow")
    until(lambda: noted(engine, "loading"))
    engine.kill()
    go(engine)
    engine.start()
    assert (run.wait().state, run.tasks["a"]["try_number"]) == ("success", 1)


def test_a_callback_is_delivered_though_all_was_killed_in_the_middle_of_it(new_engine, database_url):
    source = """
def slow(context):
    note("called", "began")
    wait_for("go")
    note("called", "ended")
with DAG("calling"):
    BashOperator(task_id="a", bash_command="true", on_success_callback=slow)
"""
    engine = new_engine(database_url).start()
    engine.play("calling", HEAD + source)
    until(lambda: noted(engine, "called"))
    engine.kill()
    go(engine)
    engine.start()
    until(lambda: noted(engine, "called") == ["began", "began", "ended"])


def test_a_deferred_task_goes_on_after_a_power_cut(new_engine, database_url):
    source = """
with DAG("waits"):
    FileSensor(task_id="a", filepath=str(SCRATCH / "go"), deferrable=True, poke_interval=0.05)
"""
    engine = new_engine(database_url).start()
    engine.add("waits", HEAD + source)
    run = engine.trigger("waits").wait_for("a", "deferred")
    engine.kill()
    go(engine)
    engine.start()
    assert (run.wait().state, run.tasks["a"]["try_number"]) == ("success", 1)


def test_work_waits_for_postgres_to_come_back(new_engine, own_postgres):
    engine = new_engine(own_postgres.new_database())
    run = begin(engine)
    own_postgres.stop()
    go(engine)
    until(lambda: "The database is out of reach" in engine.output)
    own_postgres.start()
    until(lambda: len(noted(engine, "ran")) == 3)
    assert run.wait().state == "success"
    assert noted(engine, "ran") == UNHARMED


def test_a_task_is_handed_no_key_and_state_is_private(new_engine, database_url):
    source = """
from airflow.configuration import conf
with DAG("nosy"):
    @task
    def look():
        return [str(os.environ), Path("/proc/self/environ").read_text(), conf.get("core", "fernet_key", fallback="")]
    look()
"""
    engine, key = new_engine(database_url), "A" * 43 + "="
    engine.env |= {"AIRFLOW__CORE__FERNET_KEY_CMD": f"echo {key}", "AIRFLOW__API_AUTH__JWT_SECRET": "signing" * 10}
    seen = " ".join(engine.start().play("nosy", HEAD + source).xcom("look"))
    assert "SCRATCH" in seen
    assert not [secret for secret in (key, "signing" * 10, "DOWNWIND_DATABASE_URL", "only-for-tests") if secret in seen]
    assert (engine.home / ".downwind").stat().st_mode & 0o077 == 0


def test_a_dag_whose_runs_cannot_be_planned_is_paused_and_stops_no_other(new_engine, database_url):
    engine = new_engine(database_url).start()
    engine.add("damaged", HEAD + 'dag = DAG("damaged", is_paused_upon_creation=True)')
    engine.trigger("damaged")
    database = Database(Settings(engine.env))
    with database.write() as tx:
        tx.execute(update(tables.runs).values(run_type="nonsense"))
    database.close()
    engine.api("PATCH", "/dags/damaged", {"is_paused": False})
    (warning,) = until(lambda: engine.get("/dagWarnings")["dag_warnings"])
    assert "planning its runs raised ValueError" in warning["message"]
    run = engine.play("sound", HEAD + 'with DAG("sound"):\n    BashOperator(task_id="a", bash_command="true")')
    assert (run.state, engine.get("/dags/damaged")["is_paused"]) == ("success", True)


def test_an_executor_that_downwind_lacks_is_refused(new_engine):
    engine = new_engine()
    engine.env["AIRFLOW__CORE__EXECUTOR"] = "LocalExecutor,airflow.providers.edge3.executors.EdgeExecutor"
    done = engine.cli("scheduler")
    assert done.returncode and "names EdgeExecutor, which Downwind lacks" in done.stderr


def test_standalone_keeps_off_the_cluster_of_an_airflow_home(new_engine):
    engine = new_engine()
    (engine.home / "airflow.cfg").write_text("[core]\nexecutor = CeleryExecutor\n")
    assert "Every task runs on this machine" in engine.start().output
    source = """
        from airflow.sdk import DAG, task
        with DAG("d"):
            task(lambda: 1, task_id="t", executor="CeleryExecutor")()
    """
    assert engine.play("d", source).state == "success"

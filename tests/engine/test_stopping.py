"""Stopping `standalone`, and starting it where it cannot run."""

import signal
import socket
import subprocess
import sys

import pytest

from downwind.cli import parts
from downwind.settings import Settings
from tests.support.dags import HEAD, noted
from tests.support.patient import UNHARMED, begin, go
from tests.support.waiting import until


def test_stopping_lets_running_tasks_finish_and_starts_no_more(new_engine):
    engine = new_engine()
    run = begin(engine)
    engine.process.send_signal(signal.SIGINT)
    until(lambda: "Running tasks have 30 s to finish" in engine.output)
    go(engine)
    assert engine.process.wait() == 0
    until(lambda: not engine.processes())
    engine.start()
    assert {name: row["try_number"] for name, row in run.wait().tasks.items()} == {"before": 1, "during": 1, "after": 1}
    assert noted(engine, "ran") == UNHARMED


def test_stopping_twice_does_not_wait(new_engine):
    engine = new_engine()
    engine.env["DOWNWIND_STOP_GRACE"] = "1000"
    run = begin(engine)
    worker = engine.component("worker")
    worker.suspend()  # As on a busy machine, where it hears of both requests at once.
    until(lambda: worker.status() == "stopped")
    engine.process.terminate()
    until(lambda: "Stopping." in engine.output)
    engine.process.terminate()
    until(lambda: "Stopping now." in engine.output)
    worker.resume()
    assert engine.process.wait() == 0
    until(lambda: not engine.processes())
    assert "the worker is shutting down" in run.log("during")
    go(engine)
    engine.start()
    assert (run.wait().state, noted(engine, "ran")) == ("success", ["before", "during 1", "during 2", "after yes"])


def test_stopping_again_ends_a_worker_that_does_not_answer(new_engine):
    engine = new_engine()
    begin(engine)
    engine.component("worker").suspend()
    until(lambda: engine.process.terminate() or engine.process.poll() is not None)
    until(lambda: not engine.processes())


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_result_that_the_scheduler_could_not_take_before_the_stop_is_kept(new_engine, is_moved):
    source = """
with DAG("brief"):
    @task
    def a():
        note("ran", "a")
        wait_for("go")
        return "kept"
    a()
"""
    engine = new_engine().start()
    engine.add("brief", HEAD + source)
    run = engine.trigger("brief")
    until(lambda: noted(engine, "ran"))
    scheduler = engine.component("scheduler")
    engine.process.terminate()
    until(lambda: "Stopping." in engine.output)
    scheduler.kill()
    go(engine)
    assert engine.process.wait() == 0
    if is_moved:
        other = f"sqlite:///{engine.scratch}/other.db"
        assert [engine.cli("db", *words).returncode for words in (("copy", other), ("reset", "--yes"))] == [0, 0]
        engine.env["DOWNWIND_DATABASE_URL"] = other
    engine.start()
    assert (run.wait().state, run.xcom("a"), noted(engine, "ran")) == ("success", "kept", ["a"])


def test_killing_standalone_alone_fails_no_task_and_it_can_start_again_at_once(new_engine):
    engine = new_engine()
    run = begin(engine)
    before = [engine.component(name) for name in ("api", "scheduler", "worker")]
    before[-1].suspend()  # The kernel then wakes it with SIGHUP.
    until(lambda: before[-1].status() == "stopped")
    engine.process.kill()
    engine.process.wait()
    before[-1].resume()
    engine.start()
    until(lambda: "Standing by" in engine.output, lambda: engine.output)
    later = engine.trigger(run.dag_id)
    until(lambda: "No worker is taking tasks" in str(later.reasons("before")))
    later.mark("before", "failed")
    told = engine.cli("why", run.dag_id, run.run_id, "during").stdout
    assert "it has been running since" in told and "Also: No worker is taking tasks" in told
    go(engine)
    until(lambda: not set(before) & set(engine.processes()))
    assert (run.wait().state, noted(engine, "ran")) == ("success", UNHARMED)


def test_a_scheduler_that_is_stopped_within_a_turn_commits_it_and_resigns(new_engine, database_url):
    """An exception there could leave it holding the lock that it needs to resign."""
    program = """
import signal
from downwind.scheduler.service import serve
from downwind.settings import Settings
from downwind.store import leadership
from downwind.store.database import Database

def renew(tx, **_):
    signal.raise_signal(signal.SIGTERM)
    tx.after_commit.append(lambda: print("committed"))

leadership.renew = renew
serve(database := Database(Settings()))
with database.read() as tx:
    print(leadership.get(tx).holder)
"""
    said = subprocess.check_output([sys.executable, "-c", program], env=new_engine(database_url).env, text=True)
    assert said.split() == ["committed", "None"]


def test_a_scheduler_whose_turn_never_ends_still_stops(new_engine):
    program = """
import signal
from downwind.scheduler import service, stopping
from downwind.settings import Settings
from downwind.store import leadership
from downwind.store.database import Database

def renew(tx, **_):
    signal.raise_signal(signal.SIGTERM)
    while True:
        signal.pause()

leadership.renew, stopping._PATIENCE = renew, 1
service.serve(Database(Settings()))
"""
    assert subprocess.run([sys.executable, "-c", program], env=new_engine().env).returncode == -signal.SIGALRM


def test_a_port_that_is_let_go_in_a_moment_is_waited_for(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as former:
        address = former.getsockname()
        monkeypatch.setattr(parts.time, "sleep", lambda _: former.close())
        with parts.listen(Settings({"DOWNWIND_HOME": str(tmp_path), "AIRFLOW__API__PORT": str(address[1])})) as taken:
            assert taken.getsockname() == address


def test_a_second_start_and_a_taken_port_are_refused(new_engine):
    engine, other = new_engine().start(), new_engine()
    assert "already running" in engine.cli("standalone").stderr
    with socket.create_server(("127.0.0.1", int(other.env["AIRFLOW__API__PORT"]))):
        refused = other.cli("standalone")
    assert (refused.returncode, "AIRFLOW__API__PORT" in refused.stderr) == (1, True)

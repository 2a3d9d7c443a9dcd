"""A disk that fills, a database file that is locked, and a machine that sleeps."""

import contextlib
import glob
import sqlite3
import time
from datetime import datetime, timedelta
from pathlib import Path

import psutil
import pytest

from downwind.cli.main import main
from tests.support.dags import HEAD, noted
from tests.support.engine import DOWNWIND
from tests.support.needs import AS_ROOT, need, works
from tests.support.patient import UNHARMED, begin, go
from tests.support.waiting import until

_UNSHARE = "unshare --mount" + ("" if AS_ROOT else " --map-root-user")


def start_through(engine, script):
    engine.program = engine.home / "start"
    engine.program.write_text(f"#!/bin/sh\n{script}\n")
    engine.program.chmod(0o700)


@pytest.fixture
def cramped(new_engine):
    """An engine whose state is on a disk of 64 MB, which only its own processes see."""
    need(works(*_UNSHARE.split(), "true"), "a mount namespace")
    engine = new_engine()
    state = engine.home / ".downwind"
    state.mkdir()
    mount = f"mount -t tmpfs -o size=64m,mode=700 none {state}"
    start_through(engine, f"exec {_UNSHARE} sh -c '{mount} && exec {DOWNWIND} standalone'")
    return engine


def disk_of(engine):
    return Path(f"/proc/{engine.process.pid}/root{engine.home}/.downwind")


def fill(disk):
    with pytest.raises(OSError, match="No space left"), (disk / "ballast").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(1 << 16))


def test_work_waits_while_the_disk_is_full_and_nothing_is_lost(cramped):
    run = begin(cramped)
    fill(disk_of(cramped))
    go(cramped)
    until(lambda: "disk is full" in cramped.output, lambda: cramped.output)
    refused = cramped.request("POST", "/dags/patient/dagRuns", {"logical_date": None})
    assert (refused.status_code, run.state) == (503, "running")
    (disk_of(cramped) / "ballast").unlink()
    assert (run.wait().state, noted(cramped, "ran")) == ("success", UNHARMED)
    assert "Traceback" not in cramped.output, cramped.output


def test_every_component_comes_back_from_a_kill_on_a_full_disk(cramped):
    run = begin(cramped)
    fill(disk_of(cramped))
    for name in ("worker", "api", "scheduler"):
        cramped.component(name).kill()
    # The files of the dead may free just enough room to go on.
    until(lambda: "disk is full" in cramped.output or "during 2" in noted(cramped, "ran"), lambda: cramped.output)
    cramped.http.close()
    assert run.state == "running"
    (disk_of(cramped) / "ballast").unlink()
    go(cramped)
    assert (run.wait().state, noted(cramped, "ran")) == ("success", ["before", "during 1", "during 2", "after yes"])


def test_a_log_or_a_result_that_would_fill_the_disk_leaves_room_for_the_database(cramped):
    source = """
with DAG("greedy"):
    @task
    def hoard():
        return "x" * 70_000_000
    flood = BashOperator(task_id="flood", bash_command="true", trigger_rule="all_done",
        pre_execute=lambda context: os.system(f"yes {'x' * 200} | head -c 70000000"))
    hoard() >> flood >> BashOperator(task_id="after", bash_command="true")
"""
    run = cramped.start().play("greedy", HEAD + source)
    assert run.states == {"hoard": "failed", "flood": "success", "after": "success"}
    assert not list((disk_of(cramped) / "xcom").iterdir())
    (log,) = disk_of(cramped).glob("logs/**/*flood*/*.log")
    assert "The disk is nearly full" in log.read_text()[-500:]
    assert "disk is full" not in cramped.output


def test_output_that_cannot_be_written_stops_nothing(new_engine):
    engine = new_engine()
    engine.env["AIRFLOW__LOGGING__BASE_LOG_FOLDER"] = "/dev/full"
    start_through(engine, f"exec {DOWNWIND} standalone >/dev/full 2>&1")
    run = begin(engine)
    engine.component("scheduler").kill()
    go(engine)
    assert (run.wait().state, noted(engine, "ran")) == ("success", UNHARMED)


def test_work_waits_while_another_program_locks_the_sqlite_file(new_engine):
    engine = new_engine()
    run = begin(engine)
    with contextlib.closing(sqlite3.connect(engine.home / ".downwind" / "downwind.db", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        go(engine)
        until(lambda: "database is locked" in engine.output, lambda: engine.output, seconds=30)
        assert run.state == "running"
    assert (run.wait().state, noted(engine, "ran")) == ("success", UNHARMED)


def test_an_api_that_starts_during_an_outage_says_so_and_comes_up_after_it(new_engine):
    engine = new_engine()
    assert engine.cli("db", "migrate").returncode == 0
    with contextlib.closing(sqlite3.connect(engine.home / ".downwind" / "downwind.db", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        start_through(engine, f"exec {DOWNWIND} api-server")
        engine.spawn()
        until(lambda: "Starting it again" in engine.output, lambda: engine.output, seconds=30)
    until(lambda: "Downwind is at" in engine.output, lambda: engine.output)
    assert "The database failed: database is locked" in engine.output and "Traceback" not in engine.output


def test_a_command_says_that_the_file_is_locked(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DOWNWIND_HOME", str(tmp_path))
    monkeypatch.delenv("DOWNWIND_DATABASE_URL", raising=False)
    monkeypatch.setattr("downwind.store.backends.sqlite._BUSY_TIMEOUT", 0)
    assert main(["db", "migrate"]) == 0
    with contextlib.closing(sqlite3.connect(tmp_path / ".downwind" / "downwind.db", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert main(["pools", "set", "small", "1", ""]) == 1
    assert "The database failed: database is locked" in capsys.readouterr().err


def test_a_machine_that_wakes_from_sleep_loses_no_task_and_makes_each_missed_run_once(new_engine):
    source = """
from airflow.sdk import get_parsing_context
if get_parsing_context().task_id == "loads":
    note("loading", "")
    wait_for("go")
with DAG("sleepy"):
    FileSensor(task_id="waits", filepath=str(SCRATCH / "go"), deferrable=True, poke_interval=0.05)
    BashOperator(task_id="loads", bash_command="true")
for name, catchup in (("all", True), ("latest", False)):
    globals()[name] = DAG(name, schedule="@daily", catchup=catchup, start_date=datetime.fromisoformat("%s"))
    EmptyOperator(task_id="a", dag=globals()[name])
"""
    libraries = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    need(libraries, "libfaketime")
    engine, patience = new_engine(), 3
    clock, today = engine.home / "clock", datetime(2030, 6, 10)

    def set_clock(moment):
        engine.write("../clock", f"{moment.timestamp() - time.time():+.0f}")

    set_clock(today + timedelta(hours=12))
    engine.env |= {
        "LD_PRELOAD": libraries[0],
        "FAKETIME_TIMESTAMP_FILE": str(clock),
        "FAKETIME_CACHE_DURATION": "1",
        "AIRFLOW__API_AUTH__JWT_EXPIRATION_TIME": "1000000",
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": str(patience),
        "AIRFLOW__TRIGGERER__TRIGGERER_HEALTH_CHECK_THRESHOLD": str(patience),
    }
    patient = begin(engine)
    engine.add("sleepy", HEAD + source % today.date())
    engine.wait_for_runs("latest", 1)
    sleepy = engine.trigger("sleepy").wait_for("waits", "deferred")
    until(lambda: noted(engine, "loading"))
    processes = engine.processes()
    for action in (psutil.Process.suspend, psutil.Process.resume):
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                action(process)
        if action is psutil.Process.suspend:
            set_clock(today + timedelta(days=3, hours=12))
            time.sleep(patience + 0.2)
    engine.http.close()
    go(engine)
    assert (patient.wait().state, noted(engine, "ran")) == ("success", UNHARMED)
    assert (sleepy.wait().state, len(noted(engine, "loading"))) == ("success", 1)
    assert "The triggerer" not in sleepy.log("waits")
    for dag_id, days in (("all", [10, 11, 12, 13]), ("latest", [10, 13])):
        engine.wait_for_runs(dag_id, len(days))
        assert [int(run.record["logical_date"][8:10]) for run in engine.runs(dag_id)] == days

"""Two schedulers, each with a worker of its own, and tasks under LocalExecutor."""

import contextlib
import signal
import time

import psutil
import psycopg
import pytest

from downwind.core.messages import Hello, Pulse
from downwind.scheduler.election import Candidate
from downwind.settings import Settings
from downwind.store.database import Database
from tests.support.cluster import Cluster
from tests.support.waiting import until

DAG = """
    import os, pathlib, time
    from airflow.sdk import DAG, Variable, task
    from airflow.providers.standard.sensors.filesystem import FileSensor

    scratch = pathlib.Path(os.environ["SCRATCH"])

    def note(text):
        with (scratch / "notes").open("a") as notes:
            print(text, file=notes)

    with DAG("relay"):
        @task(retries=1, retry_delay=0, on_success_callback=lambda _: note("called back"))
        def long():
            note(f"began {os.getpid()}")
            while not (scratch / "go").exists():
                time.sleep(0.05)
            Variable.set("baton", os.environ["MACHINE"])
            return os.environ["MACHINE"]

        @task
        def after(earlier):
            return [earlier, Variable.get("baton"), os.environ["MACHINE"]]

        waits = FileSensor(task_id="waits", filepath=str(scratch / "go"), poke_interval=0.1, deferrable=True)
        waits >> after(long())
"""


@pytest.fixture
def cluster(tmp_path, postgres_url):
    made = Cluster(tmp_path, postgres_url)
    made.env["AIRFLOW_CONN_FS_DEFAULT"] = "fs://"
    try:
        yield made.start()
    finally:
        made.kill()


def begin(cluster):
    cluster.add("relay", DAG)
    run = cluster.trigger("relay").wait_for("waits", "deferred")
    until((cluster.scratch / "notes").exists)
    return run


def finish(run):
    (run.engine.scratch / "go").touch()
    assert run.wait().state == "success"
    until(lambda: not run.engine.query("SELECT * FROM leases"), "the leases to go")
    until(lambda: not run.engine.query("SELECT * FROM errands"), "the callback")
    return [line.split()[0] for line in (run.engine.scratch / "notes").read_text().splitlines()]


def test_a_standby_takes_over_from_a_frozen_leader_whose_tasks_carry_on(cluster):
    cluster.start_on("second", "scheduler")
    cluster.wait_for_standby()
    run = begin(cluster)  # Its launch comes after the token that the worker will need.
    frozen = cluster.scheduler_of(cluster.machines["first"])
    frozen.send_signal(signal.SIGSTOP)
    # As if it had frozen in the middle of a turn, holding the lock that every writer needs.
    with contextlib.suppress(psycopg.Error), psycopg.connect(cluster.env["DOWNWIND_DATABASE_URL"]) as stalled:
        stalled.execute("SELECT * FROM downwind.leadership FOR UPDATE SKIP LOCKED")
        until(lambda: cluster.leader() == "second", "the standby to lead")
    until(lambda: cluster.query("SELECT * FROM leases WHERE beats > 0"), "the old worker's heartbeat")
    frozen.send_signal(signal.SIGCONT)
    until(lambda: "Another scheduler has taken over" in cluster.output)
    assert finish(run) == ["began", "called"]
    assert run.xcom("after") == ["first", "first", "second"] and cluster.leader() == "second"
    assert {row["try_number"] for row in run.tasks.values()} == {1}


@pytest.mark.timeout(60)
def test_a_candidate_outlasts_a_writer_that_stalls_while_it_waits(tmp_path, postgres_url):
    database = Database(Settings({"DOWNWIND_HOME": str(tmp_path), "DOWNWIND_DATABASE_URL": postgres_url}))
    with contextlib.closing(psycopg.connect(postgres_url)) as stalled, contextlib.closing(Candidate(database)) as one:
        stalled.execute("SELECT * FROM downwind.leadership FOR UPDATE")
        assert one.win(time.sleep) == 1
    database.close()


def test_a_scheduler_in_the_same_home_takes_over_the_worker_of_a_frozen_one(cluster):
    run, first = begin(cluster), cluster.machines["first"]
    cluster.start_on("first", "scheduler", "--no-worker")
    cluster.scheduler_of(first).send_signal(signal.SIGSTOP)
    assert finish(run) == ["began", "called"]
    assert run.xcom("after") == ["first"] * 3


def test_a_restart_beside_a_standby_keeps_the_lead_and_the_tasks(cluster):
    cluster.start_on("second", "scheduler")
    run = begin(cluster)
    cluster.wait_for_standby()
    cluster.scheduler_of(cluster.machines["first"]).kill()
    assert finish(run) == ["began", "called"]
    assert run.xcom("after") == ["first"] * 3


def test_tasks_and_triggers_move_off_a_machine_that_died(tmp_path, postgres_url):
    cluster = Cluster(tmp_path, postgres_url)
    cluster.env |= {"AIRFLOW_CONN_FS_DEFAULT": "fs://", "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "3"}
    try:
        cluster.start().start_on("second", "scheduler")
        run = begin(cluster)
        cluster.wait_for_standby()
        first_try = psutil.Process(int((cluster.scratch / "notes").read_text().split()[1]))
        cluster.crash("first")
        until(lambda: run.tasks["long"]["try_number"] == 2, lambda: cluster.output)
        assert finish(run) == ["began", "began", "called"] and first_try not in cluster.processes()
        assert run.xcom("after") == ["second"] * 3 and run.tasks["waits"]["try_number"] == 1
    finally:
        cluster.kill()


def test_a_leader_with_no_standby_says_so_to_a_worker_that_may_remember_one(tmp_path):
    """Else that worker would miss the pulse of the last leader, take itself for cut off, and stop its tasks."""
    with Cluster(tmp_path, None).as_worker(Hello("worker")) as orders:
        assert Pulse() in orders


def test_only_a_writer_may_not_stand_idle_for_ever(tmp_path, postgres_url):
    database = Database(Settings({"DOWNWIND_HOME": str(tmp_path), "DOWNWIND_DATABASE_URL": postgres_url}))
    for begin, limit in ((database.write, "2min"), (database.read, "0")):
        with begin() as tx:
            assert tx.connection.exec_driver_sql("SHOW idle_in_transaction_session_timeout").scalar() == limit

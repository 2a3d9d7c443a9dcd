"""A Celery cluster under load, with its workers on networks of their own, while each of its parts fails in turn."""

import json
import os
import threading
from collections import Counter, defaultdict
from datetime import UTC, datetime
from itertools import pairwise

import pytest

from downwind.settings import Settings
from downwind.store.database import Database
from tests.support import invariants
from tests.support.brokers import Redis
from tests.support.celery import worker_environment
from tests.support.cluster import Cluster, Network
from tests.support.needs import need, works
from tests.support.waiting import until

# `make chaos` uses the default, and prints the delays.
TIMEOUT = os.environ.get("CHAOS_HEARTBEAT_TIMEOUT", "12")

DAGS = """
    import json, os, pathlib, signal, time
    from airflow.sdk import DAG, task

    scratch = pathlib.Path(os.environ["SCRATCH"])

    def note(ti, event):
        line = {"task": f"{ti.run_id}/{ti.task_id}/{ti.map_index}", "try": ti.try_number, "event": event}
        with (scratch / f"{ti.dag_id}.notes").open("a") as notes:
            notes.write(json.dumps(line | {"at": time.time(), "machine": os.environ["MACHINE"]}) + "\\n")

    with DAG("load", default_args={"retries": 5, "retry_delay": 0}):
        @task
        def step(number, ti):
            note(ti, "began")
            time.sleep(0.1)
            return number + 1

        @task
        def total(numbers, ti):
            note(ti, "began")
            return sum(numbers)

        total(step.expand(number=step.override(task_id="first").expand(number=[1, 2])))

    with DAG("long"):
        @task(retries=1, retry_delay=0)
        def stubborn(ti, run_id):
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            note(ti, "began")
            while ti.try_number == 1 and not (scratch / run_id).exists():
                note(ti, "alive")
                time.sleep(0.2)

        stubborn()
"""


@pytest.fixture
def network():
    need(works("unshare", "--net", "ip", "link"), "root and iproute2, to make network namespaces")
    with Network() as made:
        yield made


def notes(cluster, dag_id):
    path = cluster.scratch / f"{dag_id}.notes"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def begin_long(cluster, run_id):
    """Returns the run, and the machine that it is on."""
    run = cluster.trigger("long", dag_run_id=run_id)
    found = until(lambda: [one for one in notes(cluster, "long") if one["task"].startswith(run_id)])
    return run, found[0]["machine"]


def keep_busy(cluster, stop, made):
    while not stop.wait(0.2):
        try:
            if cluster.query("SELECT count(*) < 3 FROM runs WHERE dag_id = 'load' AND end_date IS NULL") == [(True,)]:
                made.append(cluster.trigger("load"))
        except Exception:  # The database is away.
            continue


@pytest.mark.timeout(400)
def test_every_run_ends_and_nothing_runs_twice_whatever_fails(tmp_path, network, own_postgres):
    cluster = Cluster(tmp_path, own_postgres.new_database(), network.hub, api_servers=2)
    stop, made = threading.Event(), []
    load = threading.Thread(target=keep_busy, args=(cluster, stop, made))

    def start_worker(name):
        cluster.start_on(
            name, "celery", "worker", "-H", name, env=worker_environment(cluster.env, name), enter=network.enter(name)
        )

    def flows():
        """Wait for work that was not yet done."""
        done = "SELECT count(*) FROM runs WHERE state = 'success' AND dag_id = 'load'"
        before = cluster.query(done)
        until(lambda: cluster.query(done) > before, lambda: f"a run to end:\n{cluster.output}", 90)

    def seconds_until(probe, what):
        began = datetime.now(UTC)
        until(probe, lambda: f"{what}:\n{cluster.output}", 90)
        print(f"{what}: {(datetime.now(UTC) - began).total_seconds():.1f} s")

    with Redis(network.hub) as broker:
        cluster.env |= {
            "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor",
            "AIRFLOW__CELERY__BROKER_URL": broker.url,
            "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": TIMEOUT,
        }
        cluster.write("chaos.py", DAGS)
        try:
            for name in ("north", "south"):
                start_worker(name)
            cluster.start().start_on("second", "scheduler")
            cluster.wait_for_dag("long")
            load.start()

            # One task lives through the loss of an API server, the leader, the broker and the database.
            survivor, _ = begin_long(cluster, "survivor")
            cluster.crash("api0")
            flows()
            cluster.crash("first")
            seconds_until(lambda: cluster.leader() == "second", "the standby leads")
            flows()
            broker.kill()
            broker.start()
            flows()
            own_postgres.stop()
            own_postgres.start()
            flows()
            (cluster.scratch / "survivor").touch()
            assert survivor.wait().tasks["stubborn"]["try_number"] == 1

            orphan, machine = begin_long(cluster, "orphan")
            cluster.crash(machine)
            seconds_until(lambda: orphan.tasks["stubborn"]["try_number"] == 2, "a dead worker's task is retried")
            start_worker(machine)
            assert orphan.wait().state == "success"

            stranded, machine = begin_long(cluster, "stranded")
            network.cut(machine)
            seconds_until(lambda: stranded.tasks["stubborn"]["try_number"] == 2, "a cut-off worker's task is retried")
            assert stranded.wait().state == "success"
            network.mend(machine)
            seen = len(notes(cluster, "load"))
            until(lambda: any(one["machine"] == machine for one in notes(cluster, "load")[seen:]), "its return", 90)

            stop.set()
            load.join()
            assert {run.wait().xcom("total") for run in made} == {7}
            until(lambda: not cluster.query("SELECT * FROM leases"), "the leases to go")
        finally:
            stop.set()
            cluster.kill()

    everything = sorted(notes(cluster, "load") + notes(cluster, "long"), key=lambda one: one["at"])
    starts = Counter((one["task"], one["try"]) for one in everything if one["event"] == "began")
    assert set(starts.values()) == {1}
    tries = defaultdict(list)
    for one in everything:
        tries[one["task"]].append(one["try"])
    assert all(earlier <= later for seen in tries.values() for earlier, later in pairwise(seen))
    invariants.check(Database(Settings(cluster.env)), quiet=True)
    assert "Traceback" not in cluster.output, cluster.output

"""Time Downwind on PostgreSQL, and with `--airflow` a tuned Airflow 3 after it. See docs/performance.md."""

import argparse
import contextlib
import json
import os
import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import psutil

from benchmarks.dags.stamps import LENGTH, WIDTH
from tests.support.engine import PASSWORD, Engine
from tests.support.postgres import Postgres, find_programs
from tests.support.waiting import until

CHAINS = ("chain", "large_xcom", "top_level_variable")
WIDE = ("fan_out", "mapped_group")

BOTH = {
    "AIRFLOW__CORE__DAGS_FOLDER": str(Path(__file__).with_name("dags")),
    "AIRFLOW__CORE__PARALLELISM": str(4 * (os.cpu_count() or 1)),
    "AIRFLOW__CORE__MAX_ACTIVE_TASKS_PER_DAG": "128",
}
# These take the sleeps and the repeated parsing out of Airflow's way.
TUNING = {
    "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
    "AIRFLOW__CORE__EXECUTOR": "LocalExecutor",
    "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.02",
    "AIRFLOW__SCHEDULER__MAX_TIS_PER_QUERY": "0",
    "AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL": "1",
    "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "3600",
    "AIRFLOW__CORE__LAZY_LOAD_PLUGINS": "False",
}
PRELOAD = "import airflow.providers.standard.decorators.python\nimport airflow.providers.standard.operators.python\n"


class Airflow(Engine):
    def __init__(self, home, database_url, program):
        super().__init__(home)
        self.program = program
        (home / "plugins").mkdir()
        (home / "plugins" / "preload.py").write_text(PRELOAD)  # So that its forked tasks find the operators loaded.
        (home / "simple_auth_manager_passwords.json.generated").write_text(json.dumps({"admin": PASSWORD}))
        self.env |= TUNING | {
            "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}",
            "AIRFLOW_HOME": str(home),
            "AIRFLOW__API__HOST": "127.0.0.1",
            "AIRFLOW__API__BASE_URL": self.url,
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": database_url.replace("postgresql:", "postgresql+psycopg2:"),
        }

    def processes(self):
        """Airflow rewrites its processes' titles, and their environments with them."""
        with contextlib.suppress(psutil.Error):
            root = psutil.Process(self.process.pid)
            return [root, *root.children(recursive=True)] if self.process.poll() is None else []
        return []


def play(engine, dag_id, count):
    """When each task ran, having checked that each ran once, in a process of its own, and succeeded."""
    engine.wait_for_dag(dag_id)
    stamps, run = engine.scratch / f"{dag_id}.stamps", engine.trigger(dag_id)
    # Polling the API meanwhile would slow what is being timed.
    until(lambda: time.sleep(0.1) or (stamps.exists() and stamps.read_text().count("\n") >= count), dag_id, 600)
    assert set(run.wait().states.values()) == {"success"}
    tasks, pids, times = zip(*map(str.split, stamps.read_text().splitlines()), strict=True)
    assert len(tasks) == len(set(tasks)) == len(set(pids)) == count
    return sorted(map(float, times))


def measure(engine):
    engine.env |= BOTH
    began = time.time()
    try:
        figures = {"start to first task, s": play(engine.start(), "warm_up", 1)[0] - began}
        for dag_id in CHAINS:
            hops = [later - earlier for earlier, later in pairwise(play(engine, dag_id, LENGTH))]
            figures[f"{dag_id}: median hop, ms"] = 1000 * statistics.median(hops)
        for dag_id in WIDE:
            times = play(engine, dag_id, WIDTH + 2)
            figures[f"{dag_id}: tasks/s"] = WIDTH / (times[-1] - times[0])
        time.sleep(10)
        figures["memory at rest, MB"] = sum(process.memory_full_info().pss for process in engine.processes()) / 2**20
        return figures
    finally:
        engine.kill()


def report(columns):
    """Downwind's figures, and Airflow's if there are two columns."""
    rivals = len(columns) - 1
    print(f"{'':38}{'Downwind':>10}" + f"{'Airflow':>10}{'better by':>11}" * rivals)
    for name, ours in columns[0].items():
        theirs = columns[-1][name]
        ratio = ours / theirs if name.endswith("/s") else theirs / ours
        print(f"{name:38}{ours:10.1f}" + f"{theirs:10.1f}{ratio:10.1f}x" * rivals)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--airflow", type=Path, metavar="PROGRAM", help="the `airflow` of another environment")
    airflow = parser.parse_args().airflow
    with contextlib.closing(Postgres(find_programs())) as server, tempfile.TemporaryDirectory() as scratch:
        server.start(durable=True)
        columns = [measure(Engine(Path(scratch, "downwind"), server.new_database()))]
        if airflow:
            columns.append(measure(Airflow(Path(scratch, "airflow"), server.new_database(), airflow.absolute())))
    report(columns)


if __name__ == "__main__":
    main()

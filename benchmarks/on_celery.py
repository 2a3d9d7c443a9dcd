"""The workloads of compare.py on CeleryExecutor: Redis, PostgreSQL and two workers. See docs/performance.md."""

import argparse
import contextlib
import subprocess
import tempfile
from pathlib import Path

import psutil

from benchmarks.compare import CHAINS, WIDE, measure
from benchmarks.dags.stamps import LENGTH, WIDTH
from benchmarks.playing import SLOTS
from benchmarks.results import OURS, named, report
from benchmarks.tuned_airflow import Airflow
from tests.support.brokers import Redis
from tests.support.celery import CeleryEngine
from tests.support.postgres import Postgres, find_programs
from tests.support.waiting import until

WORKERS = 2
TASKS = len(CHAINS) * LENGTH + len(WIDE) * WIDTH


class CeleryAirflow(Airflow):
    """Its `standalone` would put LocalExecutor back, so each component is started by itself."""

    def __init__(self, home, database_url, broker_url, program):
        super().__init__(home, database_url, program)
        self.env |= {
            "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor",
            "AIRFLOW__CELERY__BROKER_URL": broker_url,
            "AIRFLOW__CELERY__RESULT_BACKEND": broker_url,  # Quicker than its default, the database.
        }
        self.components = []

    def start(self):
        if self._spawn("db migrate").wait():
            raise RuntimeError(self.output)
        quiet = "--skip-serve-logs --without-mingle --without-gossip"
        commands = ["api-server", "scheduler --skip-serve-logs", "dag-processor"]
        commands += [f"celery worker -H w{n} --pid {self.home}/w{n}.pid {quiet}" for n in range(WORKERS)]
        self.components = [self._spawn(command) for command in commands]
        self.process = self.components[0]
        until(self._log_in, lambda: f"a login:\n{self.output}", 300)
        until(lambda: self.output.count(" ready.") >= WORKERS, lambda: f"the workers:\n{self.output}", 300)
        return self

    def _spawn(self, command):
        with (self.home / "output.log").open("a") as output:
            return subprocess.Popen([self.program, *command.split()], env=self.env, stdout=output, stderr=output)

    def processes(self):
        found = []
        for component in self.components:
            with contextlib.suppress(psutil.Error):
                root = psutil.Process(component.pid)
                found += [root, *root.children(recursive=True)] if component.poll() is None else []
        return found


def measure_on_redis(make):
    """Each engine gets a new Redis, whose own count shows that every task went through it."""
    with Redis() as broker:
        engine = make(broker.url)
        engine.env["AIRFLOW__CELERY__WORKER_CONCURRENCY"] = str(SLOTS // WORKERS)
        figures = measure(engine)
        assert broker.client().info("commandstats")["cmdstat_lpush"]["calls"] >= TASKS
        return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--airflow", type=Path, metavar="PROGRAM", help="an `airflow` with the Celery provider")
    airflow = parser.parse_args().airflow
    with contextlib.closing(Postgres(find_programs())) as server, tempfile.TemporaryDirectory() as scratch:
        server.start(durable=True)
        makers = {OURS: lambda url: CeleryEngine(Path(scratch, "downwind"), server.new_database(), url, WORKERS)}
        if airflow:
            home, program = Path(scratch, "airflow"), airflow.absolute()
            makers[named(program, "apache-airflow")] = lambda url: CeleryAirflow(
                home, server.new_database(), url, program
            )
        engines = {name: measure_on_redis(make) for name, make in makers.items()}
    report("celery", engines)


if __name__ == "__main__":
    main()

"""A real worker process, and just enough of a scheduler to drive it."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import chdir, suppress
from datetime import UTC, datetime
from itertools import count
from textwrap import dedent

import psutil
from msgspec import Raw

from downwind.core import wire
from downwind.core.asks import GetVariable, PullXComs, SetVariable
from downwind.core.messages import Ended, Hello, Launch, Leaving, Listed, Parsed, Reply, Report, Request
from downwind.core.names import log_path
from downwind.core.outcomes import Succeeded
from downwind.core.records import Instance, RunRecord
from downwind.core.states import RunType, TaskState
from downwind.settings import Settings

PATIENCE = 30
NOON = datetime(2024, 6, 10, 12, tzinfo=UTC)


def until(condition, what="a condition"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)
    return result


def is_dead(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def dag_file(body="return 1", top="", dag_id="d", arguments=""):
    """A DAG with one task, `t`."""
    lines = "".join(f"        {line}\n" for line in dedent(body).strip().splitlines())
    return (
        f"import os, signal, sys, time\nfrom airflow.sdk import DAG, Variable, task\n{dedent(top)}\n"
        f"with DAG({dag_id!r}):\n    @task({arguments})\n    def t():\n{lines}    t()\n"
    )


class StandIn:
    def __init__(self, home):
        self.home = home
        self.dags = home / "dags"
        self.dags.mkdir()
        self.variables = {}
        self.errands = {}
        """By launch id, what its `Ended` is answered with."""
        self.unanswered = ()
        """The kinds of request that get no reply."""
        self.reports = []
        self.process = None
        self._ids = count(1)
        self._sending = threading.Lock()
        self._server = self._connection = self._thread = None

    def write(self, path, text):
        """In one step, so that the worker never sees half of it."""
        (self.dags / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / "draft").write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
        (self.home / "draft").replace(self.dags / path)

    def start(self, **environment):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("AIRFLOW", "DOWNWIND"))}
        inherited.pop("PYTHONDONTWRITEBYTECODE", None)
        # A zone in which an hour has just begun, for its end retires the warm processes that tests look for.
        inherited["TZ"] = f"EARLY+00:{time.gmtime().tm_min:02}"
        self.settings = Settings({**inherited, "DOWNWIND_HOME": str(self.home), **environment})
        hellos = len(self.hellos())
        if self._server is None:
            self.listen()
        with (self.home / "output").open("a") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "downwind.worker"],
                env=self.settings.worker_environment(),
                stdout=output,
                stderr=output,
                cwd=self.home,
                process_group=0,
            )
        until(lambda: len(self.hellos()) > hellos or self.process.poll() is not None, "a Hello")
        assert self.process.poll() is None, self.output
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            family = self.family()
            self.process.kill()
            self.process.wait()
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        self.go_away()

    def family(self):
        return [each for each in psutil.Process(self.process.pid).children(recursive=True) if not is_dead(each.pid)]

    def terminate(self):
        self.process.send_signal(signal.SIGTERM)

    @property
    def output(self):
        return (self.home / "output").read_text()

    def listen(self):
        address = self.settings.worker_socket
        address.parent.mkdir(exist_ok=True)
        address.unlink(missing_ok=True)
        self._server = socket.socket(socket.AF_UNIX)
        with chdir(address.parent):
            self._server.bind(address.name)
        self._server.listen()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def go_away(self):
        for sock in filter(None, (self._server, self._connection)):
            with suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)
        if self._server:
            self._thread.join()
            self._server.close()
        self._server = self._connection = None

    def send(self, order):
        with self._sending:
            self._connection.sendall(wire.line(order))

    def _serve(self):
        with suppress(OSError):
            while True:
                self._connection, _ = self._server.accept()
                lines = wire.Lines(Report | Leaving)
                with self._connection, suppress(ConnectionError):
                    while chunk := self._connection.recv(1 << 16):
                        for report in lines.feed(chunk):
                            self._hear(report)

    def _hear(self, report):
        if isinstance(report, Request) and not isinstance(report.body, self.unanswered):
            self.send(Reply(report.id, Raw(wire.encode(self._answer(report)))))
        self.reports.append(report)

    def _answer(self, request):
        match request.body:
            case GetVariable(key):
                return self.variables.get(key)
            case SetVariable(key, value):
                self.variables[key] = value
            case PullXComs():
                return []
            case Ended():
                return self.errands.get(request.launch_id)
        return None

    def hellos(self):
        return [report for report in self.reports if isinstance(report, Hello)]

    def heard(self, kind, launch=None):
        requests = (report for report in list(self.reports) if isinstance(report, Request))
        wanted = (each for each in requests if launch is None or each.launch_id == launch.id)
        return [each.body for each in wanted if isinstance(each.body, kind)]

    def parses(self, path):
        return [parsed for parsed in self.heard(Parsed) if parsed.path == path]

    def parsed(self, path, check=lambda parsed: True):
        """Wait until the latest parse of the file passes the check."""
        return until(lambda: [each for each in self.parses(path)[-1:] if check(each)], f"a parse of {path}")[0]

    def defines(self, path, *dag_ids):
        return self.parsed(path, lambda parsed: tuple(dag.dag_id for dag in parsed.dags) == dag_ids)

    def listed(self, *paths):
        return until(lambda: [each for each in self.heard(Listed)[-1:] if each.paths == paths], f"{paths}")[0]

    def order(self, path="d.py", dag_id="d", task_id="t", **fields):
        number = next(self._ids)
        run = RunRecord(
            dag_id=dag_id, run_id=f"run{number}", run_type=RunType.MANUAL, run_after=NOON, logical_date=NOON
        )
        instance = Instance(task_id=task_id, state=TaskState.RUNNING, try_number=1, start_date=NOON)
        return Launch(f"launch{number}", path, run, instance, **fields)

    def launch(self, *args, **fields):
        launch = self.order(*args, **fields)
        self.send(launch)
        return launch

    def outcome(self, launch):
        return until(lambda: self.heard(Ended, launch), f"the end of {launch.id}")[0].outcome

    def result(self, launch):
        outcome = self.outcome(launch)
        assert isinstance(outcome, Succeeded), f"{outcome}\n{self.log(launch)}"
        return wire.decode(outcome.xcoms["return_value"].text, object) if outcome.xcoms else None

    def run(self, *args, **fields):
        return self.result(self.launch(*args, **fields))

    def log(self, launch):
        path = self.settings.logs_folder / log_path(
            launch.run.dag_id, launch.run.run_id, launch.instance.task_id, -1, 1
        )
        return path.read_text() if path.exists() else ""

    def announced_pid(self, launch):
        """Wait for a task to print `pid=` and a number."""
        until(lambda: "pid=" in self.log(launch), "a pid")
        return int(self.log(launch).partition("pid=")[2].split()[0])

"""A real `downwind standalone` in a scratch home, driven as a user would drive it."""

import contextlib
import os
import subprocess
import sys
import textwrap
from pathlib import Path
from urllib.parse import quote

import psutil
import requests

from tests.support.servers import free_port
from tests.support.waiting import until

DOWNWIND = Path(sys.executable).with_name("downwind")
PASSWORD = "only-for-tests"


def clean_environment():
    ours = ("AIRFLOW", "DOWNWIND", "PYTEST_ADDOPTS")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)}


class Engine:
    def __init__(self, home, database_url=None):
        """Change `env` before `start`. DAG code finds a scratch folder in `$SCRATCH`."""
        self.home = home
        self.dags = home / "dags"
        self.scratch = home / "scratch"
        self.dags.mkdir(parents=True, exist_ok=True)
        self.scratch.mkdir(exist_ok=True)
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.env = clean_environment() | {
            "DOWNWIND_HOME": str(home),
            "DOWNWIND_ADMIN_PASSWORD": PASSWORD,
            "DOWNWIND_DATABASE_URL": database_url or "",
            "AIRFLOW__API__PORT": str(port),
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
            "SCRATCH": str(self.scratch),
        }
        self.program = DOWNWIND
        self.process = None
        self.http = requests.Session()
        self.http.trust_env = False

    # The processes.

    def start(self):
        self.spawn()
        until(self._log_in, lambda: f"a login:\n{self.output}")
        return self

    def spawn(self):
        """Start it, and do not wait."""
        with (self.home / "output.log").open("a") as output:
            self.process = subprocess.Popen(
                [self.program, "standalone"], env=self.env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )

    def _log_in(self):
        assert self.process.poll() is None, self.output
        with contextlib.suppress(requests.ConnectionError):
            reply = self.http.post(f"{self.url}/auth/token", json={"username": "admin", "password": PASSWORD})
            self.http.headers["Authorization"] = f"Bearer {reply.json()['access_token']}"
            return True

    @property
    def output(self):
        return (self.home / "output.log").read_text()

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if Path(process.environ().get("DOWNWIND_HOME", "")).is_relative_to(self.home):
                    found.append(process)
        return found

    def component(self, name):
        """The process of the worker, the api or the scheduler."""

        def role(process):
            if "downwind.worker" in process.cmdline():
                return "worker"
            if any(each.status == psutil.CONN_LISTEN for each in process.net_connections("tcp")):
                return "api"
            return "scheduler"

        def find():
            with contextlib.suppress(psutil.Error):
                return next((one for one in psutil.Process(self.process.pid).children() if role(one) == name), None)

        return until(find, f"the {name}")

    def kill(self):
        """SIGKILL everything, as a power cut would."""
        while processes := self.processes():
            for action in (psutil.Process.suspend, psutil.Process.kill):
                for process in processes:
                    with contextlib.suppress(psutil.Error):
                        action(process)
        if self.process:
            self.process.wait()

    def cli(self, *words, **options):
        return subprocess.run([DOWNWIND, *words], env=self.env, capture_output=True, text=True, **options)

    # DAG files.

    def write(self, name, source):
        path, draft = self.dags / name, self.home / "draft"
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(textwrap.dedent(source))
        draft.replace(path)
        return path

    def add(self, dag_id, source):
        """Save a file that defines this DAG, and wait until it is known."""
        self.write(f"{dag_id}.py", source)
        self.wait_for_dag(dag_id)

    def wait_for_dag(self, dag_id):
        until(lambda: self.request("GET", f"/dags/{dag_id}").ok, lambda: f"{dag_id}: {self.get('/importErrors')}")

    # The API.

    def request(self, method, path, body=None, **query):
        return self.http.request(method, f"{self.url}/api/v2{path}", json=body, params=query)

    def api(self, method, path, body=None, **query):
        reply = self.request(method, path, body, **query)
        assert reply.ok, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def get(self, path, **query):
        return self.api("GET", path, **query)

    def every(self, path, key, **query):
        rows = []
        while page := self.get(path, limit=100, offset=len(rows), **query)[key]:
            rows += page
        return rows

    def trigger(self, dag_id, **body):
        made = self.api("POST", f"/dags/{dag_id}/dagRuns", {"logical_date": None} | body)
        return Run(self, dag_id, made["dag_run_id"])

    def runs(self, dag_id):
        rows = self.every(f"/dags/{dag_id}/dagRuns", "dag_runs", order_by="run_after")
        return [Run(self, dag_id, row["dag_run_id"]) for row in rows]

    def wait_for_runs(self, dag_id, count):
        """Wait until so many runs have ended, and return them."""
        until(lambda: len(self.runs(dag_id)) >= count, lambda: f"{count} runs of {dag_id}:\n{self.output}")
        return [run.wait() for run in self.runs(dag_id)[:count]]

    def play(self, dag_id, source, **body):
        """Add a DAG, trigger it, and wait for the run to end."""
        self.add(dag_id, source)
        return self.trigger(dag_id, **body).wait()


class Run:
    """A mapped instance goes by the name `task[index]`."""

    def __init__(self, engine, dag_id, run_id):
        self.engine, self.dag_id, self.run_id = engine, dag_id, run_id
        self.path = f"/dags/{dag_id}/dagRuns/{quote(run_id, safe='')}"

    @property
    def record(self):
        return self.engine.get(self.path)

    @property
    def state(self):
        return self.record["state"]

    @property
    def tasks(self):
        rows = self.engine.every(f"{self.path}/taskInstances", "task_instances")
        return {row["task_id"] + (f"[{row['map_index']}]" if row["map_index"] >= 0 else ""): row for row in rows}

    @property
    def states(self):
        return {name: row["state"] for name, row in self.tasks.items()}

    def wait(self):
        until(lambda: self.state in ("success", "failed"), lambda: f"{self.path}: {self.states}\n{self.engine.output}")
        return self

    def wait_for(self, name, state):
        until(lambda: self.states.get(name) == state, lambda: f"{name} to be {state}: {self.states}")
        return self

    def xcom(self, task_id, key="return_value", map_index=-1):
        path = f"{self.path}/taskInstances/{task_id}/xcomEntries/{quote(key, safe='')}"
        return self.engine.get(path, map_index=map_index, stringify="false")["value"]

    def log(self, task_id, try_number=1, map_index=-1):
        from downwind.core.names import log_path

        path = log_path(self.dag_id, self.run_id, task_id, map_index, try_number)
        return (self.engine.home / ".downwind" / "logs" / path).read_text(errors="replace")

    def reasons(self, task_id):
        found = self.engine.get(f"{self.path}/taskInstances/{task_id}/dependencies")["dependencies"]
        return " ".join(each["reason"] for each in found)

    def clear(self, *task_ids, **options):
        body = {"dry_run": False, "only_failed": False, "dag_run_id": self.run_id, "task_ids": task_ids or None}
        self.engine.api("POST", f"/dags/{self.dag_id}/clearTaskInstances", body | options)
        return self

    def mark(self, task_id, state, **options):
        self.engine.api("PATCH", f"{self.path}/taskInstances/{task_id}", {"new_state": state} | options)
        return self

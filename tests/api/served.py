"""A real API server on a real database, in a thread of the test's process."""

import socket
import threading
from datetime import UTC, datetime

import requests

from downwind.actions import dag_files, users
from downwind.api.server import server
from downwind.core.messages import Parsed
from downwind.core.spec import DagSpec, TaskSpec
from downwind.settings import Settings
from downwind.store.database import Database

PASSWORD = "only-for-tests"


def day(number):
    return datetime(2024, 1, number, tzinfo=UTC)


def stamp(number):
    return f"2024-01-{number:02}T00:00:00Z"


def chain(*task_ids):
    return tuple(TaskSpec(task_id=one, upstream=task_ids[place - 1 : place]) for place, one in enumerate(task_ids))


class Client:
    def __init__(self, url, token=None):
        self.url = url
        self.http = requests.Session()
        self.http.trust_env = False
        if token:
            self.http.headers["Authorization"] = f"Bearer {token}"

    def send(self, method, path, body=None, headers=None, **query):
        """A path is under /api/v2, unless it is under /auth or /api."""
        prefix = "" if path.startswith(("/auth/", "/api/", "/metrics", "/openapi", "/health")) else "/api/v2"
        address = self.url + prefix + path
        return self.http.request(method, address, json=body, params=query, headers=headers, allow_redirects=False)

    def ok(self, method, path, body=None, **query):
        reply = self.send(method, path, body, **query)
        assert reply.ok, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def get(self, path, **query):
        return self.ok("GET", path, **query)

    def status(self, method, path, body=None, **query):
        return self.send(method, path, body, **query).status_code

    def refused(self, status, method, path, body=None, **query):
        reply = self.send(method, path, body, **query)
        assert reply.status_code == status, reply.text
        return reply.json()["detail"]

    def column(self, path, name, **query):
        """One field of each row of a listing."""
        [rows] = [value for value in self.get(path, **query).values() if isinstance(value, list)]
        return [row[name] for row in rows]


class Served(Client):
    def __init__(self, home, database_url, environ):
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        super().__init__(f"http://127.0.0.1:{port}")
        own = {
            "DOWNWIND_HOME": str(home),
            "DOWNWIND_DATABASE_URL": database_url or "",
            "AIRFLOW__API__BASE_URL": self.url,
        }
        self.settings = Settings(own | {"DOWNWIND_ADMIN_PASSWORD": PASSWORD} | environ)
        self.database = Database(self.settings)
        users.ensure_admin(self.database)
        self._server = server(self.database)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]])
        self._thread.start()
        self.http.headers["Authorization"] = self.log_in("admin").http.headers["Authorization"]

    def close(self):
        self.http.close()
        self._server.should_exit = self._server.force_exit = True
        self._thread.join()
        self.database.close()

    def log_in(self, username, password=PASSWORD):
        login = {"username": username, "password": password}
        return Client(self.url, Client(self.url).ok("POST", "/auth/token", login)["access_token"])

    def user(self, username, *roles):
        self.ok("POST", "/auth/users", {"username": username, "password": PASSWORD, "roles": roles})
        return self.log_in(username)

    def parse(self, path, *specs, source="", error=None):
        with self.database.write() as tx:
            dag_files.record_parse(tx, Parsed(path=path, source=source, dags=specs, error=error, seconds=0.1))

    def dag(self, dag_id, tasks=None, source="", **fields):
        spec = DagSpec(dag_id=dag_id, tasks=tasks or chain("a", "b", "c"), **{"paused_at_creation": False} | fields)
        self.parse(f"{dag_id}.py", spec, source=source or f"# {dag_id}")

    def trigger(self, dag_id, run_id="r", **body):
        """Returns the run's path."""
        self.ok("POST", f"/dags/{dag_id}/dagRuns", {"dag_run_id": run_id} | body)
        return f"/dags/{dag_id}/dagRuns/{run_id}"

    def mark(self, run, **states):
        for task_id, state in states.items():
            self.ok("PATCH", f"{run}/taskInstances/{task_id}", {"new_state": state})

    def states(self, run):
        return {row["task_id"]: row["state"] for row in self.get(f"{run}/taskInstances")["task_instances"]}

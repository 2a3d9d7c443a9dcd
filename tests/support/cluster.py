"""Downwind on several machines. Each has a home of its own; they share PostgreSQL, the DAGs folder and the logs."""

import contextlib
import socket
import subprocess
import uuid
from pathlib import Path

import psutil
import psycopg

from downwind.core import wire
from downwind.core.messages import Order
from tests.support.engine import DOWNWIND, Engine
from tests.support.servers import free_port
from tests.support.waiting import until


def ip(*words):
    subprocess.run(["ip", *words], check=True)


class Network:
    """Network namespaces on a bridge of their own, where the test itself is `hub`. It takes root."""

    def __init__(self):
        self._name = f"dw{uuid.uuid4().hex[:6]}"
        self._prefix = f"198.18.{uuid.uuid4().int % 256}"  # Set aside for tests of networks.
        self._hosts = {}
        self.hub = f"{self._prefix}.1"

    def __enter__(self):
        ip("link", "add", self._name, "up", "type", "bridge")
        ip("address", "add", f"{self.hub}/24", "dev", self._name)
        return self

    def __exit__(self, *_):
        for space in self._hosts.values():
            ip("link", "delete", space)
            ip("netns", "delete", space)
        ip("link", "delete", self._name)

    def enter(self, host):
        """The words that run a command on this host."""
        if host not in self._hosts:
            number = len(self._hosts) + 2
            space = self._hosts[host] = f"{self._name}-{number}"
            ip("netns", "add", space)
            ip("link", "add", space, "up", "master", self._name, "type", "veth", "peer", "eth0", "netns", space)
            ip("-n", space, "address", "add", f"{self._prefix}.{number}/24", "dev", "eth0")
            for link in ("eth0", "lo"):
                ip("-n", space, "link", "set", link, "up")
        return ["nsenter", f"--net=/run/netns/{self._hosts[host]}"]

    def cut(self, host):
        """Its packets vanish, and nothing tells either side."""
        ip("link", "set", self._hosts[host], "nomaster")

    def mend(self, host):
        ip("link", "set", self._hosts[host], "master", self._name)


class Cluster(Engine):
    """It talks to the last of its API servers."""

    def __init__(self, home, database_url, host="127.0.0.1", api_servers=1):
        super().__init__(home, database_url)
        self.host, self.ports = host, [free_port() for _ in range(api_servers)]
        self.url = f"http://{host}:{self.ports[-1]}"
        self.machines = {}
        self.env |= {
            "AIRFLOW__CORE__DAGS_FOLDER": str(self.dags),
            "AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(home / ".downwind" / "logs"),
            "AIRFLOW__CORE__FERNET_KEY": "A" * 43 + "=",
            "AIRFLOW__API_AUTH__JWT_SECRET": "shared-by-the-api-servers",
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": " ".join(
                f"http://{host}:{one}/execution/" for one in self.ports
            ),
        }

    def start(self):
        for number in range(len(self.ports)):
            self.start_api_server(number)
        self.start_on("first", "scheduler")
        self.process = self.machines["first"]
        until(self._log_in, lambda: f"a login:\n{self.output}")
        until(self.leader, "a leader")
        return self

    def start_api_server(self, number):
        self.start_on(f"api{number}", "api-server", "-H", self.host, "-p", str(self.ports[number]))

    def start_on(self, machine, *words, env=None, enter=()):
        env = (env or self.env) | {"DOWNWIND_HOME": str(self.home / machine), "MACHINE": machine}
        with (self.home / "output.log").open("a") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            self.machines[machine] = subprocess.Popen([*enter, DOWNWIND, *words], env=env, **streams)
        return self.machines[machine]

    @contextlib.contextmanager
    def as_worker(self, *reports):
        """Start a scheduler with no worker, and say these in a worker's place. Yields the orders that come."""
        state = self.home / "first" / ".downwind"
        try:
            self.start_on("first", "scheduler", "--no-worker")
            until((state / "scheduler.sock").exists, lambda: self.output)
            with socket.socket(socket.AF_UNIX) as worker:
                worker.settimeout(60)
                with contextlib.chdir(state):
                    until(lambda: worker.connect_ex("scheduler.sock") == 0)
                worker.sendall(b"".join(map(wire.line, reports)))
                yield (wire.decode(line, Order) for line in worker.makefile("rb"))
        finally:
            self.kill()

    def query(self, text):
        with psycopg.connect(self.env["DOWNWIND_DATABASE_URL"], options="-c search_path=downwind") as connection:
            return connection.execute(text).fetchall()

    def leader(self):
        """The machine whose scheduler last took the lease."""
        [(holder,)] = self.query("SELECT coalesce(holder, '') FROM leadership")
        ids = self.home.glob("*/.downwind/scheduler.id")
        return next((path.parents[1].name for path in ids if holder.startswith(path.read_text().strip())), None)

    def wait_for_standby(self):
        until(lambda: self.query("SELECT 1 FROM leadership WHERE worker_key IS NOT NULL"), "a standby")

    def processes(self, machine=""):
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if Path(process.environ().get("DOWNWIND_HOME", "")).is_relative_to(self.home / machine):
                    found.append(process)
        return found

    def scheduler_of(self, command):
        """The scheduler's own process, below the command that keeps it alive."""
        [found] = (one for one in psutil.Process(command.pid).children() if one.net_connections("tcp"))
        return found

    def crash(self, machine):
        while processes := self.processes(machine):
            for action in (psutil.Process.suspend, psutil.Process.kill):
                for process in processes:
                    with contextlib.suppress(psutil.Error):
                        action(process)
        self.machines[machine].wait()

    def kill(self):
        super().kill()
        for process in self.machines.values():
            process.wait()

"""Throwaway Redis and RabbitMQ servers. Each has a `url`, and may be killed and started again on the same port."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.support.needs import need
from tests.support.servers import Server, free_port
from tests.support.waiting import until

PASSWORD = "only-for-the-broker"


class Broker(Server):
    program = None

    def __init__(self, host="127.0.0.1", options=None):
        """`options` are more of the server's own settings."""
        need(self.program, type(self).__name__)
        self.host, self.port, self.options = host, free_port(), options or {}
        self.folder = Path(tempfile.mkdtemp(prefix="downwind-broker-"))
        self.processes = []

    def start(self):
        self._launch()
        until(self._is_listening, lambda: f"{self.program}:\n{self.output}", 120)
        return self

    def kill(self):
        while self.processes:
            process = self.processes.pop()
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def close(self):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def output(self):
        return (self.folder / "output.log").read_text()

    def _spawn(self, *command, env=None):
        with (self.folder / "output.log").open("a") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            self.processes.append(subprocess.Popen(command, env=env, cwd=self.folder, process_group=0, **streams))

    def _is_listening(self):
        assert all(process.poll() is None for process in self.processes), self.output
        with contextlib.suppress(ConnectionError), socket.create_connection((self.host, self.port)):
            return True


class Redis(Broker):
    """It keeps nothing on disk, so killing it loses every message."""

    program = shutil.which("redis-server")

    @property
    def url(self):
        return f"redis://:{PASSWORD}@{self.host}:{self.port}/0"

    def client(self):
        import redis  # The fixtures load this file where the extra is not installed, too.

        return redis.from_url(self.url)

    def _launch(self):
        options = {"bind": self.host, "port": self.port, "requirepass": PASSWORD, "save": "", **self.options}
        self._spawn(self.program, *(word for name, value in options.items() for word in (f"--{name}", str(value))))


class RabbitMQ(Broker):
    # The one on Debian's PATH is a wrapper that turns into the system's user, with the system's folders.
    program = shutil.which("rabbitmq-server", path=f"/usr/lib/rabbitmq/bin{os.pathsep}{os.environ['PATH']}")

    @property
    def url(self):
        return f"amqp://tester:{PASSWORD}@{self.host}:{self.port}//"

    def _launch(self):
        (self.folder / "rabbitmq.conf").write_text(
            f"listeners.tcp.1 = {self.host}:{self.port}\n"
            "distribution.listener.interface = 127.0.0.1\n"
            f"default_user = tester\ndefault_pass = {PASSWORD}\n"
            + "".join(f"{name} = {value}\n" for name, value in self.options.items())
        )
        env = os.environ | {
            "HOME": str(self.folder),
            "ERL_EPMD_PORT": str(free_port()),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "RABBITMQ_NODENAME": "rabbit@localhost",
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_CONFIG_FILE": str(self.folder / "rabbitmq.conf"),
            "RABBITMQ_CONF_ENV_FILE": str(self.folder / "none"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(self.folder / "plugins"),
            "RABBITMQ_MNESIA_BASE": str(self.folder / "data"),
            "RABBITMQ_LOG_BASE": str(self.folder),
            "RABBITMQ_LOGS": "-",
            "RUNNING_UNDER_SYSTEMD": "true",  # The script then becomes the server, and is not left above it.
            # Erlang's schedulers spin while idle, which would starve the processes under test.
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none",
        }
        self._spawn("epmd", env=env)  # Else Erlang starts its name server as a daemon, which would outlive us.
        self._spawn(self.program, env=env)

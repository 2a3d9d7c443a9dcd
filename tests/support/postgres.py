"""A throwaway PostgreSQL server."""

import contextlib
import glob
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.support.servers import Server, free_port


def find_programs():
    """PostgreSQL's folder of server programs, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Postgres(Server):
    def __init__(self, programs):
        self.programs = programs
        self.folder = tempfile.mkdtemp(prefix="downwind-pg-")
        self.port = free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self.user:
            shutil.chown(self.folder, self.user)
        self._call("initdb", "--username=tester", "--auth=trust", "--encoding=UTF8", "--no-sync")

    def start(self, durable=False):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -N 300 -c fsync={durable}"
        self._call("pg_ctl", "start", "--wait", f"--log={self.folder}/server.log", f"--options={options}")

    def stop(self):
        self._call("pg_ctl", "stop", "--mode=immediate")

    def close(self):
        with contextlib.suppress(subprocess.CalledProcessError):
            self.stop()
        shutil.rmtree(self.folder)

    def new_database(self):
        server, name = f"postgresql://tester@127.0.0.1:{self.port}", f"test_{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _call(self, program, *arguments):
        command = [self.programs / program, f"--pgdata={self.folder}", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

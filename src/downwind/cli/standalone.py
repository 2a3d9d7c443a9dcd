"""`downwind standalone`: the scheduler, the API and a worker, each in its own process and restarted if it dies."""

from __future__ import annotations

import argparse
import contextlib
import fcntl
import gc
import logging
import os
import signal
import socket
import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from downwind.cli import logs
from downwind.cli.family import Family, die_with_parent
from downwind.core.errors import Unusable
from downwind.settings import Settings

if TYPE_CHECKING:
    from downwind.cli.main import Commands
    from downwind.store.database import Database

log = logging.getLogger(__name__)


def register(commands: Commands) -> None:
    commands.add_parser("standalone", help="run all of Downwind on this machine").set_defaults(run=run)


def run(_: argparse.Namespace) -> None:
    is_kept_local = _keep_off_airflows_cluster()
    settings = Settings()
    settings.validate()
    logs.configure()
    if is_kept_local:
        log.warning("Every task runs on this machine. To use airflow.cfg's executor, set AIRFLOW__CORE__EXECUTOR too.")
    with _only_one(settings) as lock, listen(settings) as listener, Family(private=[lock]) as family:
        family.start("worker", lambda: _work(listener, settings))  # First, so that it loads while we do.
        family.start_sharing(
            partial(open_database, settings, to_schedule=True),
            {"api": partial(serve_api, listener), "scheduler": partial(_serve_scheduler, listener)},
        )
        family.keep_alive()

        log.info(
            "Stopping. Running tasks have %g s to finish; press Ctrl-C again to stop them now.", settings.stop_grace
        )
        family.stop("worker", again=signal.SIGTERM)  # While the scheduler is still there to record its results.


def _keep_off_airflows_cluster() -> bool:
    """A trial in an Airflow home should not send tasks to that installation's broker or Kubernetes."""
    settings = Settings()
    found = Settings.executors.find(settings.sources)
    if not (found and found.in_airflow_cfg and settings.executors.remote):
        return False
    os.environ["AIRFLOW__CORE__EXECUTOR"] = "LocalExecutor"
    return True


@contextlib.contextmanager
def _only_one(settings: Settings) -> Iterator[int]:
    try:
        settings.state_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = open(os.open(settings.state_folder / "standalone.lock", os.O_RDWR | os.O_CREAT, 0o600))  # noqa: SIM115
    except OSError as error:
        raise Unusable(
            f"State cannot be kept in {settings.state_folder}: {error.strerror}. Set DOWNWIND_HOME."
        ) from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Unusable(f"Downwind is already running in {settings.home}. Stop it, or use another home.") from None
        yield lock.fileno()


def listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        why = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise Unusable(
            f"Downwind cannot listen on {settings.host}:{settings.port}: {why}. "
            "Choose another port with AIRFLOW__API__PORT, or another address with AIRFLOW__API__HOST."
        ) from None
    # Connections inherit this as they arrive, which may be before the API is up. Without it each reply takes 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def open_database(settings: Settings, *, to_schedule: bool = False) -> Database:
    """What the scheduler and the API both need is loaded here, so that they share its memory."""
    gc.disable()
    import downwind.scheduler.service  # noqa: F401
    from downwind.executors import fleet
    from downwind.store.database import Database

    if to_schedule:
        fleet.check(settings)
    database = Database(settings)
    if settings.fernet_key:
        _ = database.cipher  # A malformed key should stop us now, and not the first task that needs a secret.
    database.close()
    gc.freeze()
    gc.enable()
    return database


@contextlib.contextmanager
def turn_to_work(settings: Settings) -> Iterator[None]:
    """A home has one worker. Any other stands by for it."""
    with os.fdopen(os.open(settings.state_folder / "worker.lock", os.O_RDONLY | os.O_CREAT, 0o600)) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            log.info("This home has a worker. Standing by for it.")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _work(listener: socket.socket, settings: Settings) -> None:
    listener.close()
    with turn_to_work(settings):
        become_worker(settings)


def become_worker(settings: Settings) -> None:
    os.execve(sys.executable, [sys.executable, "-P", "-m", "downwind.worker"], settings.worker_environment())


def _serve_scheduler(listener: socket.socket, database: Database) -> None:
    from downwind.scheduler.service import serve

    listener.close()
    serve(database)


def _password_hint(settings: Settings, generated: str | None) -> str:
    """Output that is no terminal ends up in a log, where a password must not."""
    if generated is None:
        return "DOWNWIND_ADMIN_PASSWORD" if settings.admin_password else "the password that you gave it"
    if sys.stdout.isatty():
        return f"the password  {generated}"
    return f"the password in {settings.state_folder / 'admin.password'}"


def serve_api(listener: socket.socket, database: Database) -> None:
    die_with_parent()  # A graceful exit would keep the port from the next start.
    from downwind.actions.users import ensure_admin
    from downwind.api.server import serve
    from downwind.ui.gate import Gate

    settings, password = database.settings, ensure_admin(database)
    print(
        f"Downwind is at {settings.base_url}",
        f"  Log in as  admin  with {_password_hint(settings, password)}",
        f"  DAGs       {settings.dag_sources}{'  (no such folder yet)' * settings.lacks_dags_folder}",
        f"  Database   {database.backend.name}",
        sep="\n",
        flush=True,
    )
    serve(database, listener, Gate)

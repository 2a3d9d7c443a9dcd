"""`downwind standalone`: the scheduler, the API and a worker, each in its own process and restarted if it dies."""

from __future__ import annotations

import argparse
import contextlib
import logging
import os
import socket
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from downwind.cli import logs, parts
from downwind.cli.family import Family
from downwind.core.errors import Unusable
from downwind.settings import Settings
from downwind.settings.locks import try_lock
from downwind.worker.signals import STOP_NOW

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
    with _only_one(settings) as lock, parts.listen(settings) as listener, Family(private=[lock]) as family:
        family.start("worker", lambda: _work(listener, settings))  # First, so that it loads while we do.
        family.start_sharing(
            partial(parts.open_database, settings, to_schedule=True),
            {"api": partial(parts.serve_api, listener), "scheduler": partial(_serve_scheduler, listener)},
        )
        family.keep_alive()

        log.info(
            "Stopping. Running tasks have %g s to finish; press Ctrl-C again to stop them now.", settings.stop_grace
        )
        family.stop("worker", again=STOP_NOW)  # While the scheduler is still there to record its results.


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
        lock = open(os.open(settings.standalone_lock, os.O_RDWR | os.O_CREAT, 0o600))  # noqa: SIM115
    except OSError as error:
        raise Unusable(
            f"State cannot be kept in {settings.state_folder}: {error.strerror}. Set DOWNWIND_HOME."
        ) from None
    with lock:
        if not try_lock(lock):
            raise Unusable(f"Downwind is already running in {settings.home}. Stop it, or use another home.")
        yield lock.fileno()


def _work(listener: socket.socket, settings: Settings) -> None:
    listener.close()
    with parts.turn_to_work(settings):
        parts.become_worker(settings)


def _serve_scheduler(listener: socket.socket, database: Database) -> None:
    from downwind.scheduler.service import serve

    listener.close()
    serve(database)

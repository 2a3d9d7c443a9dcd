"""How a command reaches the home's database."""

from __future__ import annotations

import os
import pwd
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from downwind.cli.main import importing
from downwind.core.errors import Unusable
from downwind.settings import Settings
from downwind.settings.sources import chosen_home
from downwind.store import backends
from downwind.store.database import Database, Transaction


@cache
def database() -> Database:
    """Made on first use, but not in a folder that the user merely happens to be in."""
    settings = Settings(dict(os.environ))  # A copy, as the keys are taken out of the environment for user code.
    signs = (settings.dags_folder, settings.sources.own_path, settings.sources.airflow_path)
    if not (chosen_home() or backends.may_exist(settings) or any(path.exists() for path in signs)):
        raise Unusable(
            f"{settings.home} is no Downwind project, as it has no dags folder. "
            "Go to one, set DOWNWIND_HOME, or make one with `downwind init`."
        )
    return open_database(settings, migrate=False)


def open_database(settings: Settings, *, migrate: bool) -> Database:
    try:
        with importing():  # PostgreSQL's driver is loaded here.
            return Database(settings, migrate=migrate)
    except OSError as error:
        raise Unusable(f"{error.filename} cannot be used: {error.strerror}. Check DOWNWIND_HOME.") from None


def check_has_database() -> None:
    """A script that lacks the server's settings must not go on with a new, empty database."""
    if not backends.may_exist(settings := Settings()):
        raise Unusable(f"{settings.home} has no database. Check DOWNWIND_HOME and DOWNWIND_DATABASE_URL.")


def user() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # As in a container that is run under a made-up id.
        return f"uid {os.getuid()}"


@contextmanager
def reading() -> Iterator[Transaction]:
    with database().read() as tx:
        yield tx


@contextmanager
def changing(event: str, **about: Any) -> Iterator[Transaction]:
    """A write that goes into the audit log as `cli_<event>`. `about` must hold no secret."""
    with database().write() as tx:
        yield tx
        log_change(tx, event, **about)


def log_done(event: str, **about: Any) -> None:
    """For a change that took transactions of its own."""
    with database().write() as tx:
        log_change(tx, event, **about)


def log_change(tx: Transaction, event: str, **about: Any) -> None:
    from downwind.actions import audit  # Commands that only read need not load it.

    ids = {name: about.pop(name, None) for name in ("dag_id", "run_id", "task_id")}
    audit.record(tx, f"cli_{event}", user(), {"host_name": os.uname().nodename} | about, **ids)

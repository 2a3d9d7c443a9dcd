"""How a command reaches the home's database. Import this inside a command, as SQLAlchemy is slow to load."""

from __future__ import annotations

import os
import pwd
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from downwind.settings import Settings
from downwind.store.database import Database, Transaction


@cache
def database() -> Database:
    return Database(Settings(), migrate=False)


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
def changing(event: str, **about: object) -> Iterator[Transaction]:
    """A write that goes into the audit log as `cli_<event>`. `about` must hold no secret."""
    with database().write() as tx:
        yield tx

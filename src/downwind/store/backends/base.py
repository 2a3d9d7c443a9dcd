"""What the store needs of a database, beyond the SQL that both kinds share."""

from __future__ import annotations

import contextlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, Protocol

from sqlalchemy import ColumnElement, Connection, Engine, Executable, Table

from downwind.core.errors import Unusable

Changes = Sequence[tuple[str, str]]
"""Rows of the table `changes`: a kind and a subject."""


class StoreError(Unusable):
    """The database cannot be used. The message says why, and what to do."""


class Listener(Protocol):
    """Becomes readable when changes were posted."""

    def fileno(self) -> int: ...
    def drain(self) -> None: ...
    def close(self) -> None: ...


class Backend(ABC):
    engine: Engine
    name: str
    """For people to read. It holds no password."""
    schema: str | None = None
    on_locking: tuple[ColumnElement[Any], ...] = ()
    """What is to be evaluated as a write transaction begins, at no cost of a round trip."""

    def __init__(self, insert: Callable[[Table], Any]) -> None:
        self._insert = insert
        self._turn = threading.Lock()
        """A process's writers queue here. Queued in the database, each would hold up the scheduler in turn."""
        self._upserts: dict[tuple[Table, tuple[str, ...]], Executable] = {}

    def upsert(self, table: Table, overwrite: tuple[str, ...]) -> Executable:
        if (table, overwrite) not in self._upserts:
            statement = self._insert(table)
            changed = {name: statement.excluded[name] for name in overwrite if not table.c[name].primary_key}
            self._upserts[table, overwrite] = (
                statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changed)
                if changed
                else statement.on_conflict_do_nothing()
            )
        return self._upserts[table, overwrite]

    def append(self, connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """Insert small rows in order. They all name the same columns."""
        connection.execute(_inserting(table), rows)

    @contextlib.contextmanager
    def altering(self) -> Iterator[Connection]:
        """A transaction that may change the schema. There is one at a time."""
        with self.writing() as connection:
            self.lock_schema(connection)
            yield connection

    @abstractmethod
    def writing(self) -> contextlib.AbstractContextManager[Connection]: ...
    @abstractmethod
    def writing_aside(self) -> contextlib.AbstractContextManager[Connection]: ...
    @abstractmethod
    def begin_read(self, connection: Connection) -> None: ...
    @abstractmethod
    def glancing(self, snapshot: bool) -> contextlib.AbstractContextManager[Connection]: ...
    @abstractmethod
    def lock_schema(self, connection: Connection) -> None: ...
    @abstractmethod
    def post_changes(self, connection: Connection, changes: Changes, after_commit: list[Callable[[], object]]) -> None:
        """Store them, raise the flag that says there are some, and wake the scheduler once that commits."""

    @abstractmethod
    def take_changes(self, connection: Connection) -> Changes: ...
    @abstractmethod
    def listen(self) -> Listener: ...
    @abstractmethod
    def last_id(self, connection: Connection, table: Table) -> int:
        """The highest that the table has ever given out."""

    @abstractmethod
    def set_last_id(self, connection: Connection, table: Table, last: int) -> None: ...
    @abstractmethod
    def client(self) -> tuple[list[str], dict[str, str]]:
        """The command of the database's own shell, and what it needs in its environment."""


def driver_of(connection: Connection) -> Any:
    return connection.connection.driver_connection


@cache
def _inserting(table: Table) -> Executable:
    return table.insert().inline()

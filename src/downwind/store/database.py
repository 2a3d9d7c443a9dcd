"""The database as the rest of Downwind sees it: transactions, and a way to wake the scheduler."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from sqlalchemy import Connection, CursorResult, Executable, Table, select
from sqlalchemy.exc import DBAPIError

from downwind.core.graph import Graph
from downwind.settings import Settings
from downwind.store import backends, schema, tables
from downwind.store.backends import Backend, Listener, StoreError

if TYPE_CHECKING:
    from downwind.store.cipher import Cipher

Rows: TypeAlias = "CursorResult[*tuple[Any, ...]]"
ChangeKind = Literal["dag", "run", "lease", "review", "pools", "errands", "deadlines", "variable", "connection", "file"]

_LOCK = select(tables.leadership.c.fence, tables.leadership.c.has_changes).with_for_update()


class Change(NamedTuple):
    """Something that the scheduler must read again. For "review", it only looks at what runs a DAG should start."""

    kind: ChangeKind
    subject: str = ""


class Transaction:
    fence: int
    """The leading scheduler's number. Known only in a write transaction."""

    def __init__(self, database: Database, connection: Connection) -> None:
        self.database = database
        self.connection = connection
        self.settings = database.settings
        self.now = database.clock()
        self.after_commit: list[Callable[[], object]] = []
        self._posted: dict[Change, None] = {}
        self._has_stored_changes = False

    def execute(
        self, statement: Executable, values: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None
    ) -> Rows:
        return self.connection.execute(statement, values)

    def execute_each(self, statement: Executable, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            self.connection.execute(statement, rows)

    def append(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            self.database.backend.append(self.connection, table, rows)

    def upsert(self, table: Table, rows: Sequence[Mapping[str, Any]], *, keep: bool = False) -> None:
        """Insert rows. One whose key exists is overwritten in the given columns or, with `keep`, left alone."""
        if rows:
            self.execute(self.database.backend.upsert(table, () if keep else tuple(rows[0])), rows)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """If the block raises, only its own work is undone."""
        posted, after_commit = dict(self._posted), list(self.after_commit)
        try:
            with self.connection.begin_nested():
                yield
        except BaseException:
            self._posted, self.after_commit = posted, after_commit
            self.database.graphs.clear()  # It may hold a version that was never stored, whose id is free again.
            raise

    def post(self, kind: ChangeKind, subject: object = "") -> None:
        self._posted[Change(kind, str(subject))] = None

    def take_changes(self) -> list[Change]:
        """For the scheduler: what others have posted since it last looked, and what this transaction has."""
        taken: dict[Change, None] = {}
        if self._has_stored_changes:
            taken = dict.fromkeys(map(Change._make, self.database.backend.take_changes(self.connection)))
        taken, self._posted, self._has_stored_changes = taken | self._posted, {}, False
        return list(taken)

    def _lock(self) -> None:
        self.fence, self._has_stored_changes, *_ = self.execute(self.database.locking).one()
        self.now = self.database.clock()

    def _announce(self) -> None:
        if self._posted:
            self.database.backend.post_changes(self.connection, list(self._posted), self.after_commit)


class Database:
    def __init__(self, settings: Settings, backend: Backend | None = None, *, migrate: bool = True) -> None:
        """Open the database that the settings name, first making or upgrading its schema if it needs that."""
        self.settings = settings
        self.backend = backend or backends.for_settings(settings)
        self.clock: Callable[[], datetime] = partial(datetime.now, UTC)
        self.locking = _LOCK.add_columns(*self.backend.on_locking)
        self.graphs: dict[int, Graph] = {}
        """A cache by version. A version's spec never changes."""
        try:
            schema.prepare(self.backend, settings, migrate=migrate)
        except DBAPIError as error:
            raise StoreError(f"The database at {self.backend.name} cannot be used: {error.orig}") from None

    @cached_property
    def cipher(self) -> Cipher:
        from downwind.store.cipher import Cipher

        return Cipher(self.settings)

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """All of its queries see the database as the first did."""
        with self.backend.engine.connect() as connection:
            self.backend.begin_read(connection)
            yield Transaction(self, connection)

    @contextmanager
    def glance(self, *, snapshot: bool = False) -> Iterator[Transaction]:
        """A `read` for a hot path. It must never write, and without `snapshot` each query may see a later commit."""
        with self.backend.glancing(snapshot) as connection:
            yield Transaction(self, connection)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """One at a time across all processes, so what it reads stays true until it commits."""
        with self.backend.writing() as connection:
            transaction = Transaction(self, connection)
            transaction._lock()
            yield transaction
            transaction._announce()
        for action in transaction.after_commit:
            action()

    @contextmanager
    def aside(self) -> Iterator[Transaction]:
        """For one changing statement that nothing else depends on. On PostgreSQL it does not wait its turn."""
        with self.backend.writing_aside() as connection:
            yield Transaction(self, connection)

    def listen(self) -> Listener:
        return self.backend.listen()

    def close(self) -> None:
        """Drop all connections, as is needed before a fork. The next transaction makes a new one."""
        self.backend.engine.dispose()


def new_id(inserted: Rows) -> int:
    assert inserted.inserted_primary_key
    return int(inserted.inserted_primary_key[0])


def is_outage(error: BaseException) -> bool:
    """Whether the database itself failed (it is down, locked or out of disk), whatever was asked of it."""
    cause = error.orig if isinstance(error, DBAPIError) else error
    if isinstance(cause, OSError):  # From a file beside it, such as a key that is made on first use.
        return cause.errno in (errno.ENOSPC, errno.EDQUOT)
    too_large = str(getattr(cause, "sqlstate", "")).startswith("54") or "too many SQL variables" in str(cause)
    # Every driver has classes of these two names.
    return not too_large and any(
        kind.__name__ in ("OperationalError", "InterfaceError") for kind in type(cause).__mro__
    )

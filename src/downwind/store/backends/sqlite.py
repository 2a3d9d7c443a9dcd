"""SQLite: writers queue at a lock file, and wake the scheduler through a named pipe."""

from __future__ import annotations

import contextlib
import fcntl
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, StaticPool, Table, create_engine, event

from downwind.settings.disks import file_system_of
from downwind.store.backends.base import Backend, Changes, Listener, StoreError, driver_of
from downwind.store.files import drafting

_BUSY_TIMEOUT = 5
"""Seconds to wait for another program's lock. Our own writers queue at the lock file, without limit."""
_NETWORK_FILE_SYSTEMS = ("nfs", "nfs4", "cifs", "smb3", "9p", "ceph", "fuse.sshfs", "fuse.gcsfuse", "fuse.s3fs")


class Sqlite(Backend):
    def __init__(self, path: Path | None) -> None:
        """With no path, the database lives in memory, for one thread at a time."""
        from sqlalchemy.dialects.sqlite import insert

        super().__init__(insert)
        self.path, self.name = path, str(path or "memory")
        # The driver's own transaction handling is off, as it sends no BEGIN before a read.
        options: dict[str, Any] = {"isolation_level": None, "timeout": _BUSY_TIMEOUT, "check_same_thread": False}
        if path:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _refuse_network_folder(path.parent.resolve())
            if not path.exists():  # Closing any descriptor on a live database would drop this process's locks.
                path.touch(0o600)
            self.engine = create_engine(URL.create("sqlite", database=str(path)), connect_args=options, max_overflow=-1)
        else:
            self.engine = create_engine("sqlite://", connect_args=options, poolclass=StaticPool)
        event.listen(self.engine, "connect", _configure)

    @contextlib.contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._turn, self._file_lock(), self.engine.begin() as connection:
            driver_of(connection).execute("BEGIN IMMEDIATE")
            yield connection

    def writing_aside(self) -> contextlib.AbstractContextManager[Connection]:
        return self.writing()

    @contextlib.contextmanager
    def altering(self) -> Iterator[Connection]:
        """SQLite alters a table by dropping it for a copy. With foreign keys on, that would empty all that it owns."""
        with self._turn, self._file_lock(), self.engine.connect() as connection:
            driver = driver_of(connection)
            driver.execute("PRAGMA foreign_keys = OFF")
            try:
                with connection.begin():
                    driver.execute("BEGIN IMMEDIATE")
                    yield connection
                    if orphan := driver.execute("PRAGMA foreign_key_check").fetchone():
                        raise StoreError(f"{self.name} was not upgraded, as a row of {orphan[0]} would have no owner.")
            finally:
                driver.execute("PRAGMA foreign_keys = ON")

    def copy_to(self, path: Path) -> None:
        import sqlite3

        with (
            drafting(path) as draft,
            self.engine.connect() as source,
            contextlib.closing(sqlite3.connect(draft)) as copy,
        ):
            driver_of(source).backup(copy)

    @contextlib.contextmanager
    def _file_lock(self) -> Iterator[None]:
        """Writers queue here instead of polling, and no checkpoint can overlap a write, which old SQLites get wrong."""
        if self.path is None:
            yield
            return
        descriptor = os.open(f"{self.path}.lock", os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def begin_read(self, connection: Connection) -> None:
        driver_of(connection).execute("BEGIN")

    @contextlib.contextmanager
    def glancing(self, snapshot: bool) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            self.begin_read(connection)
            yield connection

    def lock_schema(self, connection: Connection) -> None:
        """`writing` already keeps everyone else out."""

    def set_up_journal(self, mode: str = "WAL") -> None:
        with self._file_lock(), self.engine.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA journal_mode = {mode}")

    def post_changes(self, connection: Connection, changes: Changes, after_commit: list[Callable[[], object]]) -> None:
        connection.exec_driver_sql("INSERT INTO changes (kind, subject) VALUES (?, ?)", list(map(tuple, changes)))
        connection.exec_driver_sql("UPDATE leadership SET has_changes = true")
        after_commit.append(self._ring)

    def take_changes(self, connection: Connection) -> Changes:
        connection.exec_driver_sql("UPDATE leadership SET has_changes = false")
        return connection.exec_driver_sql("DELETE FROM changes RETURNING kind, subject").all()

    def _ring(self) -> None:
        # No scheduler is listening, or it has been rung plenty already.
        with contextlib.suppress(OSError):
            bell = os.open(f"{self.path}.bell", os.O_WRONLY | os.O_NONBLOCK)
            try:
                os.write(bell, b".")
            finally:
                os.close(bell)

    def listen(self) -> Listener:
        return _Bell(f"{self.path}.bell")

    def last_id(self, connection: Connection, table: Table) -> int:
        return connection.exec_driver_sql("SELECT seq FROM sqlite_sequence WHERE name = ?", (table.name,)).scalar() or 0

    def set_last_id(self, connection: Connection, table: Table, last: int) -> None:
        connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
        connection.exec_driver_sql("INSERT INTO sqlite_sequence (name, seq) VALUES (?, ?)", (table.name, last))

    def client(self) -> tuple[list[str], dict[str, str]]:
        return ["sqlite3", "-cmd", "PRAGMA foreign_keys = ON", self.name], {}


class _Bell:
    def __init__(self, path: str) -> None:
        with contextlib.suppress(FileExistsError):
            os.mkfifo(path, 0o600)
        self._descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK)  # Being a writer too, it never reads an end.

    def fileno(self) -> int:
        return self._descriptor

    def drain(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.read(self._descriptor, 65536)

    def close(self) -> None:
        os.close(self._descriptor)


def _configure(connection: Any, _: object) -> None:
    connection.execute("PRAGMA synchronous = FULL")  # Anything less can undo a commit when the power fails.
    connection.execute("PRAGMA foreign_keys = ON")


def _refuse_network_folder(folder: Path) -> None:
    if (kind := file_system_of(folder)) in _NETWORK_FILE_SYSTEMS:
        raise StoreError(
            f"{folder} is on a network file system ({kind}), where SQLite is not safe. "
            "Set DOWNWIND_DATABASE_URL to PostgreSQL, or to sqlite:////PATH on a local disk."
        )

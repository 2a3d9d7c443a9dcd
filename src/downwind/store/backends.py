"""All that differs between SQLite and PostgreSQL."""

from __future__ import annotations

import contextlib
import fcntl
import os
import select
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Engine,
    Executable,
    Function,
    StaticPool,
    Table,
    create_engine,
    event,
    func,
    literal_column,
    make_url,
)
from sqlalchemy.exc import ArgumentError, DisconnectionError

from downwind.core import wire
from downwind.core.errors import Unusable
from downwind.settings import Settings
from downwind.store.files import drafting

SCHEMA = "downwind"
_FILE = "downwind.db"
_CHANNEL = "downwind_changes"
_BUSY_TIMEOUT = 5
"""Seconds to wait for another program's lock. Our own writers queue at the lock file, without limit."""
_NETWORK_FILE_SYSTEMS = ("nfs", "nfs4", "cifs", "smb3", "9p", "ceph", "fuse.sshfs", "fuse.gcsfuse", "fuse.s3fs")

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

    @contextlib.contextmanager
    def altering(self) -> Iterator[Connection]:
        """A transaction that may change the schema. There is one at a time."""
        with self.writing() as connection:
            self.lock_schema(connection)
            yield connection

    @abstractmethod
    def writing(self) -> contextlib.AbstractContextManager[Connection]: ...
    @abstractmethod
    def begin_read(self, connection: Connection, snapshot: bool) -> None: ...
    @abstractmethod
    def glancing(self) -> contextlib.AbstractContextManager[Connection]: ...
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
        self._turn = threading.Lock()
        event.listen(self.engine, "connect", _configure_sqlite)

    @contextlib.contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._turn, self._file_lock(), self.engine.begin() as connection:
            _driver(connection).execute("BEGIN IMMEDIATE")
            yield connection

    @contextlib.contextmanager
    def altering(self) -> Iterator[Connection]:
        """SQLite alters a table by dropping it for a copy. With foreign keys on, that would empty all that it owns."""
        with self._turn, self._file_lock(), self.engine.connect() as connection:
            driver = _driver(connection)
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
            _driver(source).backup(copy)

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

    def begin_read(self, connection: Connection, snapshot: bool) -> None:
        _driver(connection).execute("BEGIN")

    @contextlib.contextmanager
    def glancing(self) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            self.begin_read(connection, snapshot=False)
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


class Postgres(Backend):
    schema = SCHEMA
    # A writer whose machine vanishes would otherwise hold up all the rest until TCP gives up on it, hours later.
    on_locking = (literal_column("set_config('idle_in_transaction_session_timeout', '2min', true)"),)

    def __init__(self, url: URL) -> None:
        from sqlalchemy.dialects.postgresql import insert

        super().__init__(insert)
        self.name = url.set(query={}).render_as_string(hide_password=True)
        self.engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={"client_encoding": "utf8"}
            | ({} if "connect_timeout" in url.query else {"connect_timeout": 10}),
            execution_options={"schema_translate_map": {None: SCHEMA}},
            max_overflow=20,
            use_native_hstore=False,
        )
        event.listen(self.engine, "connect", _configure_postgres)
        event.listen(self.engine, "checkout", _discard_if_hung_up)

    def writing(self) -> contextlib.AbstractContextManager[Connection]:
        return self.engine.begin()

    def begin_read(self, connection: Connection, snapshot: bool) -> None:
        """The driver sends BEGIN itself."""
        if snapshot:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

    @contextlib.contextmanager
    def glancing(self) -> Iterator[Connection]:
        """Besides its round trip, a ROLLBACK makes the driver drop every statement that it has prepared."""
        with self.engine.connect() as connection:
            driver = _driver(connection)
            driver.autocommit = True
            try:
                yield connection
            finally:
                if not driver.closed:
                    driver.autocommit = False

    def lock_schema(self, connection: Connection) -> None:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock(hashtext('{SCHEMA}'))")
        # Asking first lets a role that may not create schemas use one that was made for it.
        if connection.exec_driver_sql(f"SELECT to_regnamespace('{SCHEMA}')").scalar() is None:
            connection.exec_driver_sql(f"CREATE SCHEMA {SCHEMA}")
        connection.exec_driver_sql(f"SET LOCAL search_path TO {SCHEMA}")

    def post_changes(self, connection: Connection, changes: Changes, after_commit: list[Callable[[], object]]) -> None:
        """One round trip, as is `take_changes`: a task on another machine needs each of them twice."""
        connection.exec_driver_sql(
            f"WITH stored AS (INSERT INTO {SCHEMA}.changes (kind, subject) SELECT c->>0, c->>1"
            " FROM json_array_elements(%s::json) AS c),"
            f" flagged AS (UPDATE {SCHEMA}.leadership SET has_changes = true WHERE NOT has_changes)"
            f" SELECT pg_notify('{_CHANNEL}', '')",
            (wire.encode(changes).decode(),),
        )

    def take_changes(self, connection: Connection) -> Changes:
        taken = connection.exec_driver_sql(
            f"WITH cleared AS (UPDATE {SCHEMA}.leadership SET has_changes = false)"
            f" DELETE FROM {SCHEMA}.changes RETURNING kind, subject"
        )
        return taken.all()

    def listen(self) -> Listener:
        return _Notifications(self.engine)

    def last_id(self, connection: Connection, table: Table) -> int:
        sequence = connection.execute(_sequence_of(table).select()).scalar_one()
        return int(connection.exec_driver_sql(f"SELECT last_value - (NOT is_called)::int FROM {sequence}").scalar_one())

    def set_last_id(self, connection: Connection, table: Table, last: int) -> None:
        if last:
            connection.execute(func.setval(_sequence_of(table), last).select())

    def client(self) -> tuple[list[str], dict[str, str]]:
        """The password stays out of the command line, which every user of the machine can read."""
        from psycopg.conninfo import make_conninfo

        options = self.engine.dialect.create_connect_args(self.engine.url)[1]
        options.pop("context", None)  # For the driver alone.
        secret = {"PGPASSWORD": options.pop("password")} if "password" in options else {}
        options["options"] = f"{options.get('options', '')} -c search_path={SCHEMA}"
        return ["psql", "--dbname", make_conninfo(**options)], secret


def _sequence_of(table: Table) -> Function[str]:
    return func.pg_get_serial_sequence(f"{SCHEMA}.{table.name}", "id")


class _Notifications:
    def __init__(self, engine: Engine) -> None:
        self._connection = engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        self._driver = _driver(self._connection)
        self._connection.detach()
        self._connection.exec_driver_sql(f"LISTEN {_CHANNEL}")
        self._descriptor: int = self._driver.fileno()

    def fileno(self) -> int:
        return self._descriptor

    def drain(self) -> None:
        for _ in self._driver.notifies(timeout=0):
            pass

    def close(self) -> None:
        self._connection.invalidate()


def may_exist(settings: Settings) -> bool:
    """False for a home in which Downwind has never kept anything."""
    return settings.database_url is not None or (settings.state_folder / _FILE).exists()


def for_settings(settings: Settings) -> Backend:
    if settings.database_url is None:
        return Sqlite(settings.state_folder / _FILE)
    return for_url(settings.database_url, settings.home, "DOWNWIND_DATABASE_URL")


def for_url(text: str, folder: Path, origin: str) -> Backend:
    """A relative path is under `folder`."""
    remedy = f"{origin} must look like postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:////PATH"
    url = parse_url(text, remedy)
    if url.get_backend_name() in ("postgresql", "postgres"):
        return Postgres(url)
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return Sqlite(folder / str(url.database))
    raise StoreError(f"{remedy}, not {url.set(query={}).render_as_string(hide_password=True)}.")


def parse_url(text: str, remedy: str) -> URL:
    """A bare `@` ends a password early, and errors would then show the rest of it as the host."""
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise StoreError(f"{remedy}.") from None
    if url.password is not None and "@" in f"{url.host}{url.database}":
        raise StoreError(f"{remedy}, with %40 for each @ in the password.")
    return url


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _configure_sqlite(connection: Any, _: object) -> None:
    connection.execute("PRAGMA synchronous = FULL")  # Anything less can undo a commit when the power fails.
    connection.execute("PRAGMA foreign_keys = ON")


def _configure_postgres(connection: Any, _: object) -> None:
    """Large values are compressed as they are written, and the default method is several times slower."""
    connection.execute(
        "SELECT set_config(name, 'lz4', false) FROM pg_settings"
        " WHERE name = 'default_toast_compression' AND source = 'default' AND 'lz4' = ANY(enumvals)"
    )
    connection.commit()


def _discard_if_hung_up(connection: Any, *_: object) -> None:
    """An idle connection has something to read only if the server has gone. Asking it would cost a round trip."""
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    if poll.poll(0):
        raise DisconnectionError


def _refuse_network_folder(folder: Path) -> None:
    try:
        mounts = [line.split()[1:3] for line in Path("/proc/mounts").read_text(errors="replace").splitlines()]
    except FileNotFoundError:
        return
    enclosing = [
        (len(point), order, kind) for order, (point, kind) in enumerate(mounts) if folder.is_relative_to(point)
    ]
    if enclosing and (kind := max(enclosing)[2]) in _NETWORK_FILE_SYSTEMS:
        raise StoreError(
            f"{folder} is on a network file system ({kind}), where SQLite is not safe. "
            "Set DOWNWIND_DATABASE_URL to PostgreSQL, or to sqlite:////PATH on a local disk."
        )

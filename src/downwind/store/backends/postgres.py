"""PostgreSQL: all is kept in one schema, and writers wake the scheduler with NOTIFY."""

from __future__ import annotations

import contextlib
import select
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    Dialect,
    Engine,
    Function,
    Table,
    create_engine,
    event,
    func,
    literal_column,
)
from sqlalchemy.exc import DisconnectionError

from downwind.core import wire
from downwind.store.backends.base import Backend, Changes, Listener, driver_of

SCHEMA = "downwind"
_CHANNEL = "downwind_changes"
_PATIENCE = {"connect_timeout": 10, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 60_000}
"""Left to the system, a wait for a server whose machine has vanished would last two hours."""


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
            | {name: value for name, value in _PATIENCE.items() if name not in url.query},
            execution_options={"schema_translate_map": {None: SCHEMA}},
            max_overflow=20,
            use_native_hstore=False,
        )
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "checkout", _discard_if_hung_up)

    @contextlib.contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._turn, self.engine.begin() as connection:
            yield connection

    def writing_aside(self) -> contextlib.AbstractContextManager[Connection]:
        """Each statement commits itself. Rows that a frozen process had left locked would hold up every writer."""
        return self.glancing(snapshot=False)

    def begin_read(self, connection: Connection) -> None:
        """The driver sends BEGIN itself."""
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

    @contextlib.contextmanager
    def glancing(self, snapshot: bool) -> Iterator[Connection]:
        """It ends with no ROLLBACK, which would make the driver drop every statement that it has prepared."""
        with self.engine.connect() as connection:
            driver = driver_of(connection)
            driver.autocommit = True
            try:
                if snapshot:
                    connection.exec_driver_sql("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield connection
                if snapshot:
                    connection.commit()
            finally:
                if not driver.closed:
                    connection.rollback()  # After a fault. Otherwise there is nothing to undo, and nothing is sent.
                    driver.autocommit = False

    def append(self, connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """As one JSON parameter, since the driver would make a statement of each row."""
        statement, conversions = _appending(table, tuple(rows[0]), connection.dialect)
        stored = [{**row, **{name: convert(row[name]) for name, convert in conversions}} for row in rows]
        connection.exec_driver_sql(statement, (wire.encode(stored).decode(),))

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


@lru_cache(maxsize=64)
def _appending(table: Table, names: tuple[str, ...], dialect: Dialect) -> tuple[str, list[tuple[str, Any]]]:
    target, columns = f"{SCHEMA}.{table.name}", ", ".join(f'"{name}"' for name in names)
    statement = f"INSERT INTO {target} ({columns}) SELECT {columns} FROM json_populate_recordset(NULL::{target}, %s)"
    return statement, [(name, convert) for name in names if (convert := table.c[name].type.bind_processor(dialect))]


def _sequence_of(table: Table) -> Function[str]:
    return func.pg_get_serial_sequence(f"{SCHEMA}.{table.name}", "id")


class _Notifications:
    def __init__(self, engine: Engine) -> None:
        self._connection = engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        self._driver = driver_of(self._connection)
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


def _configure(connection: Any, _: object) -> None:
    connection.execute("SET TIME ZONE 'UTC'")  # The driver then gives every `Moment` in UTC.
    # Large values are compressed as they are written, and the default method is several times slower.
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

"""Airflow's database at one moment, in Airflow 3's words whichever release wrote it. Nothing here can write to it."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from sqlalchemy import URL

from downwind.core.errors import Invalid, Unusable
from downwind.core.spec import Generation
from downwind.importer.installation import Installation
from downwind.store.backends import parse_url

Row = dict[str, Any]

_NEW_NAMES = {"execution_date": "logical_date", "dataset_id": "asset_id"}
_MOMENTS = {
    *("logical_date", "start_date", "end_date", "queued_at", "run_after", "data_interval_start", "data_interval_end"),
    *("queued_dttm", "scheduled_dttm", "timestamp", "created_at", "heartbeat"),
}
_WRITE_AHEAD = b"\x02\x02"
"""Bytes 18 and 19 of a SQLite file that is in WAL mode."""


class Source:
    def __init__(self, name: str, select: Callable[[str, tuple[Any, ...]], Iterator[Row]], listing: str, now: datetime):
        """`listing` is a query for the names of one table's columns."""
        self.name = name
        self.now = now
        self._select = select
        self.columns = cache(lambda table: frozenset(row["name"] for row in select(listing, (table,))))
        if not all(map(self.columns, ("dag", "dag_run", "task_instance", "slot_pool"))):
            raise Invalid(f"{name} is not an Airflow database: it lacks Airflow's tables.")
        if "run_type" not in self.columns("dag_run"):
            raise Invalid(f"{name} is from Airflow 1. Upgrade a copy with Airflow 2's `airflow db migrate` first.")
        self.generation: Generation = 3 if "logical_date" in self.columns("dag_run") else 2
        self.date_column = "logical_date" if self.generation == 3 else "execution_date"

    def rows(self, query: str, *values: Any) -> Iterator[Row]:
        """Streams them. `?` stands for each value. JSON comes as text."""
        return self._select(query, values)

    def first(self, query: str, *values: Any) -> Row | None:
        return next(iter(list(self.rows(f"{query} LIMIT 1", *values))), None)

    def table(self, name: str) -> Iterable[Row]:
        """A table that this release lacks has no rows."""
        return self.rows(f"SELECT * FROM {name}") if self.columns(name) else ()

    def count(self, table: str) -> int:
        found = self.columns(table) and self.first(f"SELECT count(*) AS total FROM {table}")
        return int(found["total"]) if found else 0


def marks(values: Iterable[object]) -> str:
    """For `IN`."""
    return f"({', '.join('?' for _ in values)})"


def json_object(text: str | bytes | None) -> dict[str, Any]:
    value = json.loads(text or "null")
    return value if isinstance(value, dict) else {}


@contextmanager
def opened(airflow: Installation) -> Iterator[Source]:
    url = parse_url(airflow.url, "Write Airflow's database as postgresql://USER:PASSWORD@HOST/NAME or sqlite:////PATH")
    kind = url.get_backend_name()
    if kind not in ("sqlite", "postgresql", "postgres"):
        raise Invalid(
            f"Airflow's database is {kind}, and only SQLite and PostgreSQL can be read. "
            "Bring Connections, Variables and pools over with Airflow's export commands and Downwind's import commands."
        )
    path = Path(airflow.url.partition(":///")[2]).expanduser().absolute()
    with _sqlite(path) if kind == "sqlite" else _postgres(url, airflow.schema) as source:
        yield source


@contextmanager
def _sqlite(path: Path) -> Iterator[Source]:
    """Works on a nameless copy, as a long read of the file itself would block a running Airflow's writes."""

    def select(query: str, values: tuple[Any, ...]) -> Iterator[Row]:
        try:
            cursor = copy.execute(query, values)
            yield from _rows([column[0] for column in cursor.description], cursor)
        except sqlite3.Error as error:
            raise Unusable(f"Airflow's database at {path} cannot be read: {error}.") from None

    with closing(sqlite3.connect("")) as copy:
        try:
            with path.open("rb") as file:
                is_at_rest = file.read(20)[18:] == _WRITE_AHEAD and not Path(f"{path.resolve()}-wal").exists()
            # Even a reader would make the files of a write-ahead log beside it, unless told that it cannot change.
            address = f"{path.as_uri()}?mode=ro&immutable={int(is_at_rest)}"
            with closing(sqlite3.connect(address, uri=True, timeout=30)) as original:
                original.backup(copy)
        except (OSError, sqlite3.Error) as error:
            why = error.strerror if isinstance(error, OSError) else error
            raise Unusable(f"Airflow's database at {path} cannot be read: {why}.") from None
        yield Source(str(path), select, "SELECT name FROM pragma_table_info(?)", datetime.now(UTC))


@contextmanager
def _postgres(url: URL, schema: str | None) -> Iterator[Source]:
    import psycopg
    from psycopg.types.string import TextLoader

    name, cursors = url.set(query={}).render_as_string(hide_password=True), count()

    def select(query: str, values: tuple[Any, ...]) -> Iterator[Row]:
        with connection.cursor(f"rows_{next(cursors)}") as cursor:  # One with a name stays on the server.
            cursor.itersize = 500
            cursor.execute(query.replace("?", "%s"), values)
            yield from _rows([column.name for column in cursor.description or ()], cursor)

    address: dict[str, Any] = {"connect_timeout": 10, **url.translate_connect_args(username="user", database="dbname")}
    try:
        with psycopg.connect(**{**address, **url.query, "client_encoding": "utf8"}) as connection:
            connection.read_only, connection.isolation_level = True, psycopg.IsolationLevel.REPEATABLE_READ
            for kind in ("json", "jsonb"):
                connection.adapters.register_loader(kind, TextLoader)
            if schema:
                connection.execute("SELECT set_config('search_path', quote_ident(%s), true)", [schema])
            [(now,)] = connection.execute("SELECT now()")
            listing = "SELECT attname AS name FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0"
            yield Source(name, select, listing, now)
    except psycopg.Error as error:
        raise Unusable(f"Airflow's database at {name} cannot be read: {str(error).strip()}") from None


def _rows(columns: list[str], cursor: Iterable[tuple[Any, ...]]) -> Iterator[Row]:
    names = [_NEW_NAMES.get(name, name) for name in columns]
    moments = _MOMENTS.intersection(names)
    for cells in cursor:
        row = dict(zip(names, cells, strict=True))
        for name in moments:
            row[name] = row[name] and _in_utc(row[name])
        yield row


def _in_utc(stored: datetime | str) -> datetime:
    moment = datetime.fromisoformat(stored) if isinstance(stored, str) else stored
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)

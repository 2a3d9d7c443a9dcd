"""psycopg 3, made to take the SQL, parameters and calls that DAGs wrote for psycopg2."""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence
from typing import IO, Any, Self

import psycopg
from psycopg import sql
from psycopg.adapt import Transformer
from psycopg.rows import dict_row, namedtuple_row, tuple_row
from psycopg.types.array import ListDumper
from psycopg.types.composite import TupleDumper
from psycopg.types.json import JsonDumper
from psycopg.types.string import TextLoader

from downwind.core.spec import Generation

_BLOCK = 1 << 16
_LEVELS = {1: "READ_COMMITTED", 2: "REPEATABLE_READ", 3: "SERIALIZABLE", 4: "READ_UNCOMMITTED"}


def connect(options: dict[str, Any], rows: str | None, generation: Generation) -> Connection:
    factory: Any = {None: tuple_row, "namedtuplecursor": namedtuple_row}.get(rows, dict_row)
    connection = Connection.connect(**options, cursor_factory=Cursor, row_factory=factory)
    notices = connection.notices = []
    connection.add_notice_handler(lambda notice: notices.append(f"{notice.severity}:  {notice.message_primary}\n"))
    connection.adapters.register_dumper(tuple, _ValueList)
    connection.adapters.register_dumper(dict, JsonDumper)
    if generation == 2:
        connection.adapters.register_dumper(list, _Array)
        connection.adapters.register_loader("uuid", TextLoader)
    return connection


def _literals(values: Iterable[Any], connection: Any) -> bytes:
    return b", ".join(map(Transformer(connection).as_literal, values))


class _ValueList(TupleDumper):
    """For `IN %s`."""

    def quote(self, obj: tuple[Any, ...]) -> bytes:
        return b"(%b)" % _literals(obj, self.connection)


class _Array(ListDumper):
    """Unlike a quoted array, `ARRAY[...]` has a type of its own, which functions such as `unnest` need."""

    def quote(self, obj: list[Any]) -> bytes:
        return b"ARRAY[%b]" % _literals(obj, self.connection) if obj else b"'{}'"


class Cursor(psycopg.ClientCursor[Any]):
    """Binds parameters on the client, so they work in any statement, and in a text that holds several."""

    def execute(self, query: Any, params: Any = None, *, vars: Any = None, **options: Any) -> Self:
        super().execute(query, params or vars or None, **options)
        while self.nextset():
            pass
        return self

    def mogrify(self, query: Any, params: Any = None) -> bytes:  # type: ignore[override]
        return super().mogrify(query, params).encode(self.connection.info.encoding)

    def callproc(self, procname: str, parameters: Sequence[Any] = ()) -> Sequence[Any]:
        self.execute(f"SELECT * FROM {procname}({', '.join(['%s'] * len(parameters))})", parameters)
        return parameters

    def copy_expert(self, sql: Any, file: IO[Any], size: int = _BLOCK) -> None:
        with self.copy(sql) as copy:
            if self.pgresult and self.pgresult.status == psycopg.pq.ExecStatus.COPY_IN:
                while block := file.read(size):
                    copy.write(block)
                return
            for row in copy:
                data = bytes(row)
                file.write(data.decode(self.connection.info.encoding) if isinstance(file, io.TextIOBase) else data)

    def copy_from(
        self,
        file: IO[Any],
        table: str,
        sep: str = "\t",
        null: str = "\\N",
        size: int = _BLOCK,
        columns: Iterable[str] | None = None,
    ) -> None:
        self.copy_expert(_copy("FROM STDIN", table, columns, sep, null), file, size)

    def copy_to(
        self, file: IO[Any], table: str, sep: str = "\t", null: str = "\\N", columns: Iterable[str] | None = None
    ) -> None:
        self.copy_expert(_copy("TO STDOUT", table, columns, sep, null), file)


def _copy(direction: str, table: str, columns: Iterable[str] | None, sep: str, null: str) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, () if columns is None else columns))
    listed = sql.SQL("({})" if list(names) else "{}").format(names)
    statement = sql.SQL(f"COPY {{}} {{}} {direction} WITH DELIMITER {{}} NULL {{}}")
    return statement.format(sql.Identifier(*table.split(".")), listed, sep, null)


class Connection(psycopg.Connection[Any]):
    notices: list[str]

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """End the transaction, and stay open for the next."""
        if not self.closed:
            self.rollback() if kind else self.commit()

    def set_isolation_level(self, value: Any) -> None:
        """Also takes psycopg2's numbers, of which 0 means autocommit."""
        if type(value) is int:
            self.rollback()
            self.autocommit = value == 0
            value = psycopg.IsolationLevel[_LEVELS[value]] if value else None
        super().set_isolation_level(value)

    def set_session(
        self,
        isolation_level: int | str | None = None,
        readonly: bool | None = None,
        deferrable: bool | None = None,
        autocommit: bool | None = None,
    ) -> None:
        if isinstance(isolation_level, str):
            self.isolation_level = psycopg.IsolationLevel[isolation_level.upper().replace(" ", "_")]
        elif isolation_level is not None:
            self.set_isolation_level(isolation_level)
        for name, value in (("read_only", readonly), ("deferrable", deferrable), ("autocommit", autocommit)):
            if value is not None:
                setattr(self, name, value)

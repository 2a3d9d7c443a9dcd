"""What the hooks of all SQL databases share."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cached_property
from importlib import import_module
from itertools import islice
from typing import TYPE_CHECKING, Any

from downwind.operators.sql.handlers import fetch_all_handler, fetch_one_handler, return_single_query_results
from downwind.sdk.exceptions import AirflowOptionalProviderFeatureException
from downwind.sdk.hook import BaseHook

if TYPE_CHECKING:
    from sqlalchemy import URL, Engine, Inspector

    from downwind.sdk.connection import Connection

Parameters = Iterable[Any] | Mapping[str, Any] | None

_STYLE = {
    "insert_statement_format": "INSERT INTO {} {} VALUES ({})",
    "replace_statement_format": "REPLACE INTO {} {} VALUES ({})",
    "escape_word_format": '"{}"',
    "escape_column_names": False,
}
STYLE_EXTRAS = frozenset({*_STYLE, "placeholder"})
"""Extras of a connection that shape the SQL we write, and mean nothing to a driver."""


class DbApiHook(BaseHook):
    """A subclass names `conn_name_attr` and defines `get_conn`. Each method opens a connection and closes it."""

    conn_name_attr: str
    default_conn_name = "default_conn_id"
    connector: Any = None
    strip_semicolon = False
    supports_autocommit = False
    supports_executemany = False
    _placeholder = "%s"
    _test_connection_sql = "select 1"

    def __init__(self, *args: str, schema: str | None = None, log_sql: bool = True, **kwargs: Any) -> None:
        super().__init__()
        conn_id = args[0] if args else kwargs.get(self.conn_name_attr, self.default_conn_name)
        setattr(self, self.conn_name_attr, conn_id)
        self.log_sql = log_sql
        self.descriptions: list[Any] = []
        self._schema = schema
        self._connection: Connection | None = kwargs.get("connection")
        self._given_style = {name: kwargs[name] for name in _STYLE if kwargs.get(name) is not None}

    def get_conn_id(self) -> str:
        conn_id: str = getattr(self, self.conn_name_attr)
        return conn_id

    @property
    def connection(self) -> Connection:
        if self._connection is None:
            self._connection = self.get_connection(self.get_conn_id())
        return self._connection

    @connection.setter
    def connection(self, value: Connection | None) -> None:
        self._connection = value

    @property
    def connection_extra(self) -> dict[str, Any]:
        return self.connection.extra_dejson

    @property
    def placeholder(self) -> str:
        given = self.connection_extra.get("placeholder")
        return str(given) if given in ("%s", "?") else self._placeholder

    def get_conn(self) -> Any:
        if self.connector is None:
            return super().get_conn()
        where = self.connection
        return self.connector.connect(host=where.host, port=where.port, username=where.login, schema=where.schema)

    def get_cursor(self) -> Any:
        return self.get_conn().cursor()

    def get_uri(self) -> str:
        if self._schema:
            self.connection.schema = self._schema
        return self.connection.get_uri()

    @property
    def sqlalchemy_url(self) -> URL:
        from sqlalchemy import make_url

        return make_url(self.get_uri())

    def get_sqlalchemy_engine(self, engine_kwargs: Mapping[str, Any] | None = None) -> Engine:
        from sqlalchemy import create_engine

        return create_engine(self.sqlalchemy_url, **(engine_kwargs or {}))

    @cached_property
    def inspector(self) -> Inspector:
        from sqlalchemy import NullPool, inspect

        return inspect(self.get_sqlalchemy_engine({"poolclass": NullPool}))

    def get_table_schema(self, table_name: str, schema: str | None = None) -> list[dict[str, str]]:
        columns = self.inspector.get_columns(table_name, schema=schema)
        return [{"name": column["name"], "type": str(column["type"])} for column in columns]

    def set_autocommit(self, conn: Any, autocommit: bool) -> None:
        conn.autocommit = autocommit

    def get_autocommit(self, conn: Any) -> bool:
        return self.supports_autocommit and bool(getattr(conn, "autocommit", False))

    @contextmanager
    def _create_autocommit_connection(self, autocommit: bool = False) -> Iterator[Any]:
        with closing(self.get_conn()) as conn:
            if self.supports_autocommit:
                self.set_autocommit(conn, autocommit)
            yield conn

    def run(
        self,
        sql: str | Iterable[str],
        autocommit: bool = False,
        parameters: Parameters = None,
        handler: Callable[[Any], Any] | None = None,
        split_statements: bool = False,
        return_last: bool = True,
    ) -> Any:
        """Run statements in one transaction. With a `handler`, return what it reads from the cursor after each."""
        if isinstance(sql, str):
            statements = self.split_sql_string(sql, self.strip_semicolon) if split_statements else [sql]
        else:
            statements = list(sql)
        if not any(str(statement).strip() for statement in statements):
            raise ValueError("List of SQL statements is empty")
        results, self.descriptions = [], []
        with self._create_autocommit_connection(autocommit) as conn:
            with closing(conn.cursor()) as cursor:
                for statement in statements:
                    self._run_command(cursor, statement, parameters)
                    if handler:
                        results.append(self._make_common_data_structure(handler(cursor)))
                        self.descriptions.append(cursor.description)
            if not self.get_autocommit(conn):
                conn.commit()
            self.get_db_log_messages(conn)
        if handler and return_single_query_results(sql, return_last, bool(split_statements)):
            del self.descriptions[:-1]
            return results[-1]
        return results if handler else None

    def _run_command(self, cur: Any, sql_statement: str, parameters: Parameters) -> None:
        if self.log_sql:
            self.log.info("Running statement: %s, parameters: %s", sql_statement, parameters)
        cur.execute(sql_statement, *[parameters] * bool(parameters))
        if cur.rowcount >= 0:
            self.log.info("Rows affected: %s", cur.rowcount)

    def _make_common_data_structure(self, result: Any) -> Any:
        return result

    def get_db_log_messages(self, conn: Any) -> None:
        """Log what the server said beside its results."""

    @property
    def last_description(self) -> Any:
        return self.descriptions[-1] if self.descriptions else None

    def get_records(self, sql: str | list[str], parameters: Parameters = None) -> Any:
        return self.run(sql=sql, parameters=parameters, handler=fetch_all_handler)

    def get_first(self, sql: str | list[str], parameters: Parameters = None) -> Any:
        return self.run(sql=sql, parameters=parameters, handler=fetch_one_handler)

    @staticmethod
    def strip_sql_string(sql: str) -> str:
        return sql.strip().rstrip(";")

    @staticmethod
    def split_sql_string(sql: str, strip_semicolon: bool = False) -> list[str]:
        import sqlparse

        return list(filter(None, sqlparse.split(sqlparse.format(sql, strip_comments=True), None, strip_semicolon)))

    def get_df(self, sql: str, parameters: Parameters = None, *, df_type: str = "pandas", **kwargs: Any) -> Any:
        with closing(self._connect_for_frames()) as conn:
            return _read_frame(df_type, conn, sql, parameters, kwargs)

    def get_df_by_chunks(
        self, sql: str, parameters: Parameters = None, *, chunksize: int, df_type: str = "pandas", **kwargs: Any
    ) -> Iterator[Any]:
        size = {"chunksize": chunksize} if df_type == "pandas" else {"batch_size": chunksize, "iter_batches": True}
        with closing(self._connect_for_frames()) as conn:
            yield from _read_frame(df_type, conn, sql, parameters, size | kwargs)

    get_pandas_df = get_df
    get_pandas_df_by_chunks = get_df_by_chunks

    def _connect_for_frames(self) -> Any:
        return self.get_conn()

    def insert_rows(
        self,
        table: str,
        rows: Iterable[Iterable[Any]],
        target_fields: Iterable[str] | None = None,
        commit_every: int = 1000,
        replace: bool = False,
        *,
        executemany: bool = False,
        fast_executemany: bool = False,
        autocommit: bool = False,
        **kwargs: Any,
    ) -> None:
        """Insert in batches, each committed. A `commit_every` of 0 makes all of the rows one batch."""
        fields = [] if target_fields is None else list(target_fields)
        remaining, total, statement = iter(rows), 0, None
        with self._create_autocommit_connection(autocommit) as conn, closing(conn.cursor()) as cursor:
            while batch := [self._serialize_cells(row, conn) for row in islice(remaining, commit_every or None)]:
                statement = statement or self._generate_insert_sql(table, batch[0], fields, replace, **kwargs)
                cursor.executemany(statement, batch)
                conn.commit()
                total += len(batch)
        self.log.info("Loaded %s rows into %s", total, table)

    def _generate_insert_sql(
        self, table: str, values: Sequence[Any], target_fields: Sequence[str] = (), replace: bool = False, **kwargs: Any
    ) -> str:
        form: str = self._style("replace_statement_format" if replace else "insert_statement_format")
        columns = f"({', '.join(map(self._column, target_fields))})" if target_fields else ""
        return form.format(table, columns, ",".join([self.placeholder] * len(values)))

    def _style(self, name: str) -> Any:
        return self._given_style.get(name, self.connection_extra.get(name, _STYLE[name]))

    def _column(self, name: str) -> str:
        """A name as it must be written in a statement with parameters. Plain ones stay unquoted, to fold their case."""
        opening, _, ending = self._style("escape_word_format").partition("{}")
        inner = name.removeprefix(opening).removesuffix(ending)
        if name != f"{opening}{inner}{ending}" or ending in inner.replace(ending * 2, ""):
            plain = re.fullmatch(r"[^\W\d]\w*", name) and name.casefold() not in self.reserved_words
            if self._style("escape_column_names") or not plain:
                name = f"{opening}{name.replace(ending, ending * 2)}{ending}"
        return name.replace("%", "%%") if self.placeholder == "%s" else name

    @cached_property
    def reserved_words(self) -> set[str]:
        from sqlalchemy.exc import ArgumentError
        from sqlalchemy.sql.compiler import RESERVED_WORDS

        try:
            return set(self.sqlalchemy_url.get_dialect().preparer.reserved_words)
        except ArgumentError:
            return set(RESERVED_WORDS)

    @classmethod
    def _serialize_cells(cls, row: Iterable[Any], conn: Any = None) -> tuple[Any, ...]:
        return tuple(cls._serialize_cell(cell, conn) for cell in row)

    @staticmethod
    def _serialize_cell(cell: Any, conn: Any = None) -> Any:
        if cell is None or isinstance(cell, bytes):
            return cell
        return cell.isoformat() if isinstance(cell, datetime) else str(cell)

    def bulk_load(self, table: str, tmp_file: str) -> None:
        raise NotImplementedError(f"{type(self).__name__} has no bulk load. Use insert_rows.")

    def bulk_dump(self, table: str, tmp_file: str) -> None:
        raise NotImplementedError(f"{type(self).__name__} has no bulk dump. Use get_records.")

    def test_connection(self) -> tuple[bool, str]:
        try:
            self.get_first(self._test_connection_sql)
        except Exception as error:
            return False, str(error)
        return True, "Connection successfully tested"


def _read_frame(kind: str, conn: Any, sql: str, parameters: Parameters, options: dict[str, Any]) -> Any:
    if kind not in ("pandas", "polars"):
        raise ValueError(f"df_type is {kind!r}. Use pandas or polars.")
    try:
        library = import_module(kind)
    except ImportError:
        raise AirflowOptionalProviderFeatureException(f"This needs {kind}: run `pip install {kind}`.") from None
    if kind == "polars":
        return library.read_database(sql, conn, execute_options=parameters and {"parameters": parameters}, **options)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "pandas only supports SQLAlchemy")
        return library.read_sql(sql, conn, params=parameters, **options)

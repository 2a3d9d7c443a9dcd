"""PostgreSQL as a database for tasks."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from downwind.operators.sql.handlers import cells
from downwind.operators.sql.hook import STYLE_EXTRAS, DbApiHook
from downwind.sdk import generation
from downwind.sdk.refusals import Unsupported

if TYPE_CHECKING:
    from sqlalchemy import URL

_NOT_FOR_LIBPQ = STYLE_EXTRAS | {
    *("cursor", "sqlalchemy_scheme", "sqlalchemy_query", "iam", "redshift", "redshift-serverless"),
    *("cluster-identifier", "workgroup-name", "aws_conn_id", "azure_conn_id"),
}
_CURSORS = {"dictcursor": "DictCursor", "realdictcursor": "RealDictCursor", "namedtuplecursor": "NamedTupleCursor"}
_PRIMARY_KEY = """
    SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey)
    WHERE indrelid = to_regclass(%s) AND indisprimary ORDER BY array_position(indkey::smallint[], attnum)
"""


class PostgresHook(DbApiHook):
    """The connection's schema is the database, and its extras, such as `sslmode`, go to libpq.

    The extra `cursor` may be `dictcursor` or `namedtuplecursor`. The driver is psycopg 3, but an Airflow 2 DAG gets
    psycopg2 if that is installed.
    """

    conn_name_attr = "postgres_conn_id"
    default_conn_name = "postgres_default"
    conn_type = "postgres"
    hook_name = "Postgres"
    supports_autocommit = True
    supports_executemany = True

    def __init__(
        self,
        *args: str,
        database: str | None = None,
        options: str | None = None,
        enable_log_db_messages: bool = False,
        sqlalchemy_scheme: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.database = database or self._schema
        self.options = options
        self.enable_log_db_messages = enable_log_db_messages
        self.conn: Any = None
        self._sqlalchemy_scheme = sqlalchemy_scheme

    @property
    def schema(self) -> str | None:
        return self.database

    @schema.setter
    def schema(self, database: str | None) -> None:
        self.database = database

    def get_conn(self) -> Any:
        rows = str(self.connection_extra.get("cursor") or "").lower() or None
        if rows and rows not in _CURSORS:
            raise ValueError(f"The `cursor` of connection {self.get_conn_id()!r} must be one of {', '.join(_CURSORS)}.")
        self.conn = self._connect(rows)
        return self.conn

    def _connect_for_frames(self) -> Any:
        return self._connect(None) if self.connection_extra.get("cursor") else self.get_conn()

    def _connect(self, rows: str | None) -> Any:
        where = self.connection
        address = {"host": where.host, "port": where.port, "user": where.login, "password": where.password}
        address["dbname"] = self.database or where.schema
        options = {name: value for name, value in address.items() if value} | self._libpq_options()
        if _wants_psycopg2():
            cursor = rows and getattr(import_module("psycopg2.extras"), _CURSORS[rows])
            return import_module("psycopg2").connect(**options, cursor_factory=cursor)
        from downwind.operators.sql.postgres_driver import connect

        return connect(options, rows, generation.current())

    def _libpq_options(self) -> dict[str, Any]:
        extra = self.connection_extra
        if extra.get("iam"):
            raise Unsupported(
                f"the IAM login of connection {self.get_conn_id()!r} by itself",
                "Run `downwind providers add postgres`.",
            )
        given = {"options": self.options} if self.options else {}
        return given | {name: value for name, value in extra.items() if name not in _NOT_FOR_LIBPQ}

    @property
    def sqlalchemy_url(self) -> URL:
        from sqlalchemy import URL

        where, extra = self.connection, self.connection_extra
        default = "postgresql" if _wants_psycopg2() else "postgresql+psycopg"
        scheme = self._sqlalchemy_scheme or extra.get("sqlalchemy_scheme") or default
        if not re.fullmatch(r"postgresql(\+\w+)?", scheme):
            raise ValueError(f"sqlalchemy_scheme is {scheme!r}. Write postgresql or postgresql+DRIVER.")
        # With libpq's options, or an engine would quietly drop `sslmode`.
        query = {name: str(value) for name, value in self._libpq_options().items()} | extra.get("sqlalchemy_query", {})
        database = self.database or where.schema
        return URL.create(scheme, where.login, where.password, where.host or None, where.port, database, query)

    def get_uri(self) -> str:
        return self.sqlalchemy_url.render_as_string(hide_password=False)

    def get_db_log_messages(self, conn: Any) -> None:
        for notice in conn.notices if self.enable_log_db_messages else ():
            self.log.info("%s", notice.rstrip())

    def copy_expert(self, sql: str, filename: str) -> None:
        """Run a `COPY ... FROM STDIN` that reads the file, or a `COPY ... TO STDOUT` that writes it."""
        self.log.info("Running copy: %s, with the file %s", sql, filename)
        mode = "wb" if _copies_out(sql) else "rb"
        with closing(self.get_conn()) as conn, closing(conn.cursor()) as cursor, open(filename, mode) as file:
            cursor.copy_expert(sql, file)
            conn.commit()

    def bulk_load(self, table: str, tmp_file: str) -> None:
        self.copy_expert(f"COPY {table} FROM STDIN", tmp_file)

    def bulk_dump(self, table: str, tmp_file: str) -> None:
        self.copy_expert(f"COPY {table} TO STDOUT", tmp_file)

    def get_table_primary_key(self, table: str, schema: str | None = "public") -> list[str] | None:
        name = f"{schema}.{table}" if schema and "." not in table else table
        return [cells(row)[0] for row in self.get_records(_PRIMARY_KEY, [name])] or None

    def upsert_rows(
        self,
        table: str,
        rows: Iterable[Iterable[Any]],
        target_fields: list[str],
        conflict_fields: list[str],
        update_fields: list[str] | None = None,
        commit_every: int = 1000,
        **kwargs: Any,
    ) -> None:
        conflict: dict[str, Any] = {"replace_index": conflict_fields, "replace_target": update_fields}
        self.insert_rows(table, rows, target_fields, commit_every, replace=True, **conflict, **kwargs)

    def _generate_insert_sql(
        self, table: str, values: Sequence[Any], target_fields: Sequence[str] = (), replace: bool = False, **kwargs: Any
    ) -> str:
        insert = super()._generate_insert_sql(table, values, target_fields)
        if not replace:
            return insert
        key = kwargs.get("replace_index") or self.get_table_primary_key(table, None)
        if not (target_fields and key):
            raise ValueError(f"Replacing rows of {table} needs target_fields, and a primary key or replace_index.")
        key = [key] if isinstance(key, str) else key
        changed = kwargs.get("replace_target")
        if changed is None:
            changed = [field for field in target_fields if field not in key]
        updates = ", ".join(f"{column} = excluded.{column}" for column in map(self._column, changed))
        action = f"UPDATE SET {updates}" if updates else "NOTHING"
        return f"{insert} ON CONFLICT ({', '.join(map(self._column, key))}) DO {action}"

    @staticmethod
    def _serialize_cell(cell: Any, conn: Any = None) -> Any:
        """A list goes in as JSON in Airflow 3, and as an array in Airflow 2."""
        if isinstance(cell, list) and generation.current() == 3:
            from psycopg.types.json import Json

            return Json(cell)
        return cell


def _wants_psycopg2() -> bool:
    return generation.current() == 2 and find_spec("psycopg2") is not None


def _copies_out(statement: str) -> bool:
    """Opening the file for writing empties it, so comments and quoted text must not be taken for the direction."""
    from sqlparse import lexer, tokens

    words = [text.upper() for kind, text in lexer.tokenize(str(statement)) if kind in tokens.Keyword]  # type: ignore[no-untyped-call]
    return "STDOUT" in words and "STDIN" not in words

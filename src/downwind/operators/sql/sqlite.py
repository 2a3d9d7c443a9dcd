"""SQLite files as a database for tasks."""

from __future__ import annotations

import sqlite3
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from downwind.operators.sql.hook import STYLE_EXTRAS, DbApiHook

if TYPE_CHECKING:
    from sqlalchemy import URL


class SqliteHook(DbApiHook):
    """The file is the connection's host. Its extras are options of SQLite's URIs, such as `mode=ro`."""

    conn_name_attr = "sqlite_conn_id"
    default_conn_name = "sqlite_default"
    conn_type = "sqlite"
    hook_name = "Sqlite"
    _placeholder = "?"

    def get_conn(self) -> sqlite3.Connection:
        return sqlite3.connect(f"file:{quote(self._path)}{self._query}", uri=True)

    def get_uri(self) -> str:
        return f"sqlite:///{self._path}{self._query}"

    @property
    def sqlalchemy_url(self) -> URL:
        from sqlalchemy import URL

        if not self._options:
            return URL.create("sqlite", database=self._path)
        return URL.create("sqlite", database=f"file:{quote(self._path)}", query={**self._options, "uri": "true"})

    @property
    def _path(self) -> str:
        # In a connection's URI, whatever follows the first slash is read as the schema.
        host, schema = self.connection.host or "", self.connection.schema
        path = (f"{host}/{schema}" if schema else host).removeprefix("file:")
        return path[1:] if path.startswith("//") else path

    @property
    def _options(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.connection_extra.items() if name not in STYLE_EXTRAS}

    @property
    def _query(self) -> str:
        return f"?{urlencode(self._options)}" if self._options else ""

"""Our database hooks for use beside the official common.sql, whose operators accept only its own `DbApiHook`."""

from __future__ import annotations

from airflow.providers.common.sql.hooks.sql import DbApiHook

from downwind.operators.sql import postgres, sqlite


class PostgresHook(postgres.PostgresHook, DbApiHook):  # type: ignore[misc]
    pass


class SqliteHook(sqlite.SqliteHook, DbApiHook):  # type: ignore[misc]
    pass

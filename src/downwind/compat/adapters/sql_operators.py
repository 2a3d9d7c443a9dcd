"""The operator that each database's provider once had: `SQLExecuteQueryOperator` under its old argument names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from downwind.operators.sql.query import SQLExecuteQueryOperator
else:  # Ours, or the official one where it is installed.
    from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator


def _arguments(kwargs: dict[str, Any], conn_id: str, **hook_params: Any) -> dict[str, Any]:
    given = {name: value for name, value in hook_params.items() if value}
    return {"conn_id": conn_id, **kwargs, "hook_params": {**given, **(kwargs.get("hook_params") or {})}}


class PostgresOperator(SQLExecuteQueryOperator):
    def __init__(
        self,
        *,
        postgres_conn_id: str = "postgres_default",
        runtime_parameters: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        options = " ".join(f"-c {name}={_option(value)}" for name, value in (runtime_parameters or {}).items())
        super().__init__(**_arguments(kwargs, postgres_conn_id, options=options))
        self.postgres_conn_id = self.conn_id


def _option(value: object) -> str:
    """libpq splits its options at spaces."""
    return str(value).replace("\\", "\\\\").replace(" ", "\\ ")


class SqliteOperator(SQLExecuteQueryOperator):
    def __init__(self, *, sqlite_conn_id: str = "sqlite_default", **kwargs: Any) -> None:
        super().__init__(**_arguments(kwargs, sqlite_conn_id))


class MySqlOperator(SQLExecuteQueryOperator):
    def __init__(self, *, mysql_conn_id: str = "mysql_default", database: str | None = None, **kwargs: Any) -> None:
        super().__init__(**_arguments(kwargs, mysql_conn_id, schema=database))


class MsSqlOperator(SQLExecuteQueryOperator):
    def __init__(self, *, mssql_conn_id: str = "mssql_default", database: str | None = None, **kwargs: Any) -> None:
        super().__init__(**_arguments(kwargs, mssql_conn_id, schema=database))


class OracleOperator(SQLExecuteQueryOperator):
    def __init__(self, *, oracle_conn_id: str = "oracle_default", **kwargs: Any) -> None:
        super().__init__(**_arguments(kwargs, oracle_conn_id))


class JdbcOperator(SQLExecuteQueryOperator):
    def __init__(self, *, jdbc_conn_id: str = "jdbc_default", **kwargs: Any) -> None:
        super().__init__(**_arguments(kwargs, jdbc_conn_id))


class TrinoOperator(SQLExecuteQueryOperator):
    def __init__(self, *, trino_conn_id: str = "trino_default", **kwargs: Any) -> None:
        super().__init__(**_arguments(kwargs, trino_conn_id))


class VerticaOperator(SQLExecuteQueryOperator):
    def __init__(self, *, vertica_conn_id: str = "vertica_default", **kwargs: Any) -> None:
        super().__init__(**_arguments(kwargs, vertica_conn_id))


class RedshiftSQLOperator(SQLExecuteQueryOperator):
    def __init__(self, *, redshift_conn_id: str = "redshift_default", autocommit: bool = True, **kwargs: Any) -> None:
        super().__init__(autocommit=autocommit, **_arguments(kwargs, redshift_conn_id))


class SnowflakeOperator(SQLExecuteQueryOperator):
    def __init__(
        self,
        *,
        snowflake_conn_id: str = "snowflake_default",
        warehouse: str | None = None,
        database: str | None = None,
        role: str | None = None,
        schema: str | None = None,
        authenticator: str | None = None,
        session_parameters: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        place = {"warehouse": warehouse, "database": database, "schema": schema}
        login = {"role": role, "authenticator": authenticator, "session_parameters": session_parameters}
        super().__init__(**_arguments(kwargs, snowflake_conn_id, **place, **login))

    def _process_output(self, results: list[Any], descriptions: list[Any]) -> list[Any]:
        """This operator gave each row as a dict."""
        return [
            [dict(zip((column[0] for column in columns), row, strict=True)) for row in rows] if columns else rows
            for rows, columns in zip(results, descriptions, strict=True)
        ]

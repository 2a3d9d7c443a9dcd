"""Tasks that load rows into a table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

from downwind.operators.sql.handlers import cells
from downwind.operators.sql.query import BaseSQLOperator, sql_hook
from downwind.sdk.exceptions import AirflowSkipException
from downwind.sdk.operator import BaseOperator
from downwind.sdk.templates import literal

if TYPE_CHECKING:
    from downwind.sdk.context import Context

Statements = str | list[str] | None


class _Load(BaseSQLOperator):
    """Runs `preoperator` before it loads, and `postoperator` after."""

    template_fields: Sequence[str] = ("preoperator", "postoperator", *BaseSQLOperator.template_fields)
    template_ext: Sequence[str] = (".sql",)

    def __init__(self, *, preoperator: Statements = None, postoperator: Statements = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.preoperator = preoperator
        self.postoperator = postoperator

    def execute(self, context: Context) -> None:
        hook = self.get_db_hook()
        if self.preoperator:
            hook.run(self.preoperator)
        self._load(hook, context)
        if self.postoperator:
            hook.run(self.postoperator)

    def _load(self, hook: Any, context: Context) -> None:
        raise NotImplementedError


class SQLBulkLoadOperator(_Load):
    """Loads a tab-separated file."""

    template_fields: Sequence[str] = ("table", "tmp_file", *_Load.template_fields)

    def __init__(self, *, table: str, tmp_file: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.table = table
        self.tmp_file = tmp_file

    def _load(self, hook: Any, context: Context) -> None:
        hook.bulk_load(table=self.table, tmp_file=self.tmp_file)


class SQLInsertRowsOperator(_Load):
    """Inserts `rows`, which may be another task's output, and is skipped if there are none."""

    template_fields: Sequence[str] = ("table_name", "schema", "columns", "insert_args", "rows", *_Load.template_fields)

    def __init__(
        self,
        *,
        table_name: str,
        schema: str | None = None,
        columns: Iterable[str] | None = None,
        ignored_columns: Iterable[str] | None = None,
        rows: Any = None,
        rows_processor: Callable[..., Any] | None = None,
        insert_args: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.table_name = table_name
        self.schema = schema
        self.columns = columns
        self.ignored_columns = set(ignored_columns or ())
        # Rows are data. They are a template field only so that a task's output is fetched.
        self.rows = rows if hasattr(rows, "resolve") else literal(rows)
        self.rows_processor = rows_processor
        self.insert_args = insert_args or {}

    def execute(self, context: Context) -> None:
        if not self.rows:
            raise AirflowSkipException("There are no rows to insert.")
        super().execute(context)

    def _load(self, hook: Any, context: Context) -> None:
        table = f"{self.schema}.{self.table_name}" if self.schema else self.table_name
        schema, _, name = table.rpartition(".")
        columns = self.columns or [column["name"] for column in hook.get_table_schema(name, schema or None)]
        rows = self.rows_processor(self.rows, **context) if self.rows_processor else self.rows
        hook.insert_rows(
            table, rows, [each for each in columns if each not in self.ignored_columns], **self.insert_args
        )


class GenericTransfer(BaseOperator):
    """Copies the rows of a query from one database into a table of another, all at once or by pages.

    `deferrable` changes no result here: the pages are read by the task itself.
    """

    template_fields: Sequence[str] = (
        *("sql", "source_conn_id", "destination_conn_id", "destination_table"),
        *("preoperator", "insert_args", "page_size", "paginated_sql_statement_clause"),
    )
    template_ext: Sequence[str] = (".sql", ".hql")
    ui_color = "#b0f07c"

    def __init__(
        self,
        *,
        sql: str | list[str],
        destination_table: str,
        source_conn_id: str,
        destination_conn_id: str,
        source_hook_params: dict[str, Any] | None = None,
        destination_hook_params: dict[str, Any] | None = None,
        rows_processor: Callable[..., Any] | None = None,
        preoperator: Statements = None,
        insert_args: dict[str, Any] | None = None,
        page_size: int | str | None = None,
        paginated_sql_statement_clause: str | None = None,
        deferrable: bool | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.sql = sql
        self.destination_table = destination_table
        self.source_conn_id = source_conn_id
        self.destination_conn_id = destination_conn_id
        self.source_hook_params = source_hook_params
        self.destination_hook_params = destination_hook_params
        self.rows_processor = rows_processor
        self.preoperator = preoperator
        self.insert_args = insert_args or {}
        self.page_size = page_size
        self.paginated_sql_statement_clause = paginated_sql_statement_clause or "{} LIMIT {} OFFSET {}"

    def execute(self, context: Context) -> None:
        destination = sql_hook(self.destination_conn_id, self.destination_hook_params)
        options = {**self.insert_args, "commit_every": int(self.insert_args.get("commit_every", 1000))}
        if self.preoperator:
            destination.run(self.preoperator)
        for page in self._pages(sql_hook(self.source_conn_id, self.source_hook_params)):
            rows = self.rows_processor(page, **context) if self.rows_processor else page
            destination.insert_rows(table=self.destination_table, rows=map(cells, rows), **options)

    def _pages(self, source: Any) -> Iterator[list[Any]]:
        if not (self.page_size and isinstance(self.sql, str)):
            yield from map(source.get_records, [self.sql] if isinstance(self.sql, str) else self.sql)
            return
        size = int(self.page_size)
        for offset in count(0, size):
            if rows := source.get_records(self.paginated_sql_statement_clause.format(self.sql, size, offset)):
                yield rows
            if len(rows) < size:
                return

"""Tasks that run SQL: for its effect or result, to choose a branch, or until it finds something."""

from __future__ import annotations

import ast
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from downwind.operators.polling import FieldsTrigger, poll
from downwind.operators.sql.handlers import cells, fetch_all_handler, parse_boolean, return_single_query_results
from downwind.sdk.branching import SkipMixin
from downwind.sdk.exceptions import AirflowException, AirflowFailException
from downwind.sdk.hook import BaseHook
from downwind.sdk.operator import BaseOperator
from downwind.sdk.sensor import BaseSensorOperator, wants_deferral
from downwind.sdk.triggers import TriggerEvent

if TYPE_CHECKING:
    from downwind.operators.sql.hook import Parameters
    from downwind.sdk.context import Context


def sql_hook(conn_id: str | None, hook_params: Mapping[str, Any] | None = None) -> Any:
    """The hook of whichever database the connection is for."""
    if not conn_id:
        raise AirflowException("This task needs a conn_id, to say which database it uses.")
    connection = BaseHook.get_connection(conn_id)
    hook = connection.get_hook(hook_params=dict(hook_params or {}))
    if not hasattr(hook, "get_records"):
        raise AirflowException(f"Connection {conn_id!r} is of type {connection.conn_type!r}, which takes no SQL.")
    return hook


class BaseSQLOperator(BaseOperator):
    """With `retry_on_failure=False`, a check that does not hold fails the task without its retries."""

    conn_id_field = "conn_id"
    template_fields: Sequence[str] = ("conn_id", "database", "hook_params")
    template_fields_renderers = {"sql": "sql", "parameters": "json"}  # noqa: RUF012

    def __init__(
        self,
        *,
        conn_id: str | None = None,
        database: str | None = None,
        hook_params: dict[str, Any] | None = None,
        retry_on_failure: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.conn_id = conn_id
        self.database = database
        self.hook_params = hook_params or {}
        self.retry_on_failure = retry_on_failure

    get_hook = staticmethod(sql_hook)

    @cached_property
    def _hook(self) -> Any:
        hook = self.get_hook(getattr(self, self.conn_id_field), self.hook_params)
        if self.database:
            setattr(hook, "database" if hook.conn_type == "postgres" else "schema", self.database)
        return hook

    def get_db_hook(self) -> Any:
        return self._hook

    def _first_row(self, sql: str, parameters: Parameters = None) -> list[Any]:
        row = self.get_db_hook().get_first(sql, parameters)
        if not row:
            self._raise_exception(f"The following query returned zero rows: {sql}")
        self.log.info("Record: %s", row)
        return cells(row)

    def _raise_exception(self, exception_string: str) -> NoReturn:
        raise (AirflowException if self.retry_on_failure else AirflowFailException)(exception_string)


class SQLExecuteQueryOperator(BaseSQLOperator):
    """Runs a statement, a list of them or a templated `.sql` file, in one transaction, and returns the rows."""

    template_fields: Sequence[str] = ("sql", "parameters", *BaseSQLOperator.template_fields)
    template_ext: Sequence[str] = (".sql", ".json")
    ui_color = "#cdaaed"

    def __init__(
        self,
        *,
        sql: str | list[str],
        autocommit: bool = False,
        parameters: Parameters = None,
        handler: Callable[[Any], Any] | None = fetch_all_handler,
        output_processor: Callable[[list[Any], list[Any]], Any] | None = None,
        split_statements: bool | None = None,
        return_last: bool = True,
        show_return_value_in_logs: bool = False,
        requires_result_fetch: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.sql = sql
        self.autocommit = autocommit
        self.parameters = parameters
        self.handler = handler
        self.split_statements = split_statements
        self.return_last = return_last
        self.show_return_value_in_logs = show_return_value_in_logs
        self.requires_result_fetch = requires_result_fetch
        self._output_processor = output_processor

    def execute(self, context: Context) -> Any:
        hook = self.get_db_hook()
        output = hook.run(
            sql=self.sql,
            autocommit=self.autocommit,
            parameters=_parsed(self.parameters),
            handler=self.handler if self.do_xcom_push or self.requires_result_fetch else None,
            return_last=self.return_last,
            **({} if self.split_statements is None else {"split_statements": self.split_statements}),
        )
        if not self.do_xcom_push:
            return None
        if return_single_query_results(self.sql, self.return_last, self.split_statements):
            return self._process_output([output], hook.descriptions)[-1]
        return self._process_output(output, hook.descriptions)

    def _process_output(self, results: list[Any], descriptions: list[Any]) -> Any:
        if self.show_return_value_in_logs:
            self.log.info("Operator output is: %s", results)
        return self._output_processor(results, descriptions) if self._output_processor else results

    def prepare_template(self) -> None:
        """Parameters from a file are parsed before they are rendered, so that a rendered value stays one value."""
        if isinstance(self.parameters, str) and not self.parameters.lstrip().startswith("{{"):
            self.parameters = _parsed(self.parameters)


def _parsed(parameters: Parameters) -> Any:
    if not isinstance(parameters, str):
        return parameters
    import json

    try:
        return json.loads(parameters)
    except ValueError:
        return ast.literal_eval(parameters)


class BranchSQLOperator(BaseSQLOperator, SkipMixin):
    """Follows one list of tasks or the other, as the first cell of a query is true or false."""

    template_fields: Sequence[str] = ("sql", *BaseSQLOperator.template_fields)
    template_ext: Sequence[str] = (".sql",)
    ui_color = "#a22034"
    ui_fgcolor = "#F7F7F7"

    def __init__(
        self,
        *,
        sql: str,
        follow_task_ids_if_true: list[str],
        follow_task_ids_if_false: list[str],
        conn_id: str = "default_conn_id",
        parameters: Parameters = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(conn_id=conn_id, **kwargs)
        self.sql = sql
        self.parameters = parameters
        self.follow_task_ids_if_true = follow_task_ids_if_true
        self.follow_task_ids_if_false = follow_task_ids_if_false

    def execute(self, context: Context) -> None:
        cell = self._first_row(self.sql, self.parameters)[0]
        try:
            holds = bool(cell) if isinstance(cell, int) else parse_boolean(cell)
        except ValueError as error:
            raise AirflowException(f"The query's result cannot choose a branch: {error}") from None
        self.skip_all_except(context["ti"], self.follow_task_ids_if_true if holds else self.follow_task_ids_if_false)


class SqlSensor(BaseSensorOperator):
    """Waits until the first cell of a query is true, or passes `success`. One that passes `failure` fails the task.

    Functions cannot be handed to a trigger, so a sensor that has any pokes from its task even if `deferrable`.
    """

    template_fields: Sequence[str] = ("sql", "hook_params", "parameters", "conn_id")
    template_ext: Sequence[str] = (".hql", ".sql")
    ui_color = "#7c7287"

    def __init__(
        self,
        *,
        conn_id: str,
        sql: str,
        parameters: Parameters = None,
        success: Callable[[Any], bool] | None = None,
        failure: Callable[[Any], bool] | None = None,
        selector: Callable[[Any], Any] | None = None,
        fail_on_empty: bool = False,
        hook_params: Mapping[str, Any] | None = None,
        deferrable: bool | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.conn_id = conn_id
        self.sql = sql
        self.parameters = parameters
        self.success = success
        self.failure = failure
        self.selector = selector
        self.fail_on_empty = fail_on_empty
        self.hook_params = hook_params
        self.deferrable = wants_deferral(deferrable)

    def _get_hook(self) -> Any:
        return sql_hook(self.conn_id, self.hook_params)

    def poke(self, context: Context) -> bool:
        row = _look(self._get_hook(), self.sql, self.parameters, self.fail_on_empty)
        if row is None:
            return False
        cell = self.selector(row) if self.selector else cells(row)[0]
        if self.failure and self.failure(cell):
            raise AirflowException(f"Failure criteria met. self.failure({cell}) returned True")
        return self.success(cell) if self.success else bool(cell)

    def execute(self, context: Context) -> Any:
        customised = type(self).poke is not SqlSensor.poke or type(self)._get_hook is not SqlSensor._get_hook
        needs_task = customised or self.success or self.failure or self.selector or self.silent_fail
        if not self.deferrable or needs_task or self.exponential_backoff:
            return super().execute(context)
        return self._poke_or_defer(
            context,
            SqlSensorTrigger(
                self.sql, self.conn_id, self.poke_interval, self.parameters, self.hook_params, self.fail_on_empty
            ),
        )

    def execute_complete(self, context: Context, event: Any = None) -> None:
        self.log.info("Success criteria met. Exiting.")


@dataclass(repr=False, eq=False)
class SqlSensorTrigger(FieldsTrigger):
    sql: str
    conn_id: str
    poke_interval: float = 60
    parameters: Parameters = None
    hook_params: Mapping[str, Any] | None = None
    fail_on_empty: bool = False

    async def run(self) -> AsyncIterator[TriggerEvent]:
        await poll(self._holds, self.poke_interval)
        yield TriggerEvent({"status": "success"})

    def _holds(self) -> bool:
        row = _look(sql_hook(self.conn_id, self.hook_params), self.sql, self.parameters, self.fail_on_empty)
        return row is not None and bool(cells(row)[0])


def _look(hook: Any, sql: str, parameters: Parameters, fail_on_empty: bool) -> Any:
    row = hook.get_first(sql, parameters)
    if row is None and fail_on_empty:
        raise AirflowException("No rows returned, and fail_on_empty is set.")
    return row

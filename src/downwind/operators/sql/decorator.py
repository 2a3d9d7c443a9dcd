"""`@task.sql`: runs the statement, or the list of them, that a function returns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from downwind.operators.decorators import WritesItsScript, decorator_for
from downwind.operators.sql.query import SQLExecuteQueryOperator

if TYPE_CHECKING:
    from downwind.sdk.context import Context


class _SQLDecoratedOperator(WritesItsScript, SQLExecuteQueryOperator):
    template_fields: Sequence[str] = (*WritesItsScript.template_fields, *SQLExecuteQueryOperator.template_fields)
    template_fields_renderers = SQLExecuteQueryOperator.template_fields_renderers
    custom_operator_name = "@task.sql"

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(sql="", **kwargs)

    def execute(self, context: Context) -> Any:
        self.sql = self._script(context)
        return super().execute(context)


sql_task = decorator_for(_SQLDecoratedOperator)

"""Operators that do no work."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from downwind.sdk.operator import BaseOperator
from downwind.sdk.refusals import Unsupported

if TYPE_CHECKING:
    from downwind.sdk.context import Context


class EmptyOperator(BaseOperator):
    """Joins or marks a place in a DAG. Unless it has a callback or an outlet, it succeeds without a process."""

    ui_color = "#e8f7e4"
    _is_empty = True

    def execute(self, context: Context) -> Any:
        return None


class SmoothOperator(BaseOperator):
    """Logs a link to a song."""

    ui_color = "#e8f7e4"
    yt_link = "https://www.youtube.com/watch?v=4TYv2PhG89A"

    def execute(self, context: Context) -> None:
        self.log.info("Enjoy Sade - Smooth Operator: %s", self.yt_link)


class SubDagOperator(BaseOperator):
    def __init__(self, **kwargs: Any) -> None:
        raise Unsupported(
            f"SubDagOperator, which task {kwargs.get('task_id')!r} is",
            "Put the sub-DAG's tasks in a TaskGroup instead.",
        )

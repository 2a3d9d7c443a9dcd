"""Results that a test gives in place of running a task."""

from __future__ import annotations

from typing import Any

from downwind.sdk.branching import BranchMixIn, SkipMixin
from downwind.sdk.calling import call, determine_kwargs
from downwind.sdk.context import Context
from downwind.sdk.context_keys import adopt


def stand_in(result: Any, context: Context) -> Any:
    """An exception is raised, and a function is called as a task's would be. Nothing of the task is rendered."""
    task = context["ti"].task.for_execution(context)
    adopt(context, task)
    if callable(result):
        result = result() if isinstance(result, type) else call(result, **determine_kwargs(result, (), context))
    if isinstance(result, BaseException):
        raise result
    if isinstance(task, BranchMixIn):
        return task.do_branch(context, result)
    if isinstance(task, SkipMixin) and hasattr(task, "follow_condition"):
        return task.follow_condition(context, result)
    return result

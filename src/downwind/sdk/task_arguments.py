"""Checks and conversions for the attributes of a task, applied whenever one is set."""

from __future__ import annotations

from collections.abc import Callable, Collection
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from downwind.sdk import timezone
from downwind.sdk.notset import NOTSET
from downwind.sdk.states import TriggerRule
from downwind.sdk.weights import weight_rule_of

if TYPE_CHECKING:
    from downwind.sdk.task_node import AbstractOperator

Callbacks = Callable[..., Any] | Collection[Callable[..., Any]] | None


def given_or(value: Any, default: Any) -> Any:
    return default if value is NOTSET else value


def as_list(value: Any) -> list[Any]:
    if not value:
        return []
    return list(value) if isinstance(value, Collection) and not isinstance(value, str) else [value]


def _wrong(task: AbstractOperator, name: str, value: object, expected: str) -> str:
    return f"The {name} of the task {getattr(task, 'task_id', task.task_type)!r} must be {expected}, not {value!r}."


def _retries(task: AbstractOperator, name: str, value: Any) -> int:
    try:
        return int(value or 0)
    except (TypeError, ValueError):
        raise TypeError(_wrong(task, name, value, "a whole number")) from None


def _slots(task: AbstractOperator, name: str, value: Any) -> int:
    if not isinstance(value, int) or value < 1:
        raise ValueError(_wrong(task, name, value, "a whole number, 1 or more"))
    return value


def _duration(task: AbstractOperator, name: str, value: Any) -> timedelta | None:
    if value is None or isinstance(value, timedelta):
        return value
    if not isinstance(value, int | float):
        raise TypeError(_wrong(task, name, value, "a timedelta"))
    return timedelta(seconds=value)


def moment(task: AbstractOperator, name: str, value: Any) -> datetime | None:
    if value is not None and not isinstance(value, datetime):
        raise TypeError(_wrong(task, name, value, "a datetime"))
    return value if value is None or value.tzinfo is timezone.utc else timezone.convert_to_utc(value)


def _callbacks(task: AbstractOperator, name: str, value: Any) -> list[Any]:
    """A policy written for Airflow 2 may put the callbacks that a task had into a list of its own."""
    return [callback for item in as_list(value) for callback in as_list(item)]


def _trigger_rule(task: AbstractOperator, name: str, value: Any) -> TriggerRule:
    try:
        return TriggerRule(value)
    except (TypeError, ValueError):
        raise ValueError(_wrong(task, name, value, f"one of {', '.join(TriggerRule)}")) from None


def _role(task: AbstractOperator, name: str, value: Any) -> bool:
    if value and (task.is_teardown if name == "is_setup" else task.is_setup):
        raise ValueError(f"The task {task.task_id!r} cannot be both a setup and a teardown.")
    return bool(value)


def _fails_run(task: AbstractOperator, name: str, value: Any) -> bool:
    if value and not task.is_teardown:
        raise ValueError(f"The task {task.task_id!r} is no teardown, so it cannot have on_failure_fail_dagrun.")
    return bool(value)


CALLBACKS = tuple(f"on_{when}_callback" for when in ("execute", "failure", "success", "retry", "skipped"))

CONVERSIONS: dict[str, Callable[[AbstractOperator, str, Any], Any]] = {
    "retries": _retries,
    "pool_slots": _slots,
    "trigger_rule": _trigger_rule,
    "weight_rule": lambda task, name, value: weight_rule_of(value, task.task_id),
    "on_failure_fail_dagrun": _fails_run,
    **dict.fromkeys(("is_setup", "is_teardown"), _role),
    **dict.fromkeys(CALLBACKS, _callbacks),
    **dict.fromkeys(("retry_delay", "max_retry_delay", "execution_timeout"), _duration),
    **dict.fromkeys(("inlets", "outlets"), lambda task, name, value: as_list(value)),
}

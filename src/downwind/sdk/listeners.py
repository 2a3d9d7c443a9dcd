"""Plugins' listeners: functions marked with `hookimpl`, which hear of tasks and runs as they start and end."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from downwind.sdk import plugins
from downwind.sdk.log import task_log

_MARK = "airflow_impl"  # As pluggy's own marker would leave it.


def hookimpl(
    function: Callable[..., Any] | None = None,
    *,
    tryfirst: bool = False,
    trylast: bool = False,
    optionalhook: bool = False,
) -> Any:
    def mark(function: Callable[..., Any]) -> Callable[..., Any]:
        setattr(function, _MARK, {"tryfirst": tryfirst, "trylast": trylast})
        return function

    return mark(function) if function else mark


def of(hook: str) -> list[Callable[..., Any]]:
    """The last to be registered comes first, unless one asks for a place."""
    everyone = [listener for plugin in plugins.load() for listener in plugin.listeners]
    if not everyone:
        return []
    found: list[Any] = [one for each in reversed(everyone) if hasattr(one := getattr(each, hook, None), _MARK)]
    return sorted(found, key=lambda each: getattr(each, _MARK)["trylast"] - getattr(each, _MARK)["tryfirst"])


def tell(hook: str, **facts: Any) -> None:
    """Each is given the facts that it names. Its faults are logged, and change nothing."""
    offered = {"session": None, **facts}
    for function in of(hook):
        try:
            function(**{name: offered[name] for name in inspect.signature(function).parameters if name in offered})
        except Exception:
            task_log.exception("The listener %s failed.", hook)

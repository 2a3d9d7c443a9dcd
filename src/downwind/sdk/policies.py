"""Cluster policies: an installation's own functions that check or change every DAG and task."""

from __future__ import annotations

import importlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from downwind.sdk.log import get_logger

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from downwind.sdk.dag import DAG

LOCAL_SETTINGS = "airflow_local_settings"

_is_suspended = False
_searched: list[str] | None = None
"""The `sys.path` on which the latest `load` looked for local settings. It is not worth searching again."""


def hookimpl(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Marks a policy behind an `airflow.policy` entry point. Takes `tryfirst`, `trylast` and `specname`."""
    if function is None:
        return partial(hookimpl, **options)
    vars(function)["airflow_impl"] = options
    return function


@cache
def entry_points() -> tuple[EntryPoint, ...]:
    """Slow, and runs no user code, so a parent process may call it once for all of its forks."""
    from importlib import metadata

    return tuple(metadata.entry_points(group="airflow.policy"))


@contextmanager
def suspended() -> Iterator[None]:
    """Within this there are none, and none is imported."""
    global _is_suspended
    _is_suspended = True
    try:
        yield
    finally:
        _is_suspended = False


def hooks(name: str) -> list[Callable[..., Any]]:
    """The policies of this name in the order that they are called: local settings, then packages."""
    marked = []
    for entry in () if _is_suspended else reversed(entry_points()):
        for attribute, function in inspect.getmembers(entry.load(), callable):
            options = getattr(function, "airflow_impl", None)
            if isinstance(options, dict) and (options.get("specname") or attribute) == name:
                marked.append((bool(options.get("trylast")) - bool(options.get("tryfirst")), function))
    if local := _local(name):
        marked.insert(0, (0, local))
    return [function for _, function in sorted(marked, key=lambda pair: pair[0])]


def _local(name: str) -> Callable[..., Any] | None:
    if _is_suspended or (sys.path == _searched and LOCAL_SETTINGS not in sys.modules):
        return None
    try:
        module = importlib.import_module(LOCAL_SETTINGS)
    except ModuleNotFoundError as error:
        if error.name != LOCAL_SETTINGS:
            raise
        return None
    return getattr(module, name, None) if name in getattr(module, "__all__", [name]) else None


def load() -> None:
    """Local settings may prepare what DAG files import, so they are executed first."""
    global _searched
    _searched = None
    if _local("get_dagbag_import_timeout"):
        get_logger(__name__).warning(
            "get_dagbag_import_timeout is not called. Set [core] dagbag_import_timeout instead."
        )
    _searched = None if _is_suspended else list(sys.path)


def apply(dag: DAG) -> None:
    for dag_policy in hooks("dag_policy"):
        dag_policy(dag)
    task_policies = hooks("task_policy")
    for task in dag.tasks if task_policies else ():
        for task_policy in task_policies:
            task_policy(task)

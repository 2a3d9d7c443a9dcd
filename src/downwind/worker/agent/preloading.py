"""Importing installed packages ahead of the tasks that need them, unless a task could tell."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from downwind.sdk.context import NoCurrentContext
from downwind.worker.agent import residue, warming
from downwind.worker.agent.origins import is_users_module


def first_unfit(modules: tuple[str, ...]) -> str | None:
    """Import them in order. After one that is unfit, this process is of no use."""
    before, known = residue.baseline(), set(sys.modules)
    with residue.noting_generators(), _noting_looks_for_a_task() as looks:
        for name in modules:
            try:
                import_module(name)
                warming.after_import()
            except BaseException:
                return name
            if looks or any(map(is_users_module, set(sys.modules) - known)) or residue.obstacle_to_forking(before):
                return name
            known = set(sys.modules)
    return None


@contextmanager
def _noting_looks_for_a_task() -> Iterator[list[object]]:
    """What finds no task here would have found one, had the task imported it."""
    looks: list[object] = []

    def note_variable(name: object) -> None:
        if isinstance(name, str) and name.startswith("AIRFLOW_CTX_"):
            looks.append(name)

    with _tapped(os.environ, "encodekey", note_variable), _tapped(NoCurrentContext, "__init__", looks.append):
        yield looks


@contextmanager
def _tapped(owner: object, name: str, hear: Callable[[object], None]) -> Iterator[None]:
    """Hear the first argument of each call."""
    ordinary = getattr(owner, name)

    def tap(first: object, *rest: object) -> Any:
        hear(first)
        return ordinary(first, *rest)

    setattr(owner, name, tap)
    try:
        yield
    finally:
        setattr(owner, name, ordinary)

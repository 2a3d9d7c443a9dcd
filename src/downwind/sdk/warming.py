"""What a run parent does once so that its forks need not."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType
from typing import Any

from downwind.sdk import plugins, templates
from downwind.sdk.calling import signature_of
from downwind.sdk.config import settings

_COMPILING_SECONDS = 0.01


def warm(dag: Any) -> None:
    """Load plugins, and prepare as many templates and functions as a moment allows."""
    plugins.load()
    _ = settings().xcom_backend, settings().max_xcom_size  # Each is looked up once for a process.
    deadline = time.monotonic() + _COMPILING_SECONDS
    env = templates.keep_spare_environment(dag)
    for task in dag.tasks:
        fields = vars(task)
        if type(function := fields.get("partial_kwargs", fields).get("python_callable")) is FunctionType:
            signature_of(function)
        stock_fields = task.template_fields if getattr(env, "is_stock", False) else ()
        for source in _templates_in([fields.get(name) for name in stock_fields]):
            with suppress(Exception):  # The task that has this template will report what is wrong with it.
                env.from_string(source)
        if time.monotonic() > deadline:
            break


def _templates_in(value: Any) -> Iterator[str]:
    if isinstance(value, str) and ("{{" in value or "{%" in value):
        yield value
    elif type(value) in (list, tuple, dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _templates_in(item)

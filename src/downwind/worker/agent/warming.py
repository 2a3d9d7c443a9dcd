"""What the root does once, so that no process forked from it has to. None of it runs user code."""

from __future__ import annotations

from contextlib import suppress
from importlib import import_module
from typing import get_args

import msgspec

from downwind.core import wire
from downwind.core.asks import AnyAsk, answer_type
from downwind.core.messages import Errand
from downwind.core.spec import DagSpec, TaskSpec
from downwind.sdk import policies, runner

_COMMON = (
    *(f"downwind.operators.{name}" for name in ("bash", "decorators", "empty", "files", "python")),
    *(f"airflow.{name}" for name in ("sdk", "decorators", "operators.bash", "operators.python")),
    "croniter",
)


def prepare_for_forks() -> None:
    runner.preload()
    policies.entry_points()
    for name in _COMMON:
        import_module(name)
    for kind in (DagSpec, TaskSpec, Errand | None, *map(answer_type, get_args(AnyAsk))):
        with suppress(msgspec.ValidationError):
            wire.decode(b"0", kind)  # A type's first use costs milliseconds.

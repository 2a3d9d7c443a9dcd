"""What the root does once, so that no process forked from it has to."""

from __future__ import annotations

from importlib import import_module

from downwind.sdk import policies, runner

_COMMON = ("bash", "decorators", "empty", "files", "python")


def import_common_modules() -> None:
    runner.preload()
    policies.entry_points()
    for name in _COMMON:
        import_module(f"downwind.operators.{name}")

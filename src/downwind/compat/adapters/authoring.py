"""Airflow's free functions for what Downwind's DAGs and tasks do by themselves."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeVar

from downwind.sdk.calling import call

T = TypeVar("T")

ScheduleInterval = str | timedelta | None


def coerce_to_core_timetable(timetable: T) -> T:
    """Airflow has one family of timetables to write DAGs with and another to schedule by. Here they are the same."""
    return timetable


def context_get_outlet_events(context: Mapping[str, Any]) -> Any:
    return context["outlet_events"]


def create_executable_runner(func: Callable[..., Any], outlet_events: object, *, logger: object) -> SimpleNamespace:
    """Its `run` calls the function, and records the `Metadata` that it yields on the running task."""
    return SimpleNamespace(run=partial(call, func))

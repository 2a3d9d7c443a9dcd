"""Work for user code that is not a task: callbacks, and questions to a user's own timetable."""

from __future__ import annotations

from datetime import datetime

from msgspec import Struct

from downwind.core.records import Instance, RunRecord
from downwind.core.schedules import Bounds, Interval
from downwind.core.spec import RunEvent, TaskEvent


class _Job(Struct, frozen=True, tag=True):
    pass


class TaskCallback(_Job, frozen=True):
    event: TaskEvent
    run: RunRecord
    instance: Instance


class RunCallback(_Job, frozen=True):
    event: RunEvent
    reason: str
    run: RunRecord
    instance: Instance | None
    """The task whose context the callback is given: the last to fail, else the last to end."""


class PlanRuns(_Job, frozen=True):
    """Answered with a list of at most `limit` `Plan`s, which stops early after the first that is not yet due."""

    last: Interval | None
    bounds: Bounds
    limit: int


class InferInterval(_Job, frozen=True):
    """Answered with the `Interval` of a manual run."""

    run: int
    moment: datetime


Job = TaskCallback | RunCallback | PlanRuns | InferInterval

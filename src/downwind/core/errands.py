"""Work for user code that is not a task: callbacks, and questions to a user's own timetable."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from msgspec import Struct

from downwind.core.assets import AssetEvent
from downwind.core.deadlines import Deadline
from downwind.core.records import Instance, RunRecord
from downwind.core.schedules import Bounds, Interval, Partition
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


class DeadlineMissed(_Job, frozen=True):
    run: RunRecord
    deadline: Deadline
    late_tasks: tuple[str, ...]
    """For an SLA, those of its tasks that missed it."""


class PlaceDeadline(_Job, frozen=True):
    """Answered with when it falls, or None. `base` is the moment of a reference that is not the user's own."""

    run: RunRecord
    deadline: Deadline
    base: datetime | None


class SendEmail(_Job, frozen=True):
    """Answered with None once it is sent. It concerns no DAG."""

    to: str
    subject: str
    html: str


class PlanRuns(_Job, frozen=True):
    """Answered with a list of at most `limit` `Plan`s, which stops early after the first that is not yet due."""

    last: Interval | None
    bounds: Bounds
    limit: int
    last_partition: Partition | None = None
    is_backfill: bool = False


class InferInterval(_Job, frozen=True):
    """Answered with the `Interval` of a manual run."""

    run: int
    moment: datetime


class MapKeys(_Job, frozen=True):
    """Answered with a `Route` for each event, by the DAG's partition mappers."""

    events: tuple[AssetEvent, ...]
    mappers: str
    """What they were when it was asked."""


class TestConnection(_Job, frozen=True):
    """Answered with whether its hook could connect, and a message. It concerns no DAG."""

    conn_id: str


class FindSecret(_Job, frozen=True):
    """Answered with the text or `ConnectionRecord` from a secrets backend or the environment. It concerns no DAG."""

    kind: Literal["variable", "connection"]
    name: str


class ListPlugins(_Job, frozen=True):
    """Answered with `Plugins`. It concerns no DAG."""


class ArchiveLogs(_Job, frozen=True):
    """Answered with why any could not be read. The paths are under the logs folder. It concerns no DAG."""

    logs: tuple[str, ...]
    reaches: int
    """The last transition that it covers."""


class RestoreLog(_Job, frozen=True):
    """Answered with whether the archive has it. It concerns no DAG."""

    log: str


class PluginFacts(Struct, kw_only=True):
    """What a plugin offers, each thing by its dotted name."""

    name: str
    source: str
    macros: list[str] = []
    listeners: list[str] = []
    timetables: list[str] = []
    operator_extra_links: list[str] = []
    global_operator_extra_links: list[str] = []


class Plugins(Struct):
    plugins: list[PluginFacts]
    errors: dict[str, str]
    """By the source that failed to load."""


Question = PlanRuns | TestConnection | FindSecret | ListPlugins | RestoreLog | SendEmail
"""Someone waits for the answer."""

OfRun = TaskCallback | RunCallback | DeadlineMissed | PlaceDeadline

Job = OfRun | InferInterval | MapKeys | ArchiveLogs | Question

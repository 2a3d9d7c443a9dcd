"""Plain records: what the store keeps, the core changes, and tasks are told."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from msgspec import Struct

from downwind.core.addresses import Address
from downwind.core.assets import TriggerSpec
from downwind.core.spec import DEFAULT_POOL
from downwind.core.states import RunState, RunType, TaskState


class Error(Struct, frozen=True, omit_defaults=True):
    type: str
    message: str
    traceback: str = ""

    def __str__(self) -> str:
        return f"{self.type}: {self.message}" if self.message else self.type


class Watch(Struct, frozen=True, omit_defaults=True):
    """News of another DAG: one of its runs ends or, if tasks are named, one of those does."""

    dag_id: str
    since: datetime
    task_ids: tuple[str, ...] = ()


class Deferral(Struct, frozen=True, omit_defaults=True):
    """Where a deferred task goes on. `kwargs` and `event` are encoded as an XCom is."""

    trigger: TriggerSpec
    method: str
    kwargs: str = "{}"
    event: str | None = None
    error: Error | None = None
    timed_out: bool = False
    awaits_input: bool = False
    """It waits for a person's answer, and its trigger is blank."""


class Usage(Struct, frozen=True, array_like=True):
    cpu_seconds: float
    peak_memory: int
    """Resident bytes."""

    def after(self, earlier: Usage | None) -> Usage:
        """A try that was rescheduled or deferred has had several processes."""
        if earlier is None:
            return self
        return Usage(round(earlier.cpu_seconds + self.cpu_seconds, 3), max(earlier.peak_memory, self.peak_memory))


class RunRecord(Struct, kw_only=True, omit_defaults=True):
    id: int = 0
    dag_id: str
    run_id: str
    run_type: RunType
    state: RunState = RunState.QUEUED
    version_id: int = 0
    logical_date: datetime | None = None
    data_interval_start: datetime | None = None
    data_interval_end: datetime | None = None
    run_after: datetime
    queued_at: datetime | None = None
    start_date: datetime | None = None
    end_date: datetime | None = None
    conf: dict[str, Any] = {}
    note: str | None = None
    triggered_by: str = "timetable"
    """One of Airflow's words: timetable, asset, backfill, operator, cli, rest_api, ui or test."""
    triggering_user: str | None = None
    backfill_id: int | None = None
    partition_key: str | None = None
    partition_date: datetime | None = None
    clear_number: int = 0
    only_tasks: tuple[str, ...] | None = None
    """Set when a backfill made the run for some of the DAG's tasks."""
    pinned_file: str | None = None
    """In a git bundle, the address of its DAG's file at the commit that it keeps to."""

    @property
    def bundle_version(self) -> str | None:
        return Address.of(self.pinned_file or "").commit

    @property
    def not_before(self) -> datetime | None:
        """When it may start. None while a user's timetable has yet to name its data interval."""
        if self.logical_date and not self.data_interval_start:
            return None
        if self.triggered_by == "test":
            return self.queued_at  # A date in the future is no reason for a test to wait.
        return max(self.run_after, self.logical_date or self.run_after)


class Instance(Struct, kw_only=True, omit_defaults=True, eq=False):
    """One task, or one index of a mapped task, in one run."""

    task_id: str
    map_index: int = -1
    state: TaskState = TaskState.NONE
    try_number: int = 0
    max_tries: int = 0
    version_id: int = 0
    operator: str = ""
    pool: str = DEFAULT_POOL
    pool_slots: int = 1
    queue: str = "default"
    priority: int = 1
    launch_id: str | None = None
    """Its latest launch. While it is deferred, this also names the wait."""
    worker_id: str | None = None
    straggler: str | None = None
    """While it is scheduled: an earlier launch of it, which must have stopped before it starts."""
    scheduled_at: datetime | None = None
    queued_at: datetime | None = None
    start_date: datetime | None = None
    """When this try first began, however often it was rescheduled or deferred since."""
    end_date: datetime | None = None
    due_at: datetime | None = None
    """When it is retried or poked again, or its deferral times out."""
    first_poke_at: datetime | None = None
    """When a rescheduled sensor first ran. Its timeout counts from here, across retries."""
    reschedules: int = 0
    watch: Watch | None = None
    deferral: Deferral | None = None
    length: int | None = None
    """The number of items in its return value, for tasks that are mapped over it."""
    skips: tuple[str, ...] = ()
    """The tasks that its branch or short circuit skipped."""
    error: Error | None = None
    hostname: str | None = None
    pid: int | None = None
    usage: Usage | None = None
    rendered_map_index: str | None = None


TASK_SETTINGS = ("max_tries", "operator", "pool", "pool_slots", "queue", "priority")
"""The fields of an instance that come from its task, and do not change as it moves."""


class Stored(Struct, frozen=True, omit_defaults=True):
    """An XCom's JSON text or, for a large one, the name of its file in the XCom folder."""

    text: str = ""
    file: str | None = None


class XComRecord(Struct, kw_only=True):
    dag_id: str
    run_id: str
    task_id: str
    map_index: int
    key: str
    value: Stored
    timestamp: datetime


class ConnectionRecord(Struct, kw_only=True):
    conn_id: str
    conn_type: str
    description: str | None = None
    host: str | None = None
    schema: str | None = None
    login: str | None = None
    password: str | None = None
    port: int | None = None
    extra: str | None = None


class VariableRecord(Struct):
    key: str
    value: str
    description: str | None = None


class PoolRecord(Struct):
    name: str
    slots: int
    """-1 is no limit."""
    description: str | None = None
    include_deferred: bool = False

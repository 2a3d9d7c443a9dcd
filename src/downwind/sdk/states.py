"""States, run types and rules, under the names that Airflow gives them."""

from __future__ import annotations

from datetime import datetime
from enum import Enum, StrEnum
from typing import Any, ClassVar

from downwind.core.spec import TriggerRule as TriggerRule


class TaskInstanceState(StrEnum):
    REMOVED = "removed"
    SCHEDULED = "scheduled"
    QUEUED = "queued"
    RUNNING = "running"
    SUCCESS = "success"
    RESTARTING = "restarting"
    FAILED = "failed"
    UP_FOR_RETRY = "up_for_retry"
    UP_FOR_RESCHEDULE = "up_for_reschedule"
    UPSTREAM_FAILED = "upstream_failed"
    SKIPPED = "skipped"
    DEFERRED = "deferred"
    AWAITING_INPUT = "awaiting_input"
    SHUTDOWN = "shutdown"


class TerminalTIState(StrEnum):
    SUCCESS = "success"
    FAILED = "failed"
    SKIPPED = "skipped"
    UPSTREAM_FAILED = "upstream_failed"
    REMOVED = "removed"


class DagRunState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCESS = "success"
    FAILED = "failed"


class State:
    NONE = None
    REMOVED = TaskInstanceState.REMOVED
    SCHEDULED = TaskInstanceState.SCHEDULED
    QUEUED = TaskInstanceState.QUEUED
    RUNNING = TaskInstanceState.RUNNING
    SUCCESS = TaskInstanceState.SUCCESS
    RESTARTING = TaskInstanceState.RESTARTING
    FAILED = TaskInstanceState.FAILED
    UP_FOR_RETRY = TaskInstanceState.UP_FOR_RETRY
    UP_FOR_RESCHEDULE = TaskInstanceState.UP_FOR_RESCHEDULE
    UPSTREAM_FAILED = TaskInstanceState.UPSTREAM_FAILED
    SKIPPED = TaskInstanceState.SKIPPED
    DEFERRED = TaskInstanceState.DEFERRED
    AWAITING_INPUT = TaskInstanceState.AWAITING_INPUT
    SHUTDOWN = TaskInstanceState.SHUTDOWN

    task_states = (None, *TaskInstanceState)
    failed_states = frozenset({FAILED, UPSTREAM_FAILED})
    success_states = frozenset({SUCCESS, SKIPPED})
    finished = failed_states | success_states | {REMOVED}
    unfinished = frozenset(task_states) - finished - {SHUTDOWN}
    terminating_states = frozenset({SHUTDOWN, RESTARTING})
    adoptable_states = frozenset({QUEUED, RUNNING, RESTARTING})

    dag_states = tuple(DagRunState)
    finished_dr_states = frozenset({DagRunState.SUCCESS, DagRunState.FAILED})
    unfinished_dr_states = frozenset(dag_states) - finished_dr_states

    state_color: ClassVar[dict[str | None, str]] = {
        NONE: "lightblue",
        REMOVED: "lightgrey",
        SCHEDULED: "tan",
        QUEUED: "gray",
        RUNNING: "lime",
        SUCCESS: "green",
        RESTARTING: "violet",
        FAILED: "red",
        UP_FOR_RETRY: "gold",
        UP_FOR_RESCHEDULE: "turquoise",
        UPSTREAM_FAILED: "orange",
        SKIPPED: "hotpink",
        DEFERRED: "mediumpurple",
    }

    @classmethod
    def color(cls, state: str | None) -> str:
        return cls.state_color.get(state, "white")


class DagRunType(StrEnum):
    BACKFILL_JOB = "backfill"
    SCHEDULED = "scheduled"
    MANUAL = "manual"
    OPERATOR_TRIGGERED = "operator_triggered"
    ASSET_TRIGGERED = "asset_triggered"
    ASSET_MATERIALIZATION = "asset_materialization"
    DATASET_TRIGGERED = "dataset_triggered"
    """What a DAG of generation 2 sees in place of `ASSET_TRIGGERED`."""

    def generate_run_id(self, logical_date: datetime | None = None, *, suffix: str = "") -> str:
        return f"{self}__{logical_date.isoformat() if logical_date else suffix}"

    @classmethod
    def from_run_id(cls, run_id: str) -> DagRunType:
        return next((kind for kind in cls if run_id.startswith(f"{kind}__")), cls.MANUAL)


class DagRunTriggeredByType(Enum):
    CLI = "cli"
    OPERATOR = "operator"
    REST_API = "rest_api"
    UI = "ui"
    TEST = "test"
    TIMETABLE = "timetable"
    ASSET = "asset"
    BACKFILL = "backfill"


class WeightRule(StrEnum):
    DOWNSTREAM = "downstream"
    UPSTREAM = "upstream"
    ABSOLUTE = "absolute"

    @classmethod
    def is_valid(cls, word: Any) -> bool:
        return word in list(cls)

    @classmethod
    def all_weight_rules(cls) -> set[str]:
        return set(cls)

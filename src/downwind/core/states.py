"""The states of tasks and runs, and every legal move between them."""

from __future__ import annotations

from enum import StrEnum


class TaskState(StrEnum):
    NONE = "none"
    """Its dependencies are not met yet. Airflow shows this as no state at all."""
    SCHEDULED = "scheduled"
    QUEUED = "queued"
    RUNNING = "running"
    DEFERRED = "deferred"
    AWAITING_INPUT = "awaiting_input"
    UP_FOR_RETRY = "up_for_retry"
    UP_FOR_RESCHEDULE = "up_for_reschedule"
    RESTARTING = "restarting"
    SUCCESS = "success"
    FAILED = "failed"
    UPSTREAM_FAILED = "upstream_failed"
    SKIPPED = "skipped"
    REMOVED = "removed"


class RunState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCESS = "success"
    FAILED = "failed"


class RunType(StrEnum):
    SCHEDULED = "scheduled"
    MANUAL = "manual"
    BACKFILL = "backfill"
    ASSET_TRIGGERED = "asset_triggered"
    OPERATOR_TRIGGERED = "operator_triggered"
    ASSET_MATERIALIZATION = "asset_materialization"


_T = TaskState

FINISHED = frozenset({_T.SUCCESS, _T.FAILED, _T.UPSTREAM_FAILED, _T.SKIPPED, _T.REMOVED})
FAILURES = frozenset({_T.FAILED, _T.UPSTREAM_FAILED})
LAUNCHED = frozenset({_T.QUEUED, _T.RUNNING, _T.RESTARTING})
"""A process exists, or is on its way."""
SUSPENDED = frozenset({_T.DEFERRED, _T.AWAITING_INPUT})
"""In the middle of a try, with no process."""
MARKS = frozenset({_T.SUCCESS, _T.FAILED, _T.SKIPPED})
"""What a user may set from any state."""

_OUTCOMES = {_T.UP_FOR_RETRY, _T.UP_FOR_RESCHEDULE, *SUSPENDED, _T.SCHEDULED, _T.RESTARTING, _T.REMOVED}
_OTHERWISE = {_T.NONE, _T.REMOVED}  # Cleared, or gone from the DAG.

MOVES: dict[TaskState, frozenset[TaskState]] = {
    state: MARKS | targets
    for state, targets in {
        _T.NONE: {_T.SCHEDULED, _T.UPSTREAM_FAILED} | _OTHERWISE,
        _T.SCHEDULED: {_T.QUEUED, _T.RUNNING} | _OTHERWISE,
        _T.QUEUED: {_T.RUNNING} | _OUTCOMES,
        _T.RUNNING: _OUTCOMES,
        _T.RESTARTING: {_T.NONE},
        _T.DEFERRED: {_T.SCHEDULED, _T.UP_FOR_RETRY} | _OTHERWISE,
        _T.AWAITING_INPUT: {_T.SCHEDULED} | _OTHERWISE,
        _T.UP_FOR_RETRY: {_T.SCHEDULED} | _OTHERWISE,
        _T.UP_FOR_RESCHEDULE: {_T.SCHEDULED} | _OTHERWISE,
        **dict.fromkeys(FINISHED, _OTHERWISE),
    }.items()
}


class IllegalMove(Exception):
    """A fault in Downwind itself: some code tried a move that the table lacks."""

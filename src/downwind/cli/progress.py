"""Watching a run until it ends."""

from __future__ import annotations

import time

from downwind.actions import explaining, lookup, why
from downwind.actions.dags import closure
from downwind.cli import home, output
from downwind.core.errors import NotFound
from downwind.core.journal import Transition
from downwind.core.reasons import name_of
from downwind.core.records import RunRecord
from downwind.core.states import TaskState
from downwind.store import history, runs

_POLL = 0.1
_QUIET = 2
"""Seconds without a change, after which the reason is looked up."""
_UNTOLD = (TaskState.SCHEDULED, TaskState.QUEUED)
_SELF_EVIDENT = (TaskState.RUNNING, TaskState.SUCCESS)


def mention_obstacles(dag_id: str) -> None:
    """For one who has just queued work, and may think that it is under way."""
    with home.reading() as tx:
        for reason in filter(None, [closure(lookup.dag(tx, dag_id)), why.outage(tx)]):
            output.note(f"Nothing starts yet. {reason}")


def follow(record: RunRecord, *, with_tasks: bool = True) -> RunRecord:
    """Print each change of state, and the reason whenever things stall. Returns the run as it ended."""
    seen, look_at = 0, 0.0
    stall = told = None
    while True:
        with home.reading() as tx:
            latest, moves = runs.get(tx, record.id), history.of_run(tx, record.id, after=seen)
            if moves:
                look_at = time.monotonic() + _QUIET
            elif latest and time.monotonic() > look_at:
                stall, look_at = explaining.of_run(tx, latest), time.monotonic() + _QUIET
        if latest is None:
            raise NotFound(f"The run {record.run_id!r} was deleted.")
        seen = max(moves, default=seen)
        for move in moves.values():
            if with_tasks and move.task_id and move.new not in _UNTOLD:
                output.note(_line(move))
        if latest.end_date:
            return latest
        if stall and stall != told and stall.title != "Running":
            output.note(told := stall)
        time.sleep(_POLL)


def _line(move: Transition) -> str:
    cause = "" if move.new in _SELF_EVIDENT else f"  ({move.cause.partition(chr(10))[0]})"
    return f"{move.at:%H:%M:%S}  {move.new:<17}  {name_of(move)}{cause}"

"""Watching a run until it ends."""

from __future__ import annotations

import time

from downwind.actions import why
from downwind.cli import home, output
from downwind.core.errors import NotFound
from downwind.core.journal import Transition
from downwind.core.reasons import name_of
from downwind.core.records import RunRecord
from downwind.core.states import TaskState
from downwind.store import history, runs

_POLL = 0.1
_UNTOLD = (TaskState.SCHEDULED, TaskState.QUEUED)
_SELF_EVIDENT = (TaskState.RUNNING, TaskState.SUCCESS)


def follow(record: RunRecord) -> RunRecord:
    """Print each change of state, and the reason whenever things stall. Returns the run as it ended."""
    output.note(f"Waiting for {record.run_id}. Ctrl-C stops the waiting, and not the run.")
    seen, told = 0, ""
    while True:
        with home.reading() as tx:
            latest, moves = runs.get(tx, record.id), history.of_run(tx, record.id, after=seen)
            stall = str(why.outage(tx) or "")
        if latest is None:
            raise NotFound(f"The run {record.run_id!r} was deleted.")
        seen = max(moves, default=seen)
        for move in moves.values():
            if move.task_id and move.new not in _UNTOLD:
                output.note(_line(move))
        if latest.end_date:
            return latest
        if stall and stall != told:
            output.note(told := stall)
        time.sleep(_POLL)


def _line(move: Transition) -> str:
    cause = "" if move.new in _SELF_EVIDENT else f"  ({move.cause.partition(chr(10))[0]})"
    return f"{move.at:%H:%M:%S}  {move.new:<17}  {name_of(move)}{cause}"

"""What needs someone's attention now: runs in trouble, and waits that are long or will not pass by themselves."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from downwind.actions import boards, explaining, why
from downwind.core import causes
from downwind.core.board import Board
from downwind.core.reasons import Reason
from downwind.core.records import Instance, RunRecord
from downwind.core.run import Run
from downwind.core.states import FINISHED, LAUNCHED, RunState, TaskState
from downwind.store import instances, overviews
from downwind.store.database import Transaction

LATELY = timedelta(hours=24)
LONG = timedelta(minutes=1)


class Failure(NamedTuple):
    run: RunRecord
    runs: int
    """How many of the DAG's runs are in trouble."""
    tasks: list[Instance]
    """Those that failed, the first to do so first."""
    cause: str
    """Why the run failed, if none of its tasks did."""
    recovered: bool
    """The DAG's latest run has succeeded."""


class Wait(NamedTuple):
    run: RunRecord
    instance: Instance | None
    """None if the run has not started."""
    reason: Reason
    since: datetime
    runs: int = 1
    """How many of the DAG's runs wait in this way."""


def failures(tx: Transaction, dag_ids: Collection[str] | None, most: int) -> tuple[list[Failure], int]:
    """One for each DAG, newest first, and how many DAGs have one."""
    troubled = overviews.troubled_runs(tx, dag_ids, tx.now - LATELY)
    troubled.sort(key=lambda pair: pair[0].end_date or tx.now, reverse=True)
    found = [_failure(tx, *pair) for pair in troubled[:most]]
    return sorted(found, key=lambda failure: failure.recovered), len(troubled)


def failed_tasks(tx: Transaction, record: RunRecord) -> list[Instance]:
    failed = instances.of_run(tx, record.id, states=[TaskState.FAILED])
    return sorted(failed, key=lambda instance: instance.end_date or tx.now)


def _failure(tx: Transaction, record: RunRecord, count: int) -> Failure:
    tasks = failed_tasks(tx, record)
    cause = "" if tasks else explaining.of_run(tx, record).sentence
    (latest,) = overviews.recent_runs(tx, record.dag_id, 1)
    return Failure(record, count, tasks, cause, latest.state == RunState.SUCCESS)


def waits(tx: Transaction, dag_ids: Collection[str] | None) -> list[Wait]:
    """Those that only a user can end come first, and then the longest."""
    board = boards.load(tx)
    visible = (run for run in board.runs.values() if dag_ids is None or run.record.dag_id in dag_ids)
    found = [wait for run in visible for wait in _of_tasks(tx, board, run)]
    for record, count in overviews.first_queued(tx, dag_ids):
        if reason := why.run_reason(tx, board, record):
            since = max(record.queued_at or record.run_after, record.not_before or record.run_after)
            found.append(Wait(record, None, reason, min(since, tx.now), count))
    alike: dict[tuple[str, str | None, str], Wait] = {}
    for wait in sorted(found, key=lambda wait: (not wait.reason.needs_user, wait.since)):
        if _matters(wait, tx.now):
            key = (wait.run.dag_id, wait.instance.task_id if wait.instance else None, wait.reason.title)
            alike[key] = alike[key]._replace(runs=alike[key].runs + 1) if key in alike else wait
    return list(alike.values())


def _of_tasks(tx: Transaction, board: Board, run: Run) -> Iterator[Wait]:
    def waits(instance: Instance) -> bool:
        if instance.state in LAUNCHED:
            return instance.task_id in run.graph.tasks and run.graph.tasks[instance.task_id].is_sensor
        return instance.state not in FINISHED

    trail = causes.of_wait(board, run, filter(waits, run))
    if trail and trail.reason and waits(root := trail.path[-1]):
        began = root.end_date if root.state is TaskState.UP_FOR_RETRY else root.first_poke_at or root.start_date
        if root.state in (TaskState.NONE, TaskState.SCHEDULED):
            began = root.scheduled_at
        yield Wait(run.record, root, trail.reason, began or run.record.start_date or tx.now)


def _matters(wait: Wait, now: datetime) -> bool:
    due = wait.instance.due_at if wait.instance and wait.instance.state is not TaskState.DEFERRED else None
    return wait.reason.needs_user or max(now, due or now) - wait.since >= LONG

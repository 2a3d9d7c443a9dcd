"""Counts and sums over the whole installation, for monitoring."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import and_, func, select

from downwind.core.states import FINISHED, RunState, TaskState
from downwind.store.database import Transaction
from downwind.store.listings.filters import Seconds
from downwind.store.listings.resources import OPEN_RUNS
from downwind.store.tables import runs, task_instances, transitions

_ti, _move = task_instances.c, transitions.c
_TRY_ENDINGS = [state.value for state in (*FINISHED, TaskState.UP_FOR_RETRY)]


class Backlog(NamedTuple):
    state: str
    queue: str
    size: int
    oldest: datetime | None
    """When the first of them became ready."""


class Spread(NamedTuple):
    total: float
    size: int
    at_most: Sequence[int]
    """How many are within each bound."""


def open_tasks(tx: Transaction) -> list[Backlog]:
    unfinished = _ti.state.not_in([state.value for state in FINISHED])
    query = select(_ti.state, _ti.queue, func.count(), func.min(_ti.scheduled_at)).group_by(_ti.state, _ti.queue)
    return [Backlog(*row) for row in tx.execute(query.where(_ti.run.in_(OPEN_RUNS), unfinished))]


def open_runs(tx: Transaction) -> dict[str, int]:
    counts = dict.fromkeys((RunState.QUEUED.value, RunState.RUNNING.value), 0)
    query = select(runs.c.state, func.count()).where(runs.c.state.in_(list(counts))).group_by(runs.c.state)
    return counts | dict(tx.execute(query).all())


def last_transition(tx: Transaction) -> int:
    return tx.execute(select(func.max(_move.id))).scalar() or 0


def endings(tx: Transaction, after: int, until: int) -> list[tuple[bool, str, str, int]]:
    """Between two transitions: whether they are of runs (or of tries), the DAG, the state, and how many."""
    of_run = _move.task_id.is_(None)
    query = (
        select(of_run, runs.c.dag_id, _move.new, func.count())
        .join_from(transitions, runs, runs.c.id == _move.run)
        .where(_move.id > after, _move.id <= until, _move.new.in_(_TRY_ENDINGS))
        .group_by(of_run, runs.c.dag_id, _move.new)
    )
    return [(bool(is_run), dag_id, state, count) for is_run, dag_id, state, count in tx.execute(query)]


def delays(tx: Transaction, after: int, until: int, bounds: Sequence[float]) -> Spread:
    """For the tasks that left `scheduled` between two transitions, the seconds that they had spent there."""
    delay = Seconds(_ti.scheduled_at, _move.at)
    its_task = and_(_ti.run == _move.run, _ti.task_id == _move.task_id, _ti.map_index == _move.map_index)
    query = (
        select(func.sum(delay), func.count(), *(func.count().filter(delay <= bound) for bound in bounds))
        .join_from(transitions, task_instances, its_task)
        .where(_move.id > after, _move.id <= until, _move.old == TaskState.SCHEDULED.value, delay >= 0)
    )
    total, size, *at_most = tx.execute(query).one()
    return Spread(total or 0, size, at_most)

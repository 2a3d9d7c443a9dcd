"""Many runs or tasks at a glance, read without building a record for each."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple, TypeAlias
from zlib import crc32

from sqlalchemy import Select, and_, bindparam, exists, func, literal, or_, select

from downwind.core.journal import Key, Transition
from downwind.core.records import Instance, RunRecord, Usage
from downwind.core.states import RunState, TaskState
from downwind.store import instances
from downwind.store.columns import Moment
from downwind.store.database import Transaction
from downwind.store.listings.dags import DAGS
from downwind.store.listings.filters import Condition, Filter, Seconds
from downwind.store.runs import COLUMNS, from_row
from downwind.store.tables import (
    asset_events,
    audit_log,
    dag_files,
    dags,
    past_tries,
    runs,
    task_instances,
    transitions,
)

_Query: TypeAlias = "Select[*tuple[Any, ...]]"

_ti, _run = task_instances.c, runs.c
_NEWEST_FIRST = (_run.run_after.desc(), _run.id.desc())
_QUARTER_HOUR = 900  # Every time zone's midnight is on one.


class Stamp(NamedTuple):
    """It changes with almost anything that a page shows."""

    transition: int
    rest: int

    def __str__(self) -> str:
        return f"{self.transition}.{self.rest}"


class Glance(NamedTuple):
    run_id: str
    state: str
    run_after: datetime
    start_date: datetime | None
    end_date: datetime | None


_MARKS = (
    *(func.max(table.c.id) for table in (transitions, runs, audit_log, asset_events)),
    func.sum(dags.c.version_id),
    func.count(dags.c.dag_id).filter(dags.c.is_stale),
    func.count(dags.c.dag_id).filter(dags.c.is_paused),
    func.count(dag_files.c.id) + func.coalesce(func.sum(func.length(dag_files.c.error)), 0),
)
_STAMP = select(*(select(mark).scalar_subquery() for mark in _MARKS))
_GLANCES = (
    select(*_run[Glance._fields])
    .where(_run.dag_id == bindparam("dag_id"))
    .order_by(*_NEWEST_FIRST)
    .limit(bindparam("most"))
)


def stamp(tx: Transaction) -> Stamp:
    transition, *rest = tx.execute(_STAMP).one()
    return Stamp(transition or 0, crc32(repr(rest).encode()))


def dags_moved(tx: Transaction, *, after: int) -> set[str]:
    moved = select(transitions.c.run).where(transitions.c.id > after)
    return set(tx.execute(select(_run.dag_id).where(_run.id.in_(moved)).distinct()).scalars())


def _within(query: _Query, dag_ids: Collection[str] | None) -> _Query:
    return query if dag_ids is None else query.where(_run.dag_id.in_(dag_ids))


def recent_runs(tx: Transaction, dag_id: str, most: int) -> list[Glance]:
    """Oldest first."""
    return [Glance(*row) for row in tx.execute(_GLANCES, {"dag_id": dag_id, "most": most})][::-1]


def runs_after(tx: Transaction, record: RunRecord) -> int:
    later = or_(_run.run_after > record.run_after, and_(_run.run_after == record.run_after, _run.id > record.id))
    return int(tx.execute(select(func.count()).where(_run.dag_id == record.dag_id, later)).scalar_one())


def task_states(tx: Transaction, of_runs: Collection[int]) -> Sequence[Any]:
    """Each row is a run, a task, and a state that one or more of its instances are in."""
    return tx.execute(select(_ti.run, _ti.task_id, _ti.state).where(_ti.run.in_(of_runs)).distinct()).all()


def index_states(tx: Transaction, of_runs: Collection[int], task_id: str, most: int) -> Sequence[Any]:
    """Each row is a run, one of the first map indexes of a task, and its state."""
    chosen = (_ti.run.in_(of_runs), _ti.task_id == task_id, _ti.map_index.between(0, most - 1))
    return tx.execute(select(_ti.run, _ti.map_index, _ti.state).where(*chosen)).all()


def progress(tx: Transaction, of_runs: Collection[int]) -> defaultdict[int, Counter[str]]:
    query = select(_ti.run, _ti.state, func.count()).where(_ti.run.in_(of_runs)).group_by(_ti.run, _ti.state)
    return _counted(tx, query)


def backfill_progress(tx: Transaction, dag_id: str) -> defaultdict[int, Counter[str]]:
    key = (_run.backfill_id, _run.state)
    query = select(*key, func.count()).where(_run.dag_id == dag_id, _run.backfill_id.is_not(None)).group_by(*key)
    return _counted(tx, query)


def _counted(tx: Transaction, query: _Query) -> defaultdict[int, Counter[str]]:
    found: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for key, state, count in tx.execute(query):
        found[key][state] = count
    return found


def task_seconds(tx: Transaction, of_runs: Collection[int]) -> dict[str, dict[int, float]]:
    """By task and run, how long it took. For a mapped task, that is its slowest instance."""
    ran = (_ti.state.in_([TaskState.SUCCESS.value, TaskState.FAILED.value]), _ti.end_date >= _ti.start_date)
    query = select(_ti.task_id, _ti.run, func.max(Seconds(_ti.start_date, _ti.end_date)))
    found: dict[str, dict[int, float]] = defaultdict(dict)
    for task_id, run, seconds in tx.execute(query.where(_ti.run.in_(of_runs), *ran).group_by(_ti.task_id, _ti.run)):
        found[task_id][run] = seconds
    return found


def task_usage(tx: Transaction, of_runs: Collection[int], task_ids: Collection[str]) -> dict[str, dict[int, Usage]]:
    """By task and run, the most CPU time and the most memory that one of its tries or mapped instances used."""
    found: dict[str, dict[int, Usage]] = defaultdict(dict)
    for row in (task_instances.c, past_tries.c):
        query = select(row.task_id, row.run, row.details).where(row.run.in_(of_runs), row.task_id.in_(task_ids))
        for task_id, run, details in tx.execute(query):
            if used := instances.usage_in(details):
                most = found[task_id].get(run, used)
                cpu_seconds = max(most.cpu_seconds, used.cpu_seconds)
                found[task_id][run] = Usage(cpu_seconds, max(most.peak_memory, used.peak_memory))
    return found


def runs_over_time(tx: Transaction, dag_id: str, start: datetime, end: datetime) -> list[tuple[datetime, str, int]]:
    """How many runs in each state were due in each quarter of an hour."""
    quarter = Seconds(literal(start, Moment), _run.run_after) // _QUARTER_HOUR
    chosen = (_run.dag_id == dag_id, _run.run_after >= start, _run.run_after < end)
    each = select(quarter.label("quarter"), _run.state).where(*chosen).subquery()
    rows = tx.execute(select(each.c.quarter, each.c.state, func.count()).group_by(each.c.quarter, each.c.state))
    return [(start + timedelta(seconds=int(place) * _QUARTER_HOUR), state, count) for place, state, count in rows]


def run_counts(tx: Transaction, dag_ids: Collection[str] | None, since: datetime) -> Counter[str]:
    """By state, the runs that are open or have ended since some moment."""
    query = select(_run.state, func.count()).where(or_(_run.end_date.is_(None), _run.end_date >= since))
    return Counter(dict(tx.execute(_within(query, dag_ids).group_by(_run.state)).all()))


def troubled_runs(tx: Transaction, dag_ids: Collection[str] | None, since: datetime) -> list[tuple[RunRecord, int]]:
    """For each DAG, its newest run in trouble and how many are.

    Such a run failed lately, goes on with a failed task, or is a failure and the last run of an active DAG.
    """
    other = runs.alias()
    last = (
        select(other.c.id).where(other.c.dag_id == dags.c.dag_id).order_by(other.c.run_after.desc(), other.c.id.desc())
    )
    last_runs = select(last.limit(1).scalar_subquery()).select_from(dags).where(~dags.c.is_paused, ~dags.c.is_stale)
    has_failed_task = exists().where(_ti.run == _run.id, _ti.state == TaskState.FAILED.value)
    in_trouble = or_(
        and_(_run.state == RunState.FAILED.value, or_(_run.end_date >= since, _run.id.in_(last_runs))),
        and_(_run.state == RunState.RUNNING.value, has_failed_task),
    )
    place = func.row_number().over(partition_by=_run.dag_id, order_by=_NEWEST_FIRST).label("place")
    size = func.count().over(partition_by=_run.dag_id).label("size")
    ranked = _within(select(_run.id, place, size).where(in_trouble), dag_ids).subquery()
    query = select(*COLUMNS, ranked.c.size).join(ranked, ranked.c.id == _run.id).where(ranked.c.place == 1)
    return [(from_row(row), row["size"]) for row in tx.execute(query).mappings()]


def first_queued(tx: Transaction, dag_ids: Collection[str] | None) -> list[tuple[RunRecord, int]]:
    """For each DAG, the run that was queued first and how many are."""
    queued = select(func.min(_run.id).label("id"), func.count().label("size")).where(
        _run.state == RunState.QUEUED.value
    )
    first = _within(queued, dag_ids).group_by(_run.dag_id).subquery()
    query = select(*COLUMNS, first.c.size).join(first, first.c.id == _run.id)
    return [(from_row(row), row["size"]) for row in tx.execute(query).mappings()]


def moves(tx: Transaction, key: Key | int, most: int) -> list[Transition]:
    """The latest transitions of an instance, or of a run itself, newest first."""
    move = transitions.c
    run, task_id, map_index = (key, None, -1) if isinstance(key, int) else key
    query = select(*move[Transition._fields]).where(
        move.run == run, move.task_id == task_id, move.map_index == map_index
    )
    return [Transition(*row) for row in tx.execute(query.order_by(move.id.desc()).limit(most))]


def earlier_tries(tx: Transaction, run: int) -> list[Instance]:
    query = select(*instances.columns(past_tries)).where(past_tries.c.run == run).order_by(past_tries.c.try_number)
    return [instances.from_row(row) for row in tx.execute(query).mappings()]


def _by_id_or_name(pattern: str) -> Condition:
    return or_(*(DAGS.filters[name].condition(pattern) for name in ("dag_id_pattern", "dag_display_name_pattern")))


DAG_SEARCH = replace(DAGS, filters={**DAGS.filters, "id_or_name": Filter(None, _by_id_or_name)})

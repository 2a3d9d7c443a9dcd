"""Finding old history, asking whether anything still needs it, and deleting it."""

from __future__ import annotations

from collections.abc import Collection
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Table, bindparam, delete, select, true, union

from downwind.core.records import RunRecord
from downwind.core.states import RunState, RunType
from downwind.store import dags, tables
from downwind.store.database import Transaction
from downwind.store.listings.resources import OPEN_RUNS
from downwind.store.tables import (
    asset_deliveries,
    asset_events,
    audit_log,
    backfills,
    dag_versions,
    deadlines,
    past_tries,
    runs,
    task_instances,
)

Series = Literal["all", "automatic", "successful"]
"""The runs among which a task may ask for the one before its own."""


class Scope(NamedTuple):
    before: datetime
    dag_ids: Collection[str] = ()
    """None at all stands for every DAG."""
    except_dag_ids: Collection[str] = ()


class Aging(NamedTuple):
    """The rows of a table, as things that grow old."""

    table: Table
    since: ColumnElement[Any]
    dag_id: ColumnElement[Any]

    def old(self, tx: Transaction, scope: Scope, after: int, most: int, up_to: int | None = None) -> list[int]:
        """Their ids, in order."""
        key = self.table.c.id
        query = select(key).where(self.since < scope.before, key > after, true() if up_to is None else key <= up_to)
        if scope.dag_ids:
            query = query.where(self.dag_id.in_(scope.dag_ids))
        if scope.except_dag_ids:
            query = query.where(self.dag_id.is_(None) | self.dag_id.not_in(scope.except_dag_ids))
        return list(tx.execute(query.order_by(key).limit(most)).scalars())

    def remove(self, tx: Transaction, key: int) -> None:
        tx.execute(delete(self.table).where(self.table.c.id == key))


RUNS = Aging(runs, runs.c.end_date, runs.c.dag_id)
EVENTS = Aging(asset_events, asset_events.c.timestamp, asset_events.c.source_dag_id)
BACKFILLS = Aging(backfills, backfills.c.completed_at, backfills.c.dag_id)
VERSIONS = Aging(dag_versions, dag_versions.c.created_at, dag_versions.c.dag_id)
AUDIT_LOG = Aging(audit_log, audit_log.c.at, audit_log.c.dag_id)


_date, _key = runs.c.logical_date, bindparam("key", type_=runs.c.id.type)
_is_unfinished = runs.c.end_date.is_(None)
_LATER = select(_date).where(runs.c.dag_id == bindparam("dag_id"), _date > bindparam("date")).order_by(_date).limit(1)
_NEXT = {
    "all": _LATER,
    "automatic": _LATER.where(runs.c.run_type != RunType.MANUAL.value),
    "successful": _LATER.where(runs.c.state == RunState.SUCCESS.value),
}
_UNFINISHED_UP_TO = _LATER.where(_is_unfinished, _date <= bindparam("end"))
_UNFINISHED_ON = select(runs.c.id).where(_is_unfinished, _date == bindparam("date")).limit(1)
_OPEN_DEADLINE = select(deadlines.c.run).where(deadlines.c.run == _key, ~deadlines.c.missed).limit(1)


def next_date(tx: Transaction, run: RunRecord, series: Series) -> datetime | None:
    return tx.execute(_NEXT[series], {"dag_id": run.dag_id, "date": run.logical_date}).scalar()


def is_followed_by_unfinished(tx: Transaction, run: RunRecord, up_to: datetime) -> bool:
    return bool(tx.execute(_UNFINISHED_UP_TO, {"dag_id": run.dag_id, "date": run.logical_date, "end": up_to}).first())


def shares_date_with_unfinished(tx: Transaction, run: RunRecord) -> bool:
    return bool(tx.execute(_UNFINISHED_ON, {"date": run.logical_date}).first())


def has_open_deadline(tx: Transaction, run: int) -> bool:
    return bool(tx.execute(_OPEN_DEADLINE, {"key": run}).first())


def latest_runs(tx: Transaction, dag_id: str, most: int) -> set[int]:
    query = select(runs.c.id).where(runs.c.dag_id == dag_id).order_by(runs.c.run_after.desc(), runs.c.id.desc())
    return set(tx.execute(query.limit(most)).scalars())


def sources_of_live_events(tx: Transaction) -> set[tuple[str, str]]:
    """By DAG and run id, the runs that made an event which is still owed, or which an unfinished run consumed."""
    sources = select(asset_events.c.source_dag_id, asset_events.c.source_run_id).join(asset_deliveries)
    consumer = asset_deliveries.c.run
    query = union(sources.where(consumer.is_(None)), sources.where(consumer.in_(OPEN_RUNS)))
    return {(dag_id, run_id) for dag_id, run_id in tx.execute(query)}


def consumers(tx: Transaction, event: int) -> set[int | None]:
    """None stands for a run that is still to come."""
    return set(tx.execute(select(asset_deliveries.c.run).where(asset_deliveries.c.event_id == event)).scalars())


def is_latest_event(tx: Transaction, event: int) -> bool:
    asset = select(asset_events.c.asset_id).where(asset_events.c.id == event).scalar_subquery().correlate(None)
    later = select(asset_events.c.id).where(asset_events.c.asset_id == asset, asset_events.c.id > event)
    return tx.execute(later.limit(1)).first() is None


def runs_of_backfill(tx: Transaction, backfill: int, most: int) -> set[int]:
    query = select(runs.c.id).join(backfills, backfills.c.dag_id == runs.c.dag_id)
    return set(
        tx.execute(query.where(backfills.c.id == backfill, runs.c.backfill_id == backfill).limit(most)).scalars()
    )


def is_current_version(tx: Transaction, version: int) -> bool:
    return bool(tx.execute(select(tables.dags.c.dag_id).where(tables.dags.c.version_id == version)).first())


def runs_of_version(tx: Transaction, version: int, most: int) -> set[int]:
    """A run that was carried over to a later version still shows the earlier one for what it did before."""
    found = set(tx.execute(select(runs.c.id).where(runs.c.version_id == version).limit(most)).scalars())
    of_dag = select(runs.c.id).join(dag_versions, dag_versions.c.dag_id == runs.c.dag_id)
    carried = of_dag.where(dag_versions.c.id == version, runs.c.version_id != version)
    for table in (task_instances, past_tries, deadlines):
        if len(found) < most:
            query = select(table.c.run).where(table.c.run.in_(carried), table.c.version_id == version)
            found.update(tx.execute(query.distinct().limit(most)).scalars())
    return found


def remove_version(tx: Transaction, version: int) -> None:
    removal = delete(dag_versions).where(dag_versions.c.id == version).returning(dag_versions.c.source_hash)
    dags.forget_source(tx, tx.execute(removal).scalar_one())


def has_xcoms(tx: Transaction, run: int) -> bool:
    return bool(tx.execute(select(tables.xcoms.c.run).where(tables.xcoms.c.run == run).limit(1)).first())

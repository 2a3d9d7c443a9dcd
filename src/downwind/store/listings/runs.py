"""Runs and backfills."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import UTC, date, datetime, time

from sqlalchemy import Text, func, or_, select, type_coerce

from downwind.core.states import RunState, RunType
from downwind.store.backfills import BackfillRecord
from downwind.store.database import Transaction
from downwind.store.listings import filters as f
from downwind.store.listings.paging import Listing
from downwind.store.runs import COLUMNS, from_row
from downwind.store.tables import (
    asset_deliveries,
    asset_events,
    assets,
    backfills,
    dag_versions,
    past_tries,
    runs,
    task_instances,
)

_DURATION = f.Seconds(runs.c.start_date, runs.c.end_date)
_UPDATED = func.coalesce(runs.c.end_date, runs.c.start_date, runs.c.queued_at)
_CONF = type_coerce(runs.c.conf, Text)
_CONSUMERS = select(asset_deliveries.c.run).join_from(asset_deliveries, asset_events).join(assets)

DATE_FILTERS = f.ranged("run_after", runs.c.run_after) | f.ranged("logical_date", runs.c.logical_date)


def _consumed(pattern: str) -> f.Condition:
    return runs.c.id.in_(_CONSUMERS.where(or_(f.contains(assets.c.name, pattern), f.contains(assets.c.uri, pattern))))


def _edge(day: date, of_day: time) -> datetime:
    """In UTC, unless the caller has made it a moment by the DAG's time zone."""
    return day if isinstance(day, datetime) else datetime.combine(day, of_day, UTC)


def _conf_contains(text: str) -> f.Condition:
    """Airflow keeps a conf with a space after each colon and comma, and we keep it without."""
    spellings = {text, text.replace('": ', '":').replace(', "', ',"')}
    return or_(*(func.replace(_CONF, spelling, "") != _CONF for spelling in spellings))


RUNS = Listing(
    table=runs,
    query=select(*COLUMNS),
    read=from_row,
    identity=[runs.c.id],
    within=runs.c.dag_id.in_,
    has_cursors=True,
    filters={
        "dag_id": f.equal(runs.c.dag_id),
        "dag_ids": f.among(runs.c.dag_id),
        "state": f.among(runs.c.state, RunState),
        "run_type": f.among(runs.c.run_type, RunType),
        "conf_contains": f.Filter(f.Pattern, _conf_contains),
        "consuming_asset_pattern": f.Filter(f.Pattern, _consumed),
        "bundle_version": f.at_commit(runs.c.pinned_file),
        **f.through(
            runs.c.version_id, select(dag_versions.c.id), {"dag_version": f.among(dag_versions.c.number, f.Int)}
        ),
        **DATE_FILTERS,
        **f.ranged("start_date", runs.c.start_date),
        **f.ranged("end_date", runs.c.end_date),
        **f.ranged("duration", _DURATION, float),
        **f.ranged("updated_at", _UPDATED),
        **f.searched("dag_id", runs.c.dag_id),
        **f.searched("run_id", runs.c.run_id),
        **f.searched("triggering_user_name", runs.c.triggering_user),
        **f.searched("partition_key", runs.c.partition_key),
        "partition_date_gte": f.Filter(date, lambda day: runs.c.partition_date >= _edge(day, time.min)),
        "partition_date_lte": f.Filter(date, lambda day: runs.c.partition_date <= _edge(day, time.max)),
    },
    orders={
        **{name: runs.c[name] for name in ("id", "state", "dag_id", "run_id", "logical_date", "run_after")},
        **{name: runs.c[name] for name in ("start_date", "end_date", "data_interval_start", "data_interval_end")},
        "dag_run_id": runs.c.run_id,
        "partition_date": runs.c.partition_date,
        "updated_at": _UPDATED,
        "duration": _DURATION,
        "conf": _CONF,
    },
)

BACKFILLS = Listing(
    table=backfills,
    query=select(backfills),
    read=lambda row: BackfillRecord(**row),
    identity=[backfills.c.id],
    within=backfills.c.dag_id.in_,
    filters={"dag_id": f.equal(backfills.c.dag_id)},
    orders={"id": backfills.c.id},
)


def counts_by_state(
    tx: Transaction, dag_ids: Collection[str] | None, only: str | None = None
) -> dict[str, Counter[str]]:
    query = select(runs.c.state, runs.c.dag_id, func.count()).group_by(runs.c.state, runs.c.dag_id)
    if only:
        query = query.where(runs.c.state == str(only))
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for state, dag_id, count in tx.execute(query if dag_ids is None else query.where(runs.c.dag_id.in_(dag_ids))):
        counts[dag_id][state] = count
    return dict(counts)


def versions_used(tx: Transaction, run_ids: Collection[int]) -> dict[int, set[int]]:
    """For each run, the versions that its tries have run."""
    used: dict[int, set[int]] = defaultdict(set)
    for table in (task_instances, past_tries) if run_ids else ():
        query = select(table.c.run, table.c.version_id).where(table.c.run.in_(run_ids)).distinct()
        for run, version_id in tx.execute(query):
            used[run].add(version_id)
    return used

"""The events that wait for a partition's run, and runs by their partition."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from sqlalchemy import ColumnElement, delete, insert, select, update

from downwind.core.assets import AssetEvent
from downwind.core.partitions.keys import Route, Target
from downwind.core.records import RunRecord
from downwind.store import runs
from downwind.store.assets import EVENTS, event_from_row
from downwind.store.database import Transaction
from downwind.store.tables import asset_deliveries, asset_events
from downwind.store.tables import runs as run_rows

_row = asset_deliveries.c
_UNMAPPED = _row.partition_key == ""


def _owed(dag_id: str) -> tuple[ColumnElement[bool], ...]:
    return _row.dag_id == dag_id, _row.run.is_(None)


def unmapped(tx: Transaction, dag_id: str, most: int | None = None) -> list[AssetEvent]:
    query = EVENTS.join(asset_deliveries).where(*_owed(dag_id), _UNMAPPED).order_by(asset_events.c.id).limit(most)
    return [event_from_row(row) for row in tx.execute(query).mappings()]


def spread(tx: Transaction, dag_id: str, route: Route, mappers: str) -> bool:
    """Owe an event to each of its partitions in place of the DAG. Returns False if that was done before."""
    if not tx.execute(
        delete(asset_deliveries).where(*_owed(dag_id), _UNMAPPED, _row.event_id == route.event_id)
    ).rowcount:
        return False
    shared = {"event_id": route.event_id, "dag_id": dag_id, "mappers": mappers}
    tx.execute_each(
        insert(asset_deliveries), [shared | {"partition_key": one.key, "target": one} for one in route.targets]
    )
    return True


def forget_stale(tx: Transaction, dag_id: str, mappers: str) -> int:
    """Drop what other mappers than these left waiting."""
    return tx.execute(delete(asset_deliveries).where(*_owed(dag_id), _row.mappers != mappers)).rowcount


def waiting(
    tx: Transaction, dag_id: str, keys: Collection[str] | None = None
) -> dict[str, list[tuple[AssetEvent, Target]]]:
    """By partition, the one that has waited longest first."""
    query = EVENTS.add_columns(_row.target).join(asset_deliveries).where(*_owed(dag_id), ~_UNMAPPED)
    if keys is not None:
        query = query.where(_row.partition_key.in_(keys))
    found = defaultdict(list)
    for row in tx.execute(query.order_by(asset_events.c.id, _row.partition_key)).mappings():
        found[row["target"].key].append((event_from_row(row), row["target"]))
    return found


def consume(tx: Transaction, run: RunRecord) -> None:
    its_own = (*_owed(run.dag_id), _row.partition_key == run.partition_key)
    tx.execute(update(asset_deliveries).where(*its_own).values(run=run.id))


def find_runs(
    tx: Transaction, dag_id: str, *, key: str | None = None, start: datetime | None = None, end: datetime | None = None
) -> list[RunRecord]:
    """Oldest first. Both ends of the range of partition dates are included."""
    query = select(*runs.COLUMNS).where(run_rows.c.dag_id == dag_id).order_by(run_rows.c.id)
    if key is not None:
        query = query.where(run_rows.c.partition_key == key)
    if start:
        query = query.where(run_rows.c.partition_date >= start)
    if end:
        query = query.where(run_rows.c.partition_date <= end)
    return [runs.from_row(row) for row in tx.execute(query).mappings()]

"""Assets, their aliases and events, and the events that DAGs are still owed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Text, and_, delete, exists, func, or_, select, type_coerce

from downwind.core.records import RunRecord
from downwind.store import assets as stored
from downwind.store import runs as stored_runs
from downwind.store.database import Transaction
from downwind.store.listings import filters as f
from downwind.store.listings.paging import Listing
from downwind.store.tables import (
    asset_aliases,
    asset_deliveries,
    asset_events,
    asset_links,
    assets,
    dag_versions,
    dags,
    runs,
)

_link, _event, _delivery = asset_links.c, asset_events.c, asset_deliveries.c


class AssetRow(NamedTuple):
    id: int
    name: str
    uri: str
    group: str
    extra: dict[str, Any]
    created_at: datetime
    updated_at: datetime


class Alias(NamedTuple):
    id: int
    name: str
    group: str


class Use(NamedTuple):
    """A place where a DAG names an asset."""

    role: str
    dag_id: str
    task_id: str | None
    version_id: int
    since: datetime


class Queued(NamedTuple):
    dag_id: str
    asset_id: int
    created_at: datetime


class Owed(NamedTuple):
    """Some of the events that no run has consumed yet."""

    dag_ids: Collection[str] | None = None
    asset_id: int | None = None
    before: datetime | None = None

    def conditions(self) -> list[f.Condition]:
        found: list[f.Condition] = [_delivery.run.is_(None)]
        found += [] if self.dag_ids is None else [_delivery.dag_id.in_(self.dag_ids)]
        found += [] if self.asset_id is None else [_event.asset_id == self.asset_id]
        return found + ([] if self.before is None else [_event.timestamp < self.before])


_NAMES_IT = or_(
    and_(_link.name == assets.c.name, or_(_link.uri.is_(None), _link.uri == assets.c.uri)),
    and_(_link.name.is_(None), _link.uri == assets.c.uri),
)
_IN_USE = exists().where(_NAMES_IT, dags.c.dag_id == _link.dag_id, dags.c.is_owned)
_ALIASED = type_coerce(_event.aliases, Text) != "[]"

ASSETS = Listing(
    table=assets,
    query=select(assets),
    read=lambda row: AssetRow(**row),
    identity=[assets.c.id],
    filters={
        "id": f.equal(assets.c.id, None),
        "dag_ids": f.Filter(f.several(f.Text), lambda ids: exists().where(_NAMES_IT, _link.dag_id.in_(ids))),
        "is_active": f.whether(or_(_IN_USE, exists().where(_event.asset_id == assets.c.id, _ALIASED))),
        **f.searched("name", assets.c.name),
        **f.searched("uri", assets.c.uri),
    },
    orders={name: assets.c[name] for name in ("id", "name", "uri", "created_at", "updated_at")},
)

ALIASES = Listing(
    table=asset_aliases,
    query=select(asset_aliases),
    read=lambda row: Alias(**row),
    identity=[asset_aliases.c.id],
    filters={
        "id": f.equal(asset_aliases.c.id, None),
        "names": f.Filter(None, asset_aliases.c.name.in_),
        **f.searched("name", asset_aliases.c.name),
    },
    orders={"id": asset_aliases.c.id, "name": asset_aliases.c.name},
)

EVENTS = Listing(
    table=asset_events,
    query=stored.EVENTS,
    read=stored.event_from_row,
    identity=[_event.id],
    filters={
        **{name: f.equal(_event[name]) for name in ("source_dag_id", "source_task_id", "source_run_id")},
        **{name: f.equal(_event[name], f.Int) for name in ("asset_id", "source_map_index")},
        **f.through(_event.asset_id, select(assets.c.id), f.searched("name", assets.c.name)),
        **f.ranged("timestamp", _event.timestamp),
    },
    orders={
        **dict.fromkeys(("id", "timestamp"), _event.id),  # Writes are taken one at a time, so the two agree.
        **{name: _event[name] for name in ("source_dag_id", "source_task_id", "source_run_id", "source_map_index")},
    },
)


def uses(tx: Transaction, asset_ids: Collection[int]) -> defaultdict[int, list[Use]]:
    query = (
        select(assets.c.id, _link.role, _link.dag_id, _link.task_id, dags.c.version_id, dag_versions.c.created_at)
        .join_from(assets, asset_links, _NAMES_IT)
        .join(dags, dags.c.dag_id == _link.dag_id)
        .join(dag_versions, dag_versions.c.id == dags.c.version_id)
        .where(assets.c.id.in_(asset_ids), dags.c.is_owned)
    )
    found = defaultdict(list)
    for asset_id, *use in tx.execute(query.distinct().order_by(_link.dag_id, _link.task_id)):
        found[asset_id].append(Use(*use))
    return found


def alias_names(tx: Transaction, asset_ids: Collection[int]) -> defaultdict[int, set[str]]:
    """The aliases under which each asset has had events."""
    found = defaultdict(set)
    query = select(_event.asset_id, _event.aliases).where(_event.asset_id.in_(asset_ids), _ALIASED).distinct()
    for asset_id, names in tx.execute(query):
        found[asset_id].update(names)
    return found


def last_events(tx: Transaction, asset_ids: Collection[int]) -> dict[int, tuple[int, datetime]]:
    latest = select(func.max(_event.id)).where(_event.asset_id == assets.c.id).scalar_subquery()
    chosen = select(latest).select_from(assets).where(assets.c.id.in_(asset_ids))
    query = select(_event.asset_id, _event.id, _event.timestamp).where(_event.id.in_(chosen))
    return {asset_id: (event_id, at) for asset_id, event_id, at in tx.execute(query)}


def consumers(tx: Transaction, event_ids: Collection[int]) -> defaultdict[int, list[RunRecord]]:
    query = select(_delivery.event_id, *stored_runs.COLUMNS).join_from(
        asset_deliveries, runs, runs.c.id == _delivery.run
    )
    found = defaultdict(list)
    for row in tx.execute(query.where(_delivery.event_id.in_(event_ids)).order_by(runs.c.id)).mappings():
        found[row["event_id"]].append(stored_runs.from_row(row))
    return found


def queued(tx: Transaction, owed: Owed) -> list[Queued]:
    """One for each DAG and asset, with the time of the first event."""
    pair = (_delivery.dag_id, _event.asset_id)
    query = (
        select(*pair, func.min(_event.timestamp)).join_from(asset_deliveries, asset_events).where(*owed.conditions())
    )
    return [Queued(*row) for row in tx.execute(query.group_by(*pair).order_by(*pair))]


def drop_queued(tx: Transaction, owed: Owed) -> int:
    chosen = exists().where(_event.id == _delivery.event_id, *owed.conditions())
    return tx.execute(delete(asset_deliveries).where(chosen)).rowcount

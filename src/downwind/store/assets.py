"""Assets, the DAGs that name them, their events, and which DAG is owed which event."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Select,
    Text,
    and_,
    bindparam,
    delete,
    func,
    insert,
    or_,
    select,
    type_coerce,
    update,
)

from downwind.core import wire
from downwind.core.asks import FindAssetEvents
from downwind.core.assets import AliasSpec, AssetEvent, AssetLink, AssetRef, AssetSpec, links
from downwind.core.spec import DagSpec
from downwind.store.database import Transaction, new_id
from downwind.store.tables import asset_aliases, asset_deliveries, asset_events, asset_links, assets, dags, runs

EVENTS = select(
    *(column for column in asset_events.c if column.name != "receipt"),
    *(assets.c[name].label(f"asset_{name}") for name in ("name", "uri", "group", "extra")),
).join_from(asset_events, assets)
"""What `event_from_row` reads."""

_DELIVERED = EVENTS.join(asset_deliveries).where(asset_deliveries.c.dag_id == bindparam("dag_id"))
_OWED = _DELIVERED.where(asset_deliveries.c.run.is_(None)).order_by(asset_events.c.id)
_FIRST_OWED = (
    select(func.min(asset_events.c.id))
    .join_from(asset_deliveries, asset_events)
    .where(asset_deliveries.c.dag_id == bindparam("dag_id"), asset_deliveries.c.run.is_(None))
    .group_by(asset_events.c.asset_id, asset_events.c.aliases)
)
_OWED_SAMPLES = EVENTS.where(asset_events.c.id.in_(_FIRST_OWED.correlate(None)))
_CONSUMED = _DELIVERED.join(runs, runs.c.id == asset_deliveries.c.run).where(
    runs.c.dag_id == bindparam("dag_id"), runs.c.run_id == bindparam("run_id")
)


def event_from_row(row: Mapping[Any, Any]) -> AssetEvent:
    asset = AssetSpec(row["asset_name"], row["asset_uri"], row["asset_group"], row["asset_extra"])
    return AssetEvent(asset=asset, **{name: row[name] for name in AssetEvent.__struct_fields__ if name != "asset"})


def _events(tx: Transaction, query: Select[Any], **values: Any) -> list[AssetEvent]:
    return [event_from_row(row) for row in tx.execute(query, values).mappings()]


def _matching(link: AssetSpec | AssetRef) -> Iterator[ColumnElement[bool]]:
    if link.name is not None:
        yield assets.c.name == link.name
    if link.uri is not None:
        yield assets.c.uri == link.uri


def find(tx: Transaction, link: AssetSpec | AssetRef | int) -> tuple[int, AssetSpec] | None:
    conditions = [assets.c.id == link] if isinstance(link, int) else _matching(link)
    row = tx.execute(select(assets).where(*conditions).order_by(assets.c.updated_at.desc()).limit(1)).first()
    return None if row is None else (row.id, AssetSpec(row.name, row.uri, row.group, row.extra))


def declare(tx: Transaction, asset: AssetSpec) -> int:
    values = {"group": asset.group, "extra": asset.extra, "updated_at": tx.now}
    found = find(tx, asset)
    if found is None:
        return new_id(tx.execute(insert(assets), values | {"name": asset.name, "uri": asset.uri, "created_at": tx.now}))
    asset_id, known = found
    if asset.extra and (known.group, known.extra) != (asset.group, asset.extra):
        tx.execute(update(assets).where(assets.c.id == asset_id), values)
    return asset_id


def link_dag(tx: Transaction, spec: DagSpec, *, is_new: bool) -> None:
    named: list[tuple[str, str | None, AssetLink]] = [
        ("schedule", None, link) for link in (links(spec.asset_condition) if spec.asset_condition else ())
    ]
    for task in spec.tasks:
        named += [("inlet", task.task_id, link) for link in task.inlets]
        named += [("outlet", task.task_id, link) for link in task.outlets]
    for asset in {(link.name, link.uri): link for _, _, link in named if isinstance(link, AssetSpec)}.values():
        declare(tx, asset)
    for alias in {link.name: link for _, _, link in named if isinstance(link, AliasSpec)}.values():
        if not tx.execute(
            update(asset_aliases).where(asset_aliases.c.name == alias.name), {"group": alias.group}
        ).rowcount:
            tx.execute(insert(asset_aliases), {"name": alias.name, "group": alias.group})
    if not is_new:
        tx.execute(delete(asset_links).where(asset_links.c.dag_id == spec.dag_id))
    rows = [{"dag_id": spec.dag_id, "role": role, "task_id": task} | _link_values(link) for role, task, link in named]
    tx.execute_each(insert(asset_links), rows)


def _link_values(link: AssetLink) -> dict[str, str | None]:
    if isinstance(link, AliasSpec):
        return {"name": None, "uri": None, "alias": link.name}
    return {"name": link.name, "uri": link.uri, "alias": None}


def add_event(tx: Transaction, event: AssetEvent, receipt: str | None) -> bool:
    """Store an event and give it its id, unless one with this receipt is there already."""
    if receipt and tx.execute(select(asset_events.c.id).where(asset_events.c.receipt == receipt)).first():
        return False
    values = {name: getattr(event, name) for name in AssetEvent.__struct_fields__ if name not in ("id", "asset")}
    event.id = new_id(tx.execute(insert(asset_events), values | {"receipt": receipt}))
    return True


def listeners(tx: Transaction, event: AssetEvent) -> dict[str, int]:
    """The active DAGs that are scheduled on an event, each with its version."""
    name, uri = asset_links.c.name, asset_links.c.uri
    concerned = or_(
        and_(name == event.asset.name, or_(uri.is_(None), uri == event.asset.uri)),
        and_(name.is_(None), uri == event.asset.uri),
        asset_links.c.alias.in_(event.aliases),
    )
    query = select(dags.c.dag_id, dags.c.version_id).join_from(asset_links, dags)
    query = query.where(asset_links.c.role == "schedule", concerned)
    # A DAG whose file is broken for the moment loses no event. One that is paused or gone is owed none.
    return {row.dag_id: row.version_id for row in tx.execute(query.where(~dags.c.is_paused, dags.c.is_owned))}


def owe(tx: Transaction, event: AssetEvent, dag_ids: list[str]) -> None:
    tx.execute_each(insert(asset_deliveries), [{"event_id": event.id, "dag_id": dag_id} for dag_id in dag_ids])


def owed(tx: Transaction, dag_id: str) -> list[AssetEvent]:
    return _events(tx, _OWED, dag_id=dag_id)


def owed_samples(tx: Transaction, dag_id: str) -> list[AssetEvent]:
    """One for each asset and set of aliases: enough to judge a condition, however many have piled up."""
    return _events(tx, _OWED_SAMPLES, dag_id=dag_id)


def consume(tx: Transaction, dag_id: str, run: int) -> None:
    still_owed = (asset_deliveries.c.dag_id == dag_id, asset_deliveries.c.run.is_(None))
    tx.execute(update(asset_deliveries).where(*still_owed).values(run=run))


def consumed(tx: Transaction, dag_id: str, run_id: str) -> list[AssetEvent]:
    return _events(tx, _CONSUMED.order_by(asset_events.c.id), dag_id=dag_id, run_id=run_id)


def find_events(tx: Transaction, wanted: FindAssetEvents) -> list[AssetEvent]:
    if isinstance(wanted.link, AliasSpec):
        aliases, quoted = type_coerce(asset_events.c.aliases, Text), wire.encode(wanted.link.name).decode()
        query = EVENTS.where(func.replace(aliases, quoted, "") != aliases)  # SQLite's LIKE would ignore case.
    else:
        query = EVENTS.where(*_matching(wanted.link))
    if wanted.after:
        query = query.where(asset_events.c.timestamp >= wanted.after)
    if wanted.before:
        query = query.where(asset_events.c.timestamp <= wanted.before)
    order = asset_events.c.id if wanted.ascending else asset_events.c.id.desc()
    return _events(tx, query.order_by(order).limit(wanted.limit))

"""Assets and their events: which run consumed each, and which DAGs are still owed one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from downwind.core.assets import AssetEvent, AssetRef, AssetSpec
from downwind.importer.move import Move
from downwind.importer.source import Row, Source, json_object, marks
from downwind.store import assets, imports
from downwind.store.database import Transaction

_AT_ONCE = 500


def word(source: Source) -> str:
    """What this release calls an asset, in the names of its tables."""
    return "asset" if source.generation == 3 else "dataset"


def bring(move: Move) -> None:
    source, asset = move.source, word(move.source)
    if not source.columns(f"{asset}_event"):
        return
    with move.transaction() as tx:
        known = {row["id"]: _declared(move, tx, row) for row in source.table(asset)}
    events = source.rows(f"SELECT * FROM {asset}_event ORDER BY id")
    while rows := list(islice(events, _AT_ONCE)):
        with move.transaction() as tx:
            _bring_events(move, tx, [row for row in rows if row["asset_id"] in known], known)
        move.advance(len(rows))
    if not move.airflow_is_alive:  # Or Airflow will yet make the run that they are waiting for.
        _bring_queues(move)


def _declared(move: Move, tx: Transaction, row: Row) -> tuple[int, AssetSpec]:
    spec = AssetSpec(row.get("name") or row["uri"], row["uri"], row.get("group", "dataset"), json_object(row["extra"]))
    found = assets.find(tx, spec if "name" in row else AssetRef(uri=spec.uri))
    return found or (0 if move.is_dry else assets.declare(tx, spec), spec)


def _receipt(event: Row) -> str:
    return f"{imports.RECEIPT}{event['id']}:{event['timestamp'].isoformat()}"


def _bring_events(move: Move, tx: Transaction, rows: list[Row], known: dict[int, tuple[int, AssetSpec]]) -> None:
    if not rows:
        return
    source, asset, receipts = move.source, word(move.source), {row["id"]: _receipt(row) for row in rows}
    present = imports.known_receipts(tx, receipts.values())
    move.account.count("asset events", "unchanged", times=len(present))
    move.account.count("asset events", "new", times=len(rows) - len(present))
    if move.is_dry:
        return
    aliases = _aliases(source, list(receipts))
    for row in (row for row in rows if receipts[row["id"]] not in present):
        asset_id, spec = known[row["asset_id"]]
        event = AssetEvent(
            id=0,
            asset_id=asset_id,
            asset=spec,
            extra=json_object(row["extra"]),
            aliases=tuple(aliases[row["id"]]),
            source_map_index=-1 if row["source_map_index"] is None else row["source_map_index"],
            **{name: row[name] for name in ("timestamp", "source_dag_id", "source_run_id", "source_task_id")},
        )
        assets.add_event(tx, event, receipts[row["id"]])
    consumers = source.rows(
        f"SELECT c.event_id, r.dag_id, r.run_id FROM dagrun_{asset}_event c JOIN dag_run r ON r.id = c.dag_run_id "
        f"WHERE c.event_id IN {marks(receipts)}",
        *receipts,
    )
    for row in consumers:
        imports.deliver(tx, receipts[row["event_id"]], row["dag_id"], row["run_id"])


def _aliases(source: Source, event_ids: list[int]) -> dict[int, list[str]]:
    asset, found = word(source), defaultdict(list)
    if source.columns(links := f"{asset}_alias_{asset}_event"):
        query = f"SELECT l.event_id, a.name FROM {links} l JOIN {asset}_alias a ON a.id = l.alias_id"
        for row in source.rows(f"{query} WHERE l.event_id IN {marks(event_ids)} ORDER BY a.name", *event_ids):
            found[row["event_id"]].append(row["name"])
    return found


def _bring_queues(move: Move) -> None:
    for entry in list(move.source.table(f"{word(move.source)}_dag_run_queue")):
        with move.transaction() as tx:
            for receipt in map(_receipt, _queued_events(move.source, entry)):
                is_known = imports.is_delivered(tx, receipt, entry["target_dag_id"])
                move.account.count("queued asset events", "unchanged" if is_known else "new")
                if not (is_known or move.is_dry):
                    imports.deliver(tx, receipt, entry["target_dag_id"], None)
                    tx.post("review", entry["target_dag_id"])


def _queued_events(source: Source, entry: Row) -> Iterator[Row]:
    """Airflow notes only that the asset has changed. It would give the run every event since the DAG's last one."""
    asset, dag_id = word(source), entry["target_dag_id"]
    date = "run_after" if source.generation == 3 else "execution_date"
    last_run = f"SELECT max({date}) FROM dag_run WHERE dag_id = ? AND run_type = '{asset}_triggered'"
    latest = f"SELECT max(id) FROM {asset}_event WHERE {asset}_id = ?"
    return source.rows(
        f"SELECT id, timestamp FROM {asset}_event WHERE {asset}_id = ? "
        f"AND (coalesce(timestamp > ({last_run}), true) OR id = ({latest})) ORDER BY id",
        *(entry["asset_id"], dag_id, entry["asset_id"]),
    )

"""Recording that an asset has changed."""

from __future__ import annotations

from downwind.core.assets import AssetEvent, AssetSpec, AssetUpdate
from downwind.core.records import Instance, RunRecord
from downwind.store import assets
from downwind.store.database import Transaction


def record_event(
    tx: Transaction, update: AssetUpdate, source: tuple[RunRecord, Instance] | None = None, receipt: str | None = None
) -> AssetEvent | None:
    """Returns None for a reference to an asset that nothing declares, and for a receipt that was seen before."""
    found = assets.find(tx, update.asset)
    if found is None and isinstance(update.asset, AssetSpec):
        found = assets.declare(tx, update.asset), update.asset
    if found is None:
        return None
    asset_id, asset = found
    event = AssetEvent(
        id=0, asset_id=asset_id, asset=asset, extra=update.extra, timestamp=tx.now, aliases=update.aliases
    )
    if source:
        run, instance = source
        event.source_dag_id, event.source_run_id = run.dag_id, run.run_id
        event.source_task_id, event.source_map_index = instance.task_id, instance.map_index
    if not assets.add_event(tx, event, receipt):
        return None
    for dag_id in assets.deliver(tx, event):
        tx.post("review", dag_id)
    return event

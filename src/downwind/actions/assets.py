"""Recording that an asset has changed, and finding what makes it."""

from __future__ import annotations

from downwind.core.assets import AssetEvent, AssetSpec, AssetUpdate
from downwind.core.errors import Conflict, NotFound
from downwind.core.partitions.keys import ByAssets
from downwind.core.reasons import listed
from downwind.core.records import Instance, RunRecord
from downwind.store import assets, audit, dags
from downwind.store.database import Transaction
from downwind.store.listings.assets import uses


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
    event.partition_key = update.partition_key
    if source:
        run, instance = source
        event.source_dag_id, event.source_run_id = run.dag_id, run.run_id
        event.source_task_id, event.source_map_index = instance.task_id, instance.map_index
        if update.partition_key in (None, run.partition_key):
            event.partition_key, event.partition_date = run.partition_key, run.partition_date
    if not assets.add_event(tx, event, receipt):
        return None
    _deliver(tx, event)
    return event


def _deliver(tx: Transaction, event: AssetEvent) -> None:
    """An event with a partition key is for partitioned DAGs alone, and one without is for the others."""
    owed = []
    for dag_id, version_id in assets.listeners(tx, event).items():
        wants_key = isinstance(dags.graph(tx, version_id).spec.partitioning, ByAssets)
        if wants_key == (event.partition_key is not None):
            owed.append(dag_id)
            tx.post("review", dag_id)
        elif wants_key:
            text = f"The event {event.id} of the asset {event.asset.name!r} has no partition key."
            audit.add(tx, audit.Entry(at=tx.now, event="missing partition key", dag_id=dag_id, extra=text))
    assets.owe(tx, event, owed)


def producer(tx: Transaction, asset_id: int) -> str:
    """The DAG to run in order to materialize an asset."""
    dag_ids = {use.dag_id for use in uses(tx, [asset_id])[asset_id] if use.role == "outlet"}
    if not dag_ids:
        raise NotFound(f"No task has the asset {asset_id} among its outlets.")
    if len(dag_ids) > 1:
        raise Conflict(f"Several DAGs make the asset {asset_id}: {listed(dag_ids)}. Trigger the one that you mean.")
    return dag_ids.pop()

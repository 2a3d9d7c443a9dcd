"""What the partitions of a DAG that is scheduled on assets still wait for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from downwind.core.assets import Condition, concerns, link_name, links
from downwind.core.partitions import routing
from downwind.core.partitions.keys import ByAssets
from downwind.core.partitions.recipes import made
from downwind.core.reasons import Reason, lasting, listed
from downwind.store import audit, partitions
from downwind.store.database import Transaction
from downwind.store.listings.paging import Wanted

_TITLE = "Next Run"
_SHOWN = 5
_FAULTS = ["failed to map partition_key", "partition fan-out exceeded", "missing partition key"]


def for_dag(tx: Transaction, dag_id: str, condition: Condition, partitioning: ByAssets) -> Iterator[Reason]:
    waiting = partitions.waiting(tx, dag_id)
    for key, found in islice(reversed(waiting.items()), _SHOWN):
        yield _of_partition(key, [routing.Arrival(*each) for each in found], condition, partitioning)
    if len(waiting) > _SHOWN:
        yield Reason(_TITLE, f"{len(waiting) - _SHOWN} older partitions are incomplete too.")
    if unmapped := partitions.unmapped(tx, dag_id, 1):
        text = f"The key {unmapped[0].partition_key!r} of {unmapped[0].asset.name!r} has yet to be mapped."
        yield Reason(_TITLE, text, "A worker runs a mapper of your own. If this lasts, see the scheduler's log.")
    elif not waiting:
        yield Reason(_TITLE, f"It waits for a partition of {listed({link_name(link) for link in links(condition)})}.")
    for fault in audit.ENTRIES.page(tx, Wanted({"dag_id": dag_id, "included_events": _FAULTS}, ["-id"], 1)).rows:
        yield Reason(_TITLE, f"It last passed over an event at {fault.at:%Y-%m-%d %H:%M} UTC. {fault.extra}")


def _of_partition(key: str, arrivals: Sequence[routing.Arrival], condition: Condition, by: ByAssets) -> Reason:
    lacks = []
    for link in routing.lacking(condition, arrivals):
        event, target = next((one for one in arrivals if concerns(link, one.event)), (None, None))
        if event is None or target is None:
            lacks.append(f"the asset {link_name(link)!r}")
            continue
        if target.needed > (target.window or 0):
            text = (
                f"The partition {key!r} needs {target.needed} keys of {link_name(link)!r}, out of only {target.window}."
            )
            return lasting(_TITLE, text, "Lower its MinimumCount.")
        have, recipe = routing.counted_keys(arrivals)[event.asset_id], by.recipe_for(event.asset)
        missing = (
            set() if recipe.needs_worker or recipe.kind != "RollupMapper" else made(recipe).to_upstream(key) - have
        )
        which = f" (missing: {listed(missing, 3)})" if missing else ""
        lacks.append(f"{target.needed - len(have)} more of the {target.window} keys of {link_name(link)!r}{which}")
    return Reason(_TITLE, f"The partition {key!r} waits for {' and '.join(lacks) or 'its next event'}.")

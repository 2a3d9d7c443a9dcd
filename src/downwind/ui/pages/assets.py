"""Assets, their events, and the lineage that they make across DAGs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from starlette.responses import Response

from downwind.actions import state_stores
from downwind.actions.access import Can
from downwind.actions.masking import masked
from downwind.api.calls import Call
from downwind.api.inputs import Count, Int
from downwind.api.routing import Routes
from downwind.core.errors import NotFound
from downwind.store import overviews
from downwind.store.listings import assets
from downwind.store.listings.assets import ASSETS, EVENTS, Owed
from downwind.store.listings.filters import Pattern
from downwind.ui import layout, pictures
from downwind.ui.rendering import Reader, paged, render

routes = Routes("Assets", prefix="/assets")

Edge = tuple[str, str]


@routes.get("", Can.READ_ASSETS)
def asset_list(call: Call, q: Pattern = "", page: Count = 1) -> Response:
    found = ASSETS.page(call.tx, paged(call, page, {"name_pattern": q.strip(), "is_active": True}, "name"))
    ids = [asset.id for asset in found.rows]
    return render(
        call, "assets.html", found=found, uses=assets.uses(call.tx, ids), last=assets.last_events(call.tx, ids)
    )


@routes.get("/lineage", Can.READ_ASSETS)
def lineage(call: Call) -> Response:
    return render(call, "lineage.html", **_lineage(call, None))


@routes.get("/{asset_id}", Can.READ_ASSETS)
def asset_page(call: Call, asset_id: Int, page: Count = 1) -> Response:
    tx = call.tx
    asset = ASSETS.first(tx, id=asset_id)
    if asset is None:
        raise NotFound(f"There is no asset {asset_id}.")
    events = EVENTS.page(tx, paged(call, page, {"asset_id": asset_id}, "-id"))
    return render(
        call,
        "asset.html",
        **_lineage(call, asset_id),
        asset=asset,
        events=events,
        extras={event.id: masked(call.settings, event.extra) for event in events.rows},
        state=state_stores.shown(tx, state_stores.shelf(tx, asset_id)),
        consumers=assets.consumers(tx, [event.id for event in events.rows]),
        owed=assets.queued(tx, Owed(asset_id=asset_id)),
    )


def _lineage(call: Call, asset_id: int | None) -> dict[str, Any]:
    """Of every asset, or of all that is above and below one."""
    tx, reader = call.tx, Reader(call)
    known = {one.id: one for one in ASSETS.every(tx, is_active=True) + ASSETS.every(tx, id=asset_id or 0)}
    edges: dict[Edge, None] = {}
    for number, uses in assets.uses(tx, known).items():
        for use in uses:
            ends = (f"dag {use.dag_id}", f"asset {number}")
            edges[ends if use.role == "outlet" else (ends[1], ends[0])] = None
    names = {f"asset {number}" for number in known} | {name for edge in edges for name in edge}
    if asset_id is not None:
        names = _reach(f"asset {asset_id}", edges) | _reach(f"asset {asset_id}", (edge[::-1] for edge in edges))
    nodes: dict[str, tuple[str, str, str, str | None]] = {}
    for name in sorted(names):
        kind, _, key = name.partition(" ")
        if kind == "asset":
            asset = known[int(key)]
            nodes[name] = (
                asset.name,
                asset.uri if asset.uri != asset.name else "Asset",
                reader.url("assets", key),
                None,
            )
        else:
            state = next((run.state for run in overviews.recent_runs(tx, key, 1)), "none")
            nodes[name] = (key, "DAG", reader.url("dags", key), state)
    boxes = [pictures.box(name, *node[:2]) for name, node in nodes.items()]
    return {"nodes": nodes, "drawing": layout.draw(boxes, [edge for edge in edges if names.issuperset(edge)])}


def _reach(start: str, edges: Iterable[Edge]) -> set[str]:
    onward = defaultdict(list)
    for source, target in edges:
        onward[source].append(target)
    found, pending = {start}, [start]
    while pending:
        new = set(onward[pending.pop()]) - found
        found |= new
        pending += new
    return found

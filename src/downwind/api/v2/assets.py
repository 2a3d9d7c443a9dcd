"""Assets, their events, and the events that wait for a run."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from msgspec import Struct

from downwind.actions import access, assets, lookup
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Body, Int, Name, Team, Text, When
from downwind.api.routing import Routes
from downwind.api.shapes import assets as shapes
from downwind.api.shapes.assets import AssetAliasResponse, AssetEventResponse, AssetResponse
from downwind.api.shapes.runs import DAGRunResponse, run
from downwind.api.v2.runs import RUN, RunBody
from downwind.core.assets import AssetRef, AssetUpdate
from downwind.core.errors import NotFound
from downwind.core.states import RunType
from downwind.store.assets import consumed
from downwind.store.listings.assets import ALIASES, ASSETS, EVENTS, AssetRow, Owed, drop_queued, queued
from downwind.store.listings.dags import display_names
from downwind.store.listings.paging import Wanted

routes = Routes("Asset")

_OF_ASSET = "/assets/{asset_id}/queuedEvents"
_OF_DAG = "/dags/{dag_id}/assets/queuedEvents"
_OF_BOTH = "/dags/{dag_id}/assets/{asset_id}/queuedEvents"


class CreateAssetEventsBody(Body):
    asset_id: Int
    extra: dict[str, Any] | None = None
    partition_key: Name | None = None
    access_control: Team | None = None

    def __post_init__(self) -> None:
        if self.partition_key and self.partition_key.isspace():
            raise ValueError("partition_key must not be blank")


class AssetCollectionResponse(Struct):
    assets: list[AssetResponse]
    total_entries: int


class AssetAliasCollectionResponse(Struct):
    asset_aliases: list[AssetAliasResponse]
    total_entries: int


class AssetEventCollectionResponse(Struct):
    asset_events: list[AssetEventResponse]
    total_entries: int


class QueuedEventResponse(Struct):
    dag_id: str
    asset_id: int
    created_at: datetime
    dag_display_name: str


class QueuedEventCollectionResponse(Struct):
    queued_events: list[QueuedEventResponse]
    total_entries: int


def _asset(call: Call, asset_id: int) -> AssetRow:
    if found := ASSETS.first(call.tx, id=asset_id):
        return found
    raise NotFound(f"There is no asset {asset_id}.")


@routes.get("/assets", Can.READ_ASSETS, listing=ASSETS, without=["is_active"])
def get_assets(call: Call, wanted: Wanted, only_active: bool = True) -> AssetCollectionResponse:
    wanted.filters["is_active"] = only_active or None
    page = ASSETS.page(call.tx, wanted)
    return AssetCollectionResponse(shapes.assets(call.tx, page.rows), page.total)


@routes.get("/assets/{asset_id}", Can.READ_ASSETS)
def get_asset(call: Call, asset_id: Int) -> AssetResponse:
    return shapes.assets(call.tx, [_asset(call, asset_id)])[0]


@routes.get("/assets/aliases", Can.READ_ASSETS, listing=ALIASES)
def get_asset_aliases(call: Call, wanted: Wanted) -> AssetAliasCollectionResponse:
    page = ALIASES.page(call.tx, wanted)
    return AssetAliasCollectionResponse([AssetAliasResponse(*alias) for alias in page.rows], page.total)


@routes.get("/assets/aliases/{asset_alias_id}", Can.READ_ASSETS)
def get_asset_alias(call: Call, asset_alias_id: Int) -> AssetAliasResponse:
    if found := ALIASES.first(call.tx, id=asset_alias_id):
        return AssetAliasResponse(*found)
    raise NotFound(f"There is no asset alias {asset_alias_id}.")


@routes.get("/assets/events", Can.READ_ASSETS, listing=EVENTS)
def get_asset_events(call: Call, wanted: Wanted) -> AssetEventCollectionResponse:
    page = EVENTS.page(call.tx, wanted)
    return AssetEventCollectionResponse(shapes.events(call.tx, page.rows), page.total)


@routes.post("/assets/events", Can.POST_ASSET_EVENTS)
def create_asset_event(call: Call, body: CreateAssetEventsBody) -> AssetEventResponse:
    asset = _asset(call, body.asset_id)
    extra = (body.extra or {}) | {"from_rest_api": True}
    update = AssetUpdate(AssetRef(asset.name, asset.uri), extra, partition_key=body.partition_key)
    event = assets.record_event(call.tx, update)
    assert event
    return shapes.events(call.tx, [event])[0]


@routes.post("/assets/{asset_id}/materialize", Can.TRIGGER_RUNS, checks_dags=True)
def materialize_asset(call: Call, asset_id: Int, body: RunBody | None) -> DAGRunResponse:
    """Trigger the one DAG that has this asset among its outlets."""
    dag_id = assets.producer(call.tx, asset_id)
    call.require(dag_id)
    return run(call.tx, (body or RunBody()).trigger(call, dag_id, RunType.ASSET_MATERIALIZATION))


@routes.get(f"{RUN}/upstreamAssetEvents", Can.READ_DAGS)
def get_upstream_asset_events(call: Call, dag_id: Text, dag_run_id: Text) -> AssetEventCollectionResponse:
    if not access.has(call.user, Can.READ_ASSETS):
        raise access.refusal(call.user, Can.READ_ASSETS)
    found = consumed(call.tx, dag_id, lookup.run(call.tx, dag_id, dag_run_id).run_id)
    return AssetEventCollectionResponse(shapes.events(call.tx, found), len(found))


def _queued(call: Call, owed: Owed) -> QueuedEventCollectionResponse:
    found = queued(call.tx, owed)
    names = display_names(call.tx, {one.dag_id for one in found})
    return QueuedEventCollectionResponse([QueuedEventResponse(*one, names[one.dag_id]) for one in found], len(found))


def _drop(call: Call, owed: Owed) -> None:
    if not drop_queued(call.tx, owed):
        raise NotFound("No such event is queued.")


@routes.get(_OF_ASSET, Can.READ_ASSETS)
def get_asset_queued_events(call: Call, asset_id: Int, before: When | None = None) -> QueuedEventCollectionResponse:
    return _queued(call, Owed(None, asset_id, before))


@routes.get(_OF_DAG, Can.READ_ASSETS)
def get_dag_asset_queued_events(call: Call, dag_id: Text, before: When | None = None) -> QueuedEventCollectionResponse:
    return _queued(call, Owed([dag_id], None, before))


@routes.get(_OF_BOTH, Can.READ_ASSETS)
def get_dag_asset_queued_event(
    call: Call, dag_id: Text, asset_id: Int, before: When | None = None
) -> QueuedEventResponse:
    for event in _queued(call, Owed([dag_id], asset_id, before)).queued_events:
        return event
    raise NotFound(f"No event of the asset {asset_id} is queued for the DAG {dag_id!r}.")


@routes.delete(_OF_ASSET, Can.DELETE_ASSET_EVENTS)
def delete_asset_queued_events(call: Call, asset_id: Int, before: When | None = None) -> None:
    _drop(call, Owed(None, asset_id, before))


@routes.delete(_OF_DAG, Can.DELETE_ASSET_EVENTS)
def delete_dag_asset_queued_events(call: Call, dag_id: Text, before: When | None = None) -> None:
    _drop(call, Owed([dag_id], None, before))


@routes.delete(_OF_BOTH, Can.DELETE_ASSET_EVENTS)
def delete_dag_asset_queued_event(call: Call, dag_id: Text, asset_id: Int, before: When | None = None) -> None:
    _drop(call, Owed([dag_id], asset_id, before))

"""Pools."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from downwind.actions import pools
from downwind.actions.access import Can
from downwind.api.bulk import Bulk, BulkBody, BulkResponse
from downwind.api.calls import Call
from downwind.api.inputs import Body, Mask, Name, Team, Text
from downwind.api.routing import Routes
from downwind.core.errors import Invalid
from downwind.core.limits import LARGEST_COUNT
from downwind.core.records import PoolRecord
from downwind.core.states import TaskState
from downwind.store.listings.paging import Wanted
from downwind.store.listings.resources import POOLS, slots_by_state

routes = Routes("Pool")

Slots = Annotated[int, Meta(ge=-1, le=LARGEST_COUNT)]
_ONE = "/pools/{pool_name:path}"


class _PoolFields(Body):
    description: Text | UnsetType | None = UNSET
    include_deferred: bool | None = None
    team_name: Team | None = None

    def fields(self, update_mask: Mask = None) -> dict[str, Any]:
        given = self.given(update_mask)
        fields = {name: given[name] for name in ("slots", "include_deferred") if given.get(name) is not None}
        return fields | ({"description": given["description"]} if "description" in given else {})


class PoolBody(_PoolFields, kw_only=True):
    name: Name
    slots: Slots


class PoolPatchBody(_PoolFields):
    pool: Text | None = None
    name: Text | None = None
    slots: Slots | None = None


class PoolResponse(Struct, kw_only=True):
    name: str
    slots: int
    description: str | None
    include_deferred: bool
    occupied_slots: int
    running_slots: int
    queued_slots: int
    scheduled_slots: int
    open_slots: int
    deferred_slots: int
    team_name: str | None = None


class PoolCollectionResponse(Struct):
    pools: list[PoolResponse]
    total_entries: int


def _shown(call: Call, records: Sequence[PoolRecord]) -> list[PoolResponse]:
    slots = slots_by_state(call.tx)
    return [
        PoolResponse(
            name=pool.name,
            slots=pool.slots,
            description=pool.description,
            include_deferred=pool.include_deferred,
            occupied_slots=(occupied := pools.occupied(pool, slots[pool.name])),
            running_slots=slots[pool.name][TaskState.RUNNING],
            queued_slots=slots[pool.name][TaskState.QUEUED],
            scheduled_slots=slots[pool.name][TaskState.SCHEDULED],
            open_slots=-1 if pool.slots < 0 else pool.slots - occupied,
            deferred_slots=slots[pool.name][TaskState.DEFERRED],
        )
        for pool in records
    ]


@routes.get("/pools", Can.READ_POOLS, listing=POOLS)
def get_pools(call: Call, wanted: Wanted) -> PoolCollectionResponse:
    page = POOLS.page(call.tx, wanted)
    return PoolCollectionResponse(_shown(call, page.rows), page.total)


@routes.get(_ONE, Can.READ_POOLS)
def get_pool(call: Call, pool_name: Text) -> PoolResponse:
    return _shown(call, [pools.get(call.tx, pool_name)])[0]


@routes.post("/pools", Can.EDIT_POOLS, status=201)
def post_pool(call: Call, body: PoolBody) -> PoolResponse:
    return _shown(call, [pools.create(call.tx, PoolRecord(body.name, **body.fields()))])[0]


@routes.patch(_ONE, Can.EDIT_POOLS)
def patch_pool(call: Call, pool_name: Text, body: PoolPatchBody, update_mask: Mask = None) -> PoolResponse:
    if {body.pool, body.name} - {None, pool_name}:
        raise Invalid("The name in the body must be the one in the address. A pool cannot be renamed.")
    return _shown(call, [pools.change(call.tx, pool_name, **body.fields(update_mask))])[0]


@routes.delete(_ONE, Can.EDIT_POOLS)
def delete_pool(call: Call, pool_name: Text) -> None:
    pools.delete(call.tx, pool_name)


class _BulkPools(Bulk[PoolBody]):
    def create(self, entity: PoolBody, overwrite: bool) -> list[str]:
        return [pools.create(self.call.tx, PoolRecord(entity.name, **entity.fields()), overwrite=overwrite).name]

    def update(self, entity: PoolBody, update_mask: Mask) -> list[str]:
        return [pools.change(self.call.tx, entity.name, **entity.fields(update_mask)).name]

    def delete(self, entity: str | PoolBody) -> list[str]:
        name = entity if isinstance(entity, str) else entity.name
        pools.delete(self.call.tx, name)
        return [name]


@routes.patch("/pools", Can.EDIT_POOLS)
def bulk_pools(call: Call, body: BulkBody[PoolBody]) -> BulkResponse:
    return _BulkPools(call).perform(body)

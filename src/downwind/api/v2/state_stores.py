"""The state stores of task instances and assets."""

from __future__ import annotations

import json
from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct

from downwind.actions import lookup
from downwind.actions import state_stores as actions
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Body, Count, Int, Malformed, Text, When, from_body
from downwind.api.routing import Routes
from downwind.api.v2.runs import RUN
from downwind.core.errors import NotFound
from downwind.core.journal import Key
from downwind.core.limits import LARGEST_COUNT
from downwind.core.state_stores import Entry, TaskScope, Writer, default_expiry
from downwind.store import instances, state_stores
from downwind.store.state_stores import Shelf

routes = Routes("State Store")

_TASK = f"{RUN}/taskInstances/{{task_id}}/state-store"
_ASSET = "/assets/{asset_id}/state-store"
_KEY = "/{key:path}"

MapIndex = Annotated[int, Meta(ge=-1, le=LARGEST_COUNT)]


class StateStoreBody(Body):
    value: Any

    def text(self, call: Call) -> str:
        text, limit = json.dumps(self.value), call.settings.state_value_bytes
        if self.value is None:
            raise Malformed(["body", "value"], "Expected a value other than null. To remove the key, delete it")
        if 0 < limit < len(text):
            raise Malformed(
                ["body", "value"], f"Expected at most {limit} bytes ([state_store] max_value_storage_bytes)"
            )
        return text


class TaskStateStoreBody(StateStoreBody):
    expires_at: Text | None = "default"
    """A moment, null for never, or `default` for [state_store] default_retention_days from now."""

    def expiry(self, call: Call) -> datetime | None:
        if self.expires_at == "default":
            return default_expiry(call.settings.state_retention_days, call.tx.now)
        given: _Expiry = from_body({"expires_at": self.expires_at}, _Expiry)
        return given.expires_at


class _Expiry(Struct):
    expires_at: When | None


class TaskStateStoreResponse(Struct):
    key: str
    value: Any
    updated_at: datetime
    expires_at: datetime | None


class AssetStateStoreResponse(Struct):
    key: str
    value: Any
    updated_at: datetime
    last_updated_by: Writer | None


class TaskStateStoreCollectionResponse(Struct):
    task_state_store: list[TaskStateStoreResponse]
    total_entries: int


class AssetStateStoreCollectionResponse(Struct):
    asset_state_store: list[AssetStateStoreResponse]
    total_entries: int


def _of_task(entry: Entry) -> TaskStateStoreResponse:
    return TaskStateStoreResponse(entry.key, json.loads(entry.value), entry.updated_at, entry.expires_at)


def _of_asset(entry: Entry) -> AssetStateStoreResponse:
    return AssetStateStoreResponse(entry.key, json.loads(entry.value), entry.updated_at, entry.writer)


def _entry(call: Call, shelf: Shelf, key: str) -> Entry:
    if found := state_stores.get(call.tx, shelf, key):
        return found
    raise NotFound(f"The state store has no key {key!r}.")


def _page(call: Call, shelf: Shelf, limit: int | None, offset: int) -> list[Entry]:
    return state_stores.page(call.tx, shelf, call.page(limit).stop, offset)


@routes.get(_TASK, Can.READ_DAGS)
def list_task_state_store(
    call: Call,
    dag_id: Text,
    dag_run_id: Text,
    task_id: Text,
    map_index: MapIndex = -1,
    limit: Count | None = None,
    offset: Count = 0,
) -> TaskStateStoreCollectionResponse:
    shelf = state_stores.of_instance(Key(lookup.run(call.tx, dag_id, dag_run_id).id, task_id, map_index))
    shown = [_of_task(entry) for entry in _page(call, shelf, limit, offset)]
    return TaskStateStoreCollectionResponse(shown, state_stores.count(call.tx, shelf))


@routes.get(_TASK + _KEY, Can.READ_DAGS)
def get_task_state_store(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, key: Text, map_index: MapIndex = -1
) -> TaskStateStoreResponse:
    return _of_task(_entry(call, actions.shelf(call.tx, TaskScope(dag_id, dag_run_id, task_id, map_index)), key))


@routes.put(_TASK + _KEY, Can.EDIT_DAGS, status=204)
def set_task_state_store(
    call: Call,
    dag_id: Text,
    dag_run_id: Text,
    task_id: Text,
    key: Text,
    body: TaskStateStoreBody,
    map_index: MapIndex = -1,
) -> None:
    entry = Entry(key=key, value=body.text(call), updated_at=call.tx.now, expires_at=body.expiry(call))
    actions.put(call.tx, actions.shelf(call.tx, TaskScope(dag_id, dag_run_id, task_id, map_index)), entry)


@routes.patch(_TASK + _KEY, Can.EDIT_DAGS)
def patch_task_state_store(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, key: Text, body: StateStoreBody, map_index: MapIndex = -1
) -> None:
    """Change a key's value, and keep its expiry."""
    shelf = actions.shelf(call.tx, TaskScope(dag_id, dag_run_id, task_id, map_index))
    entry = _entry(call, shelf, key)
    entry.value, entry.updated_at = body.text(call), call.tx.now
    actions.put(call.tx, shelf, entry)


@routes.delete(_TASK + _KEY, Can.DELETE_RUNS)
def delete_task_state_store(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, key: Text, map_index: MapIndex = -1
) -> None:
    state_stores.remove(call.tx, actions.shelf(call.tx, TaskScope(dag_id, dag_run_id, task_id, map_index)), key)


@routes.delete(_TASK, Can.DELETE_RUNS)
def clear_task_state_store(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, map_index: MapIndex = -1, all_map_indices: bool = False
) -> None:
    run = lookup.run(call.tx, dag_id, dag_run_id).id
    if all_map_indices and instances.of_run(call.tx, run, task_ids=[task_id]):
        state_stores.remove(call.tx, state_stores.of_all_indexes(run, task_id))
    else:
        state_stores.remove(call.tx, actions.shelf(call.tx, TaskScope(dag_id, dag_run_id, task_id, map_index)))


@routes.get(_ASSET, Can.READ_ASSETS)
def list_asset_state_store(
    call: Call, asset_id: Int, limit: Count | None = None, offset: Count = 0
) -> AssetStateStoreCollectionResponse:
    shelf = actions.shelf(call.tx, asset_id)
    shown = [_of_asset(entry) for entry in _page(call, shelf, limit, offset)]
    return AssetStateStoreCollectionResponse(shown, state_stores.count(call.tx, shelf))


@routes.get(_ASSET + _KEY, Can.READ_ASSETS)
def get_asset_state_store(call: Call, asset_id: Int, key: Text) -> AssetStateStoreResponse:
    return _of_asset(_entry(call, actions.shelf(call.tx, asset_id), key))


@routes.put(_ASSET + _KEY, Can.EDIT_ASSET_STATE, status=204)
def set_asset_state_store(call: Call, asset_id: Int, key: Text, body: StateStoreBody) -> None:
    entry = Entry(key=key, value=body.text(call), updated_at=call.tx.now, writer=Writer("api"))
    actions.put(call.tx, actions.shelf(call.tx, asset_id), entry)


@routes.delete(_ASSET + _KEY, Can.EDIT_ASSET_STATE)
def delete_asset_state_store(call: Call, asset_id: Int, key: Text) -> None:
    state_stores.remove(call.tx, actions.shelf(call.tx, asset_id), key)


@routes.delete(_ASSET, Can.EDIT_ASSET_STATE)
def clear_asset_state_store(call: Call, asset_id: Int) -> None:
    state_stores.remove(call.tx, actions.shelf(call.tx, asset_id))

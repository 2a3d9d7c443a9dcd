"""Reading and changing the state store of a task instance or an asset."""

from __future__ import annotations

import json

from downwind.actions import edits, lookup
from downwind.actions.masking import masked
from downwind.core.asks import DeleteState, GetState, SetState
from downwind.core.assets import AssetRef
from downwind.core.errors import Conflict, NotFound
from downwind.core.journal import Key, launch_prefix
from downwind.core.state_stores import Entry, TaskScope, check_key
from downwind.store import assets, state_stores
from downwind.store.database import Transaction
from downwind.store.state_stores import Shelf

_SHOWN = 100


def shelf(tx: Transaction, owner: TaskScope | AssetRef | int, launch_id: str | None = None) -> Shelf:
    """An asset may be given by its id. `launch_id` is that of a task which means to write."""
    if not isinstance(owner, TaskScope):
        if found := assets.find(tx, owner):
            return state_stores.of_asset(found[0])
        raise NotFound(f"There is no asset {owner if isinstance(owner, int) else owner.name or owner.uri!r}.")
    run = lookup.run(tx, owner.dag_id, owner.run_id)
    instance, key = edits.instance(tx, run, owner.task_id, owner.map_index), Key(run.id, owner.task_id, owner.map_index)
    if launch_id and instance.launch_id not in (None, launch_id) and launch_id.startswith(launch_prefix(key)):
        raise Conflict("A later try has begun, so this one may no longer change the task's state store.")
    return state_stores.of_instance(key)


def shown(tx: Transaction, where: Shelf) -> dict[str, object]:
    """The first values, for a page, with those hidden whose names say that they are secret."""
    return {
        one.key: masked(tx.settings, json.loads(one.value), one.key) for one in state_stores.page(tx, where, _SHOWN)
    }


def put(tx: Transaction, where: Shelf, entry: Entry) -> None:
    check_key(entry.key)
    state_stores.put(tx, where, entry)


def read(tx: Transaction, ask: GetState) -> str | None:
    check_key(ask.key)
    entry = state_stores.get(tx, shelf(tx, ask.owner), ask.key)
    return entry.value if entry else None


def write(tx: Transaction, ask: SetState | DeleteState, launch_id: str | None) -> None:
    where = shelf(tx, ask.owner, launch_id)
    if isinstance(ask, DeleteState):
        state_stores.remove(tx, where, ask.key)
    else:
        entry = Entry(key=ask.key, value=ask.value, updated_at=tx.now, expires_at=ask.expires_at, writer=ask.writer)
        put(tx, where, entry)

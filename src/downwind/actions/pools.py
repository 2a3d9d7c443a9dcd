"""What a user may do to pools."""

from __future__ import annotations

from collections import Counter
from typing import Any

from msgspec.structs import replace

from downwind.core.errors import Conflict, Invalid, NotFound
from downwind.core.records import PoolRecord
from downwind.core.spec import DEFAULT_POOL
from downwind.core.states import LAUNCHED, TaskState
from downwind.store import pools
from downwind.store.database import Transaction

_LONGEST_NAME = 256


def get(tx: Transaction, name: str) -> PoolRecord:
    if found := pools.get(tx, name):
        return found
    raise NotFound(f"There is no pool {name!r}.")


def create(tx: Transaction, pool: PoolRecord, *, overwrite: bool = False) -> PoolRecord:
    if not 0 < len(pool.name) <= _LONGEST_NAME:
        raise Invalid(f"A pool's name has 1 to {_LONGEST_NAME} characters.")
    if pool.slots < -1:
        raise Invalid("A pool's slots must be 0 or more, or -1 for no limit.")
    if not overwrite and pools.get(tx, pool.name):
        raise Conflict(f"The pool {pool.name!r} already exists.")
    pools.put(tx, pool)
    return pool


def change(tx: Transaction, name: str, **fields: Any) -> PoolRecord:
    return create(tx, replace(get(tx, name), **fields), overwrite=True)


def delete(tx: Transaction, name: str) -> None:
    if name == DEFAULT_POOL:
        raise Invalid(f"{DEFAULT_POOL} cannot be deleted, as tasks that name no pool run in it.")
    pools.remove(tx, get(tx, name).name)


def occupied(pool: PoolRecord, slots: Counter[TaskState]) -> int:
    return sum(slots[state] for state in LAUNCHED) + (slots[TaskState.DEFERRED] if pool.include_deferred else 0)

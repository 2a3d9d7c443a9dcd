"""XComs as users see them: JSON, which is never turned back into objects."""

from __future__ import annotations

import json
import os
from collections.abc import Collection
from typing import Any

from msgspec import Raw

from downwind.actions import edits
from downwind.core import wire
from downwind.core.asks import PullXComs
from downwind.core.errors import Conflict, Invalid, NotFound
from downwind.core.journal import Key
from downwind.core.limits import check_xcom_size
from downwind.core.names import check_xcom_key
from downwind.core.records import RunRecord, Stored, XComRecord
from downwind.core.spec import RETURN_KEY
from downwind.settings import Settings
from downwind.store import dags, xcoms
from downwind.store.database import Transaction

# With these, a value would name a class for the task that pulls it to build.
_RESERVED = frozenset(
    {"__classname__", "__version__", "__data__", "__type", "__var", "__class", "__source", "__cache__"}
)


def find(tx: Transaction, run: RunRecord, task_id: str, map_index: int, key: str) -> XComRecord | None:
    return next(iter(xcoms.pull(tx, PullXComs(run.dag_id, run.run_id, (task_id,), key, (map_index,)))), None)


def get(tx: Transaction, run: RunRecord, task_id: str, map_index: int, key: str) -> XComRecord:
    if found := find(tx, run, task_id, map_index, key):
        return found
    raise NotFound(f"The task {task_id!r} has no XCom {key!r} at map index {map_index} in the run {run.run_id!r}.")


def json_of(settings: Settings, stored: Stored) -> Raw:
    """Not decoded, as it may be large, and may hold text that only JSON's escapes can carry."""
    if stored.file is None:
        return Raw(stored.text)
    path = xcoms.file_of(settings, stored.file)
    if path is None or not xcoms.is_value(path):
        raise NotFound(
            f"This XCom's value was kept in the file {stored.file!r}, which is not in {settings.xcom_folder}."
        )
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
        return Raw(file.read())


def value_of(settings: Settings, stored: Stored) -> Any:
    return json.loads(bytes(json_of(settings, stored)))


def results(tx: Transaction, run: RunRecord) -> dict[str, Any]:
    """The return values of the tasks that the DAG marks as its results."""
    marked = dags.graph(tx, run.version_id).spec.result_tasks
    return returned(tx, run, marked) if marked else {}


def returned(tx: Transaction, run: RunRecord, task_ids: Collection[str]) -> dict[str, Any]:
    """By task, its return value or, if it is mapped, the list of them."""
    values: dict[str, Any] = {}
    for one in xcoms.pull(tx, PullXComs(run.dag_id, run.run_id, tuple(task_ids), RETURN_KEY)):
        if one.map_index < 0:
            values[one.task_id] = json_of(tx.settings, one.value)
        else:
            values.setdefault(one.task_id, []).append(json_of(tx.settings, one.value))
    return values


def create(tx: Transaction, run: RunRecord, task_id: str, map_index: int, key: str, value: Any) -> XComRecord:
    check_xcom_key(key)
    edits.instance(tx, run, task_id, map_index)
    if find(tx, run, task_id, map_index, key):
        raise Conflict(f"The task {task_id!r} already has the XCom {key!r}.")
    return _put(tx, run, task_id, map_index, key, value)


def change(tx: Transaction, run: RunRecord, task_id: str, map_index: int, key: str, value: Any) -> XComRecord:
    get(tx, run, task_id, map_index, key)
    return _put(tx, run, task_id, map_index, key, value)


def delete(tx: Transaction, run: RunRecord, task_id: str, map_index: int, key: str) -> None:
    get(tx, run, task_id, map_index, key)
    xcoms.replace(tx, Key(run.id, task_id, map_index), key, None)


def _put(tx: Transaction, run: RunRecord, task_id: str, map_index: int, key: str, value: Any) -> XComRecord:
    _check_plain(value)
    text = wire.encode(value)
    check_xcom_size(len(text), tx.settings.max_xcom_size)
    xcoms.replace(tx, Key(run.id, task_id, map_index), key, Stored(text.decode()))
    return get(tx, run, task_id, map_index, key)


def _check_plain(value: Any) -> None:
    unseen = [value]
    while unseen:
        item = unseen.pop()
        if isinstance(item, dict):
            if reserved := _RESERVED & item.keys():
                raise Invalid(f"An XCom cannot hold the key {min(reserved)}, which is reserved for encoding objects.")
            unseen += item.values()
        elif isinstance(item, list):
            unseen += item

"""XComs."""

from __future__ import annotations

import json
from datetime import datetime
from typing import Any

from msgspec import Raw, Struct

from downwind.actions import lookup, xcoms
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Body, Int, Text
from downwind.api.routing import EVERY, Routes
from downwind.api.shapes.versions import task_of, versions
from downwind.api.v2.instances import TASK
from downwind.core.records import RunRecord, XComRecord
from downwind.store.database import Transaction
from downwind.store.listings.instances import XCOMS, RunBrief, XComRow
from downwind.store.listings.paging import Wanted

routes = Routes("XCom")

_ENTRIES = f"{TASK}/xcomEntries"
_ENTRY = _ENTRIES + "/{xcom_key:path}"


class XComUpdateBody(Body):
    value: Any
    map_index: Int = -1


class XComCreateBody(XComUpdateBody, kw_only=True):
    key: Text


class XComResponse(Struct, kw_only=True):
    key: str
    timestamp: datetime
    logical_date: datetime | None
    map_index: int
    task_id: str
    dag_id: str
    run_id: str
    dag_display_name: str
    task_display_name: str
    run_after: datetime


class XComResponseNative(XComResponse, kw_only=True):
    value: Any


class XComCollectionResponse(Struct):
    xcom_entries: list[XComResponse]
    total_entries: int


def _fields(tx: Transaction, rows: list[XComRow]) -> list[dict[str, Any]]:
    known = versions(tx, (row.version_id for row in rows))
    return [
        {
            "key": row.key,
            "timestamp": row.timestamp,
            "logical_date": row.run.logical_date,
            "map_index": row.map_index,
            "task_id": row.task_id,
            "dag_id": row.run.dag_id,
            "run_id": row.run.run_id,
            "dag_display_name": known[row.version_id].dag_display_name,
            "task_display_name": task_of(tx, row.version_id, row.task_id).display_name or row.task_id,
            "run_after": row.run.run_after,
        }
        for row in rows
    ]


def _entry(call: Call, run: RunRecord, xcom: XComRecord) -> XComResponseNative:
    row = XComRow(RunBrief.of(run), run.version_id, xcom.task_id, xcom.map_index, xcom.key, xcom.timestamp)
    return XComResponseNative(**_fields(call.tx, [row])[0], value=xcoms.json_of(call.settings, xcom.value))


def _readable(value: Any) -> Any:
    """Without Airflow's envelopes. Each object becomes a line of text."""
    if isinstance(value, list):
        return [_readable(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "__classname__" not in value:
        return {key: _readable(item) for key, item in value.items()}
    name, data = value["__classname__"], _readable(value.get("__data__"))
    if name in ("builtins.tuple", "builtins.set", "builtins.frozenset") and isinstance(data, list):
        return f"({','.join(map(str, data))})"
    inside = ", ".join(f"{key}={item}" for key, item in data.items()) if isinstance(data, dict) else data
    return f"{name}@version={value.get('__version__')}({inside})"


@routes.get(_ENTRIES, Can.READ_DAGS, listing=XCOMS, without=("dag_ids", "dag_run_ids"))
def get_xcom_entries(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, wanted: Wanted
) -> XComCollectionResponse:
    named = {"dag_id": dag_id, "dag_run_id": dag_run_id, "task_id": task_id}
    wanted.filters |= {name: value for name, value in named.items() if value != EVERY}
    page = XCOMS.page(call.tx, wanted)
    return XComCollectionResponse([XComResponse(**fields) for fields in _fields(call.tx, page.rows)], page.total)


@routes.get(_ENTRY, Can.READ_DAGS)
def get_xcom_entry(
    call: Call,
    dag_id: Text,
    dag_run_id: Text,
    task_id: Text,
    xcom_key: Text,
    map_index: Int = -1,
    deserialize: bool = False,
    stringify: bool = False,
) -> XComResponseNative:
    run = lookup.run(call.tx, dag_id, dag_run_id)
    entry = _entry(call, run, xcoms.get(call.tx, run, task_id, map_index, xcom_key))
    if deserialize or stringify:
        value = json.loads(bytes(entry.value))
        value = _readable(value) if deserialize else value
        entry.value = Raw(json.dumps(str(value) if stringify and value is not None else value))
    return entry


@routes.post(_ENTRIES, Can.EDIT_XCOMS, status=201, invalid=422)
def create_xcom_entry(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, body: XComCreateBody
) -> XComResponseNative:
    run = lookup.run(call.tx, dag_id, dag_run_id)
    return _entry(call, run, xcoms.create(call.tx, run, task_id, body.map_index, body.key, body.value))


@routes.patch(_ENTRY, Can.EDIT_XCOMS, invalid=422)
def update_xcom_entry(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, xcom_key: Text, body: XComUpdateBody
) -> XComResponseNative:
    run = lookup.run(call.tx, dag_id, dag_run_id)
    return _entry(call, run, xcoms.change(call.tx, run, task_id, body.map_index, xcom_key, body.value))


@routes.delete(_ENTRY, Can.EDIT_XCOMS)
def delete_xcom_entry(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, xcom_key: Text, map_index: Int = -1
) -> None:
    xcoms.delete(call.tx, lookup.run(call.tx, dag_id, dag_run_id), task_id, map_index, xcom_key)

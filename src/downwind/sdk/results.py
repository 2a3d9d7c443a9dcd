"""What a task's return value becomes: its XComs, and the length of the mappings that it feeds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from downwind.core.names import check_xcom_key
from downwind.core.records import Stored
from downwind.core.spec import RETURN_KEY
from downwind.sdk import xcom
from downwind.sdk.config import settings
from downwind.sdk.exceptions import UnmappableXComLengthPushed, UnmappableXComTypePushed, XComForMappingNotPushed

if TYPE_CHECKING:
    from downwind.sdk.task_instance import TaskInstance


def outputs(value: Any, multiple: bool) -> dict[str, Any]:
    if value is None:
        return {}
    if not multiple:
        return {RETURN_KEY: value}
    if not isinstance(value, Mapping):
        raise TypeError(f"With multiple_outputs a task must return a dict, but this returned {type(value).__name__}.")
    for key in value:
        if not isinstance(key, str):
            raise TypeError(f"With multiple_outputs the keys must be strings, but one is {key!r}.")
    return {**value, RETURN_KEY: value}


def encoded(values: Mapping[str, Any], ti: TaskInstance) -> dict[str, Stored]:
    for key in values:
        check_xcom_key(key)
        key.encode()  # One that cannot be sent must fail the task now, and not its report.
    whose = {"dag_id": ti.dag_id, "task_id": ti.task_id, "run_id": ti.run_id, "map_index": ti.map_index}
    return {key: xcom.encode(value, key=key, **whose) for key, value in values.items()}


def is_mappable(value: Any) -> bool:
    return isinstance(value, Sequence | dict) and not isinstance(value, str | bytes | bytearray)


def mapping_length(value: Any, producer_is_mapped: bool) -> int | None:
    """A value that cannot be mapped over fails the task that returned it, which is where the fault is."""
    if producer_is_mapped:  # Each of its instances gives one item, of any type.
        return None if value is None else 1
    if value is None:
        raise XComForMappingNotPushed
    if not is_mappable(value):
        raise UnmappableXComTypePushed(value)
    if len(value) > settings().max_map_length:
        raise UnmappableXComLengthPushed(value, settings().max_map_length)
    return len(value)

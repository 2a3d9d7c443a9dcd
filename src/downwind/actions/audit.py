"""Recording who asked for a change, in the transaction that makes it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from downwind.actions.masking import MASK, masked
from downwind.core import wire
from downwind.store import audit
from downwind.store.database import Transaction

_LONGEST = 10_000
_LONGEST_ID = 250
# What Variables, XComs and Connections hold stays out, whatever its name.
_CONTENTS = frozenset({"value", "extra", "password", "current_password"})


def record(
    tx: Transaction,
    event: str,
    user: str | None,
    details: Mapping[str, Any],
    *,
    dag_id: str | None = None,
    run_id: str | None = None,
    task_id: str | None = None,
    map_index: int | None = None,
) -> None:
    extra = wire.encode(masked(tx.settings, _without_contents(details))).decode()
    if len(extra) > _LONGEST:
        extra = wire.encode({"truncated": extra[:_LONGEST]}).decode()
    entry = audit.Entry(
        at=tx.now,
        event=event,
        owner=user,
        dag_id=dag_id and dag_id[:_LONGEST_ID],
        run_id=run_id,
        task_id=task_id,
        map_index=map_index,
        extra=extra,
    )
    audit.add(tx, entry)


def _without_contents(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: MASK if key in _CONTENTS and item else _without_contents(item) for key, item in value.items()}
    return [_without_contents(item) for item in value] if isinstance(value, list | tuple) else value

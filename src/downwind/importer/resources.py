"""Connections, Variables and pools."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from cryptography.fernet import Fernet, InvalidToken

from downwind.core.errors import Invalid
from downwind.core.records import ConnectionRecord, PoolRecord, VariableRecord
from downwind.core.spec import DEFAULT_POOL
from downwind.importer.move import Fate, Move
from downwind.importer.source import Row, Source
from downwind.store import connections, imports, pools, variables
from downwind.store.database import Transaction

Resource = ConnectionRecord | VariableRecord | PoolRecord
Entry = tuple[imports.Kind, str, Resource]

_STORES: dict[str, tuple[Callable[..., Any], Callable[..., None]]] = {
    "Connection": (connections.get, connections.put),
    "Variable": (variables.get, variables.put),
    "pool": (pools.get, pools.put),
}


def read_pools(source: Source) -> Iterator[Entry]:
    for row in source.table("slot_pool"):
        pool = PoolRecord(row["pool"], row["slots"] or 0, row["description"], bool(row.get("include_deferred")))
        yield "pool", pool.name, pool


def read_secrets(source: Source, keys: Sequence[str]) -> Iterator[Entry]:
    """They come as they are, even those that Downwind's own commands would refuse: Airflow's DAGs run with them."""
    fernets = []
    for key in keys:
        with suppress(ValueError):  # It cannot be the right one, and that is said if no other is.
            fernets.append(Fernet(key))

    def plain(row: Row, column: str, flag: str, what: str) -> str | None:
        text: str | None = row[column]
        if not (text and row[flag]):
            return text
        for fernet in fernets:
            with suppress(InvalidToken, ValueError):
                return fernet.decrypt(text).decode()
        raise Invalid(
            f"{what} is encrypted, and {'no key that was found opens it' if keys else 'no Fernet key was found'}. "
            "Give Airflow's [core] fernet_key with --fernet-key, or add --without-secrets. Nothing was imported."
        )

    for row in source.table("connection"):
        what = f"Airflow's Connection {row['conn_id']!r}"
        connection = ConnectionRecord(
            **{name: row.get(name) for name in ("description", "host", "schema", "login", "port")},
            conn_id=row["conn_id"],
            conn_type=row["conn_type"] or "generic",
            password=plain(row, "password", "is_encrypted", what),
            extra=plain(row, "extra", "is_extra_encrypted", what),
        )
        yield "Connection", connection.conn_id, connection
    for row in source.table("variable"):
        value = plain(row, "val", "is_encrypted", f"Airflow's Variable {row['key']!r}")
        if row["key"] is not None:
            yield "Variable", row["key"], VariableRecord(row["key"], value or "", row.get("description"))


def bring(move: Move, entries: Sequence[Entry]) -> None:
    with move.transaction() as tx:
        for kind, name, resource in entries:
            fate = _fate(tx, kind, name, resource)
            move.account.count(f"{kind}s", fate, f"the {kind} {name}")
            if fate in ("new", "updated") and not move.is_dry:
                _STORES[kind][1](tx, resource)
            if fate != "kept" and not move.is_dry:
                imports.remember(tx, kind, name)


def _fate(tx: Transaction, kind: imports.Kind, name: str, resource: Resource) -> Fate:
    ours, is_as_imported = _STORES[kind][0](tx, name), imports.is_as_imported(tx, kind, name)
    if ours == resource:
        return "unchanged"
    if is_as_imported is not None:
        return "updated" if is_as_imported else "kept"
    if ours is None:
        return "new"
    return "updated" if (kind, name) == ("pool", DEFAULT_POOL) else "kept"  # That one is in every new database.

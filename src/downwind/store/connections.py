"""Connections, with their passwords and extras encrypted at rest."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from msgspec.structs import asdict
from sqlalchemy import bindparam, delete, select

from downwind.core.records import ConnectionRecord
from downwind.store.database import Transaction
from downwind.store.tables import connections

_SECRET = ("password", "extra")
_GET = select(connections).where(connections.c.conn_id == bindparam("conn_id"))


def get(tx: Transaction, conn_id: str) -> ConnectionRecord | None:
    row = tx.execute(_GET, {"conn_id": conn_id}).mappings().first()
    return None if row is None else decrypted(tx, row)


def decrypted(tx: Transaction, row: Mapping[Any, Any]) -> ConnectionRecord:
    what = f"The Connection {row['conn_id']!r}"
    plain = {name: tx.database.cipher.decrypt(row[name], what) for name in _SECRET if row[name] is not None}
    return ConnectionRecord(**{**row, **plain})


def ids(tx: Transaction) -> list[str]:
    return list(tx.execute(select(connections.c.conn_id).order_by(connections.c.conn_id)).scalars())


def put(tx: Transaction, connection: ConnectionRecord) -> None:
    values = asdict(connection)
    values |= {name: tx.database.cipher.encrypt(values[name]) for name in _SECRET if values[name] is not None}
    tx.upsert(connections, [values])
    tx.post("connection", connection.conn_id)


def remove(tx: Transaction, conn_id: str) -> bool:
    tx.post("connection", conn_id)
    return bool(tx.execute(delete(connections).where(connections.c.conn_id == conn_id)).rowcount)

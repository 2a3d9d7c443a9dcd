"""Variables, encrypted at rest."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sqlalchemy import bindparam, delete, select

from downwind.core.records import VariableRecord
from downwind.store.database import Transaction
from downwind.store.tables import variables

_GET = select(variables).where(variables.c.key == bindparam("key"))


def get(tx: Transaction, key: str) -> VariableRecord | None:
    row = tx.execute(_GET, {"key": key}).mappings().first()
    return None if row is None else decrypted(tx, row)


def decrypted(tx: Transaction, row: Mapping[Any, Any]) -> VariableRecord:
    value = tx.database.cipher.decrypt(row["value"], f"The Variable {row['key']!r}")
    return VariableRecord(row["key"], value, row["description"])


def keys(tx: Transaction) -> list[str]:
    return list(tx.execute(select(variables.c.key).order_by(variables.c.key)).scalars())


def put(tx: Transaction, variable: VariableRecord) -> None:
    value = tx.database.cipher.encrypt(variable.value)
    tx.upsert(variables, [{"key": variable.key, "value": value, "description": variable.description}])
    tx.post("variable", variable.key)


def remove(tx: Transaction, key: str) -> bool:
    tx.post("variable", key)
    return bool(tx.execute(delete(variables).where(variables.c.key == key)).rowcount)

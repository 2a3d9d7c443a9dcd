"""Pools."""

from __future__ import annotations

from msgspec.structs import asdict
from sqlalchemy import delete, select

from downwind.core.records import PoolRecord
from downwind.store.database import Transaction
from downwind.store.tables import pools


def get(tx: Transaction, name: str) -> PoolRecord | None:
    row = tx.execute(select(pools).where(pools.c.name == name)).first()
    return None if row is None else PoolRecord(**row._mapping)


def every(tx: Transaction) -> list[PoolRecord]:
    return [PoolRecord(**row._mapping) for row in tx.execute(select(pools).order_by(pools.c.name))]


def put(tx: Transaction, pool: PoolRecord) -> None:
    tx.upsert(pools, [asdict(pool)])
    tx.post("pools")


def remove(tx: Transaction, name: str) -> bool:
    tx.post("pools")
    return bool(tx.execute(delete(pools).where(pools.c.name == name)).rowcount)

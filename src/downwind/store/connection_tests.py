"""Tests of Connections whose results are fetched later."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import delete, select

from downwind.store.database import Transaction
from downwind.store.tables import connection_tests

_KEPT = timedelta(days=1)


class ConnectionTest(Struct, kw_only=True):
    token: str
    connection_id: str
    state: Literal["pending", "success", "failed"] = "pending"
    result_message: str | None = None
    created_at: datetime


def get(tx: Transaction, token: str) -> ConnectionTest | None:
    row = tx.execute(select(connection_tests).where(connection_tests.c.token == token)).mappings().first()
    return None if row is None else ConnectionTest(**row)


def put(tx: Transaction, test: ConnectionTest) -> None:
    tx.execute(delete(connection_tests).where(connection_tests.c.created_at < tx.now - _KEPT))
    tx.upsert(connection_tests, [asdict(test)])

"""Backfills. Their runs are ordinary runs that carry their id."""

from __future__ import annotations

from datetime import datetime
from functools import cache
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Select, bindparam, insert, select, update

from downwind.store.database import Transaction, new_id
from downwind.store.tables import backfills

Reprocess = Literal["none", "failed", "completed"]


class BackfillRecord(Struct, kw_only=True):
    id: int = 0
    dag_id: str
    from_date: datetime
    to_date: datetime
    conf: dict[str, Any] = {}
    reprocess: Reprocess = "none"
    max_active_runs: int = 10
    backwards: bool = False
    is_paused: bool = False
    task_ids: tuple[str, ...] | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    completed_at: datetime | None = None


def get(tx: Transaction, backfill_id: int) -> BackfillRecord | None:
    row = tx.execute(select(backfills).where(backfills.c.id == backfill_id)).first()
    return None if row is None else BackfillRecord(**row._mapping)


def every(tx: Transaction, dag_id: str | None = None, *, open_only: bool = False) -> list[BackfillRecord]:
    rows = tx.execute(_query(dag_id is not None, open_only), {"dag_id": dag_id})
    return [BackfillRecord(**row._mapping) for row in rows]


@cache
def _query(of_dag: bool, open_only: bool) -> Select[Any]:
    query = select(backfills).order_by(backfills.c.id)
    if of_dag:
        query = query.where(backfills.c.dag_id == bindparam("dag_id"))
    return query.where(backfills.c.completed_at.is_(None)) if open_only else query


def save(tx: Transaction, backfill: BackfillRecord) -> None:
    backfill.created_at, backfill.updated_at = backfill.created_at or tx.now, tx.now
    values = asdict(backfill)
    if values.pop("id"):
        tx.execute(update(backfills).where(backfills.c.id == backfill.id), values)
    else:
        backfill.id = new_id(tx.execute(insert(backfills), values))

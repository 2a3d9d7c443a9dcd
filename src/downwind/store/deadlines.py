"""Deadlines as rows."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from msgspec.structs import asdict
from sqlalchemy import Select, delete, false, func, select

from downwind.core.deadlines import Deadline
from downwind.store.database import Transaction
from downwind.store.tables import deadlines, runs

_OPEN = deadlines.c.missed == false()


def from_row(row: Mapping[Any, Any]) -> Deadline:
    return Deadline(**{name: row[name] for name in Deadline.__struct_fields__})


def _all(tx: Transaction, query: Select[Any]) -> list[Deadline]:
    return [from_row(row) for row in tx.execute(query).mappings()]


def get(tx: Transaction, deadline_id: str) -> Deadline | None:
    return next(iter(_all(tx, select(deadlines).where(deadlines.c.deadline_id == deadline_id))), None)


def of_run(tx: Transaction, run: int) -> list[Deadline]:
    return _all(tx, select(deadlines).where(deadlines.c.run == run).order_by(deadlines.c.due_at))


def open_of(tx: Transaction, run: int) -> list[Deadline]:
    return _all(tx, select(deadlines).where(_OPEN, deadlines.c.run == run))


def due(tx: Transaction, most: int) -> list[Deadline]:
    query = select(deadlines).where(_OPEN, deadlines.c.due_at <= tx.now)
    return _all(tx, query.order_by(deadlines.c.due_at).limit(most))


def next_due(tx: Transaction) -> datetime | None:
    return tx.execute(select(func.min(deadlines.c.due_at)).where(_OPEN)).scalar()


def save(tx: Transaction, deadline: Deadline) -> None:
    deadline.updated_at = tx.now
    tx.upsert(deadlines, [asdict(deadline)])
    tx.post("deadlines")


def remove(tx: Transaction, deadline: Deadline) -> None:
    tx.execute(delete(deadlines).where(deadlines.c.deadline_id == deadline.deadline_id))


def runtimes(tx: Transaction, dag_id: str, most: int) -> list[timedelta]:
    """Of a DAG's latest runs that succeeded."""
    query = (
        select(runs.c.start_date, runs.c.end_date)
        .where(runs.c.dag_id == dag_id, runs.c.state == "success", runs.c.start_date.is_not(None))
        .order_by(runs.c.run_after.desc())
    )
    return [end - start for start, end in tx.execute(query.limit(most))]

"""Which logs are owed to the archive. The record of transitions says so already, so a hop writes nothing for it."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select, update

from downwind.core.journal import Key
from downwind.store.database import Transaction
from downwind.store.tables import leadership, runs, transitions


class Move(NamedTuple):
    id: int
    task_id: str | None
    map_index: int
    try_number: int
    old: str
    new: str
    at: datetime
    dag_id: str
    run_id: str


def moves_since(tx: Transaction, most: int | None = None, *, of: Key | None = None) -> list[Move]:
    """The oldest that the archive has yet to catch up with. Writes take turns, so none commits behind a later one."""
    reached = select(func.coalesce(leadership.c.logs_archived_to, 0)).scalar_subquery()
    query = select(*transitions.c[Move._fields[:-2]], runs.c.dag_id, runs.c.run_id)
    query = query.join(runs, runs.c.id == transitions.c.run).where(transitions.c.id > reached)
    if of:
        query = query.where(*(transitions.c[name] == value for name, value in of._asdict().items()))
    return [Move(*row) for row in tx.execute(query.order_by(transitions.c.id).limit(most))]


def reach(tx: Transaction, move: int) -> None:
    tx.execute(update(leadership).values(logs_archived_to=move))

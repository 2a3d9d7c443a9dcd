"""Why each state came about."""

from __future__ import annotations

from sqlalchemy import select

from downwind.core.journal import Transition
from downwind.store.database import Transaction
from downwind.store.tables import transitions

_ALL = select(transitions.c.id, *(transitions.c[name] for name in Transition._fields))


def of_run(tx: Transaction, run: int, *, after: int = 0) -> dict[int, Transition]:
    """Oldest first, by an id that `after` takes."""
    query = _ALL.where(transitions.c.run == run, transitions.c.id > after).order_by(transitions.c.id)
    return {row[0]: Transition(*row[1:]) for row in tx.execute(query)}

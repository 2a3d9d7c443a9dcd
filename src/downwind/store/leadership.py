"""The lease of the one scheduler that leads."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select, update

from downwind.store.database import Transaction
from downwind.store.tables import leadership

TERM = timedelta(seconds=9)


class Lease(NamedTuple):
    holder: str | None
    renewed_at: datetime | None
    worker_seen_at: datetime | None

    def is_held(self, now: datetime) -> bool:
        return self.holder is not None and self.renewed_at is not None and now < self.renewed_at + TERM


def get(tx: Transaction) -> Lease:
    return Lease(*tx.execute(select(*(leadership.c[name] for name in Lease._fields))).one())


def seize(tx: Transaction, holder: str) -> int | None:
    """The new fencing number, unless another holds the lease. Earlier holders of this name must be dead."""
    lease = get(tx)
    if lease.holder != holder and lease.is_held(tx.now):
        return None
    tx.execute(update(leadership).values(holder=holder, renewed_at=tx.now, fence=tx.fence + 1))
    return tx.fence + 1


def renew(tx: Transaction, *, has_worker: bool) -> None:
    tx.execute(update(leadership).values(renewed_at=tx.now, **({"worker_seen_at": tx.now} if has_worker else {})))


def resign(tx: Transaction) -> None:
    tx.execute(update(leadership).values(holder=None))

"""The lease of the one scheduler that leads."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import case, select, update

from downwind.store.backends import SCHEMA, Postgres
from downwind.store.database import Transaction
from downwind.store.tables import leadership

TERM = timedelta(seconds=9)

_UNLOCKED = select(leadership.c.fence).with_for_update(skip_locked=True)


class Lease(NamedTuple):
    holder: str | None
    renewed_at: datetime | None
    worker_seen_at: datetime | None

    def is_held(self, now: datetime) -> bool:
        return self.holder is not None and self.renewed_at is not None and now < self.renewed_at + TERM

    @property
    def had_worker(self) -> bool:
        """When it was last renewed."""
        return self.worker_seen_at == self.renewed_at


def get(tx: Transaction) -> Lease:
    return Lease(*tx.execute(select(*(leadership.c[name] for name in Lease._fields))).one())


def seize(tx: Transaction, holder: str) -> int | None:
    """The new fencing number, unless another holds the lease. Earlier holders of this name must be dead."""
    lease = get(tx)
    if lease.holder != holder and lease.is_held(tx.now):
        return None
    tx.execute(update(leadership).values(holder=holder, renewed_at=tx.now, fence=tx.fence + 1))
    return tx.fence + 1


def renew(tx: Transaction, *, has_worker: bool, worker_key: str | None = None) -> bool:
    """Returns whether another scheduler stands by. While one does, the key is left for it."""
    is_watched = leadership.c.standby_seen_at > tx.now - TERM
    values = {"renewed_at": tx.now, "worker_key": case((is_watched, worker_key))}
    values |= {"worker_seen_at": tx.now} if has_worker else {}
    return tx.execute(update(leadership).values(values).returning(leadership.c.worker_key)).scalar() is not None


def worker_key(tx: Transaction) -> str | None:
    return tx.execute(select(leadership.c.worker_key)).scalar()


def stand_by(tx: Transaction) -> bool:
    """Let the leader know, unless that would mean waiting for a writer."""
    noting = update(leadership).where(leadership.c.fence.in_(_UNLOCKED)).values(standby_seen_at=tx.now)
    return tx.execute(noting).rowcount > 0


def evict_stalled_writer(tx: Transaction, seconds: int) -> None:
    """End the transaction of a process that froze, or lost its machine, while it held up all other writers.

    One that stopped amid the rows of a statement counts as active, and no timeout of PostgreSQL's ends it.
    """
    if isinstance(tx.database.backend, Postgres):
        tx.connection.exec_driver_sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN pg_locks USING (pid) "
            f"WHERE datname = current_database() AND relation = '{SCHEMA}.leadership'::regclass "
            "AND mode = 'RowShareLock' AND granted AND usename = current_user "
            f"AND wait_event_type = 'Client' AND state_change < now() - interval '{seconds} seconds'"
        )


def resign(tx: Transaction) -> None:
    tx.execute(update(leadership).values(holder=None))

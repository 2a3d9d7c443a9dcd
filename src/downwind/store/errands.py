"""Errands that must outlive the scheduler: they are committed with their cause, and go once they are done."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from secrets import token_hex

from sqlalchemy import delete, insert, select, update

from downwind.core import wire
from downwind.core.addresses import at_commit
from downwind.core.journal import Callback
from downwind.core.messages import Errand, ErrandDone
from downwind.store.database import Transaction
from downwind.store.tables import dags, errands


def add(tx: Transaction, new: Sequence[Errand]) -> None:
    rows = [{"errand_id": one.id, "dag_id": one.dag_id or None, "job": one.job, "created_at": tx.now} for one in new]
    tx.execute_each(insert(errands), rows)


def add_callbacks(tx: Transaction, callbacks: Sequence[Callback], paths: Mapping[str, str]) -> list[Errand]:
    new = [Errand(token_hex(16), paths[job.run.dag_id], job.run.dag_id, job) for job, _ in callbacks]
    add(tx, new)
    return new


def pending(tx: Transaction) -> list[Errand]:
    query = select(*errands.c["errand_id", "dag_id", "job"], *dags.c["path", "bundle_version"])
    query = query.outerjoin_from(errands, dags)
    rows = tx.execute(query.where(errands.c.answer.is_(None)).order_by(errands.c.created_at))
    return [
        Errand(one.errand_id, at_commit(one.path or "", one.bundle_version), one.dag_id or "", one.job) for one in rows
    ]


def answer(tx: Transaction, done: ErrandDone) -> None:
    """Leave the result for whoever is waiting for it."""
    tx.execute(update(errands).where(errands.c.errand_id == done.id).values(answer=wire.encode(done).decode()))


def answer_to(tx: Transaction, errand_id: str) -> ErrandDone | None:
    text = tx.execute(select(errands.c.answer).where(errands.c.errand_id == errand_id)).scalar()
    return wire.decode(text, ErrandDone) if text else None


def remove(tx: Transaction, errand_id: str) -> None:
    tx.execute(delete(errands).where(errands.c.errand_id == errand_id))

"""The answers to tasks' latest writes, so that a request which is sent again is not carried out again."""

from __future__ import annotations

from msgspec import Raw
from sqlalchemy import bindparam, delete, insert, select

from downwind.store.database import Transaction, new_id
from downwind.store.tables import receipts

KEPT = 50_000
"""By count and not by age: a request is sent again once its worker is back in touch, however long that takes."""

_ANSWER = select(receipts.c.answer).where(receipts.c.receipt == bindparam("receipt"))
_INSERT = insert(receipts)
_FORGET = delete(receipts).where(receipts.c.id <= bindparam("last"))


def answer_to(tx: Transaction, receipt: str) -> Raw | None:
    answer = tx.execute(_ANSWER, {"receipt": receipt}).scalar()
    return None if answer is None else Raw(answer)


def add(tx: Transaction, receipt: str, answer: Raw) -> None:
    number = new_id(tx.execute(_INSERT, {"receipt": receipt, "answer": bytes(answer).decode()}))
    if number > KEPT:
        tx.execute(_FORGET, {"last": number - KEPT})

"""The questions that tasks have put to people: one for each try, with its answer."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from msgspec import Struct
from sqlalchemy import select

from downwind.core.human_input import Answer, Question
from downwind.core.journal import Key
from downwind.store.database import Transaction
from downwind.store.instances import by_key, key_values
from downwind.store.tables import input_requests


class InputRequest(Struct, kw_only=True):
    key: Key
    try_number: int
    question: Question
    created_at: datetime
    answer: Answer | None = None
    is_closed: bool = False
    """Its task has gone on, with or without an answer."""


def from_row(row: Mapping[Any, Any]) -> InputRequest:
    key = Key(*(row[name] for name in Key._fields))
    return InputRequest(key=key, **{name: row[name] for name in InputRequest.__struct_fields__[1:]})


def get(tx: Transaction, key: Key, try_number: int) -> InputRequest | None:
    query = select(input_requests).where(*by_key(input_requests), input_requests.c.try_number == try_number)
    row = tx.execute(query, key_values(key)).mappings().first()
    return None if row is None else from_row(row)


def put(tx: Transaction, request: InputRequest) -> None:
    question, answer = request.question, request.answer
    person = answer.by if answer else None
    searched = {
        "subject": question.subject,
        "body": question.body,
        "responded_at": answer and answer.at,
        "responded_by_user_id": person and person.id,
        "responded_by_user_name": person and person.name,
    }
    fields = {name: getattr(request, name) for name in InputRequest.__struct_fields__[1:]}
    tx.upsert(input_requests, [request.key._asdict() | fields | searched])

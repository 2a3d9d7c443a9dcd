"""Asking a worker something that only user code can answer, and waiting for it."""

from __future__ import annotations

import secrets
import time
from typing import Any

from downwind.core import wire
from downwind.core.errands import Question
from downwind.core.errors import Invalid, Unusable
from downwind.core.messages import Errand
from downwind.store import errands, leadership
from downwind.store.dags import DagRecord
from downwind.store.database import Database

_PATIENCE = 60


def ask(database: Database, job: Question, kind: Any, what: str, dag: DagRecord | None = None) -> Any:
    """The answer, as a `kind`. `what` names the user code and begins a sentence, as in "The timetable of X"."""
    errand = Errand(secrets.token_hex(16), dag.file if dag else "", dag.dag_id if dag else "", job)
    with database.write() as tx:
        errands.add(tx, [errand])
        tx.post("errands")
    deadline, done, is_led = time.monotonic() + _PATIENCE, None, True
    while done is None and is_led and time.monotonic() < deadline:
        time.sleep(0.02)
        with database.read() as tx:
            done, is_led = errands.answer_to(tx, errand.id), leadership.get(tx).is_held(tx.now)
    with database.write() as tx:
        errands.remove(tx, errand.id)
    if done is None:
        raise Unusable(f"{what} can only be run by a worker, and none answered. Is Downwind's scheduler running?")
    if done.error:
        raise Invalid(f"{what} failed: {done.error}")
    return wire.decode(done.result, kind)

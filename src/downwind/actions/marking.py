"""What marking a run would do to its tasks, found by doing it to a copy that is not saved."""

from __future__ import annotations

from msgspec.structs import replace

from downwind.core import reruns
from downwind.core.journal import Journal, Transition
from downwind.core.records import RunRecord
from downwind.core.states import RunState
from downwind.store import runs
from downwind.store.database import Transaction


def of_run(tx: Transaction, record: RunRecord, state: RunState) -> list[Transition]:
    journal = Journal()
    reruns.mark_run(runs.load(tx, replace(record), journal), state, "", tx.now)
    return [move for move in journal.transitions if move.task_id]

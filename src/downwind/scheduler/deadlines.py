"""Waking for the next deadline."""

from __future__ import annotations

from datetime import datetime, timedelta

from downwind.actions.deadlines import judge
from downwind.store import deadlines
from downwind.store.database import Transaction

_PER_TURN = 100
_TIME_TO_REPORT = timedelta(seconds=2)
"""After a restart, a worker may hold the news that a task did end in time."""


class Deadlines:
    def __init__(self, tx: Transaction) -> None:
        self.next_due: datetime | None = None
        self._not_before = tx.now + _TIME_TO_REPORT
        self.reload(tx)

    def reload(self, tx: Transaction) -> None:
        due = deadlines.next_due(tx)
        self.next_due = due and max(due, self._not_before)

    def judge_due(self, tx: Transaction) -> None:
        """All that the board has done must be stored before this is called."""
        if self.next_due and self.next_due <= tx.now:
            for deadline in deadlines.due(tx, _PER_TURN):
                judge(tx, deadline)
            self.reload(tx)

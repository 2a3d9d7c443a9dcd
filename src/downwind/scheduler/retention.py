"""Deleting history by its age, in a thread beside the scheduler's loop."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from datetime import timedelta

from downwind.actions.cleaning import Cleaning
from downwind.store.cleaning import Scope
from downwind.store.database import Database

log = logging.getLogger(__name__)

_EVERY = 3600
_REST = 4
"""Times as long as a batch took, which leaves the database to the scheduler for four fifths of the time."""
_LONGEST = 365_000
"""Days. Much more would reach back before the year 1."""


class Retention:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._pass: Iterator[float] = iter(())

    def step(self) -> float:
        """Returns the seconds until the next. After a fault, a new pass begins."""
        if (pause := next(self._pass, None)) is None:
            self._pass, pause = self._clean(), 0
        return pause

    def _clean(self) -> Iterator[float]:
        days = min(self._database.settings.retention_days, _LONGEST)
        cleaning = Cleaning(self._database, Scope(self._database.clock() - timedelta(days)))
        yield from (seconds * _REST for seconds in cleaning.batches())
        if cleaning.deleted:
            counts = ", ".join(f"{kind}: {count}" for kind, count in cleaning.deleted.items())
            log.info("Deleted history older than [downwind] retention_days = %d (%s).", days, counts)
        yield _EVERY

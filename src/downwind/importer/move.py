"""What every step of one import shares: the two databases, the user's choices, and the account of what was done."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from downwind.importer.source import Source
from downwind.store.database import Database, Transaction

Fate = Literal["new", "updated", "unchanged", "kept"]
"""What is kept is Downwind's own, in place of Airflow's."""

_EXAMPLES = 20


class Caveat(StrEnum):
    INTERRUPTED = (
        "These tasks were under way in Airflow, so nobody knows how far they got. They are marked as failed and are "
        "not retried. Check each, then run it again (downwind tasks clear DAG --run-id RUN -t TASK -d),"
        " or mark it as a success"
    )
    RESUMED = "These runs were unfinished. They go on from where they were, once their DAG is unpaused"
    BACKFILL = "These runs of a backfill were unfinished, and are marked as failed. Backfill their dates again"
    LEFT = "These runs are unfinished, and are left to Airflow. Import again once it has stopped"
    KEPT = "These were made, changed or deleted in Downwind, and stay as they are here"
    XCOM = "These XComs are left out, as only unpickling could read them. Clear their tasks to make them again"
    CONF = (
        "The conf of these runs is left out, as only unpickling could read it. Any unfinished one is marked as failed"
    )
    SHIFTED = (
        "These DAGs have had a run here whose date means something else than in Airflow. "
        "Check airflow_generation in downwind.cfg, and the dates of their next runs"
    )


@dataclass
class Account:
    fates: dict[str, Counter[Fate]] = field(default_factory=lambda: defaultdict(Counter))
    caveats: Counter[Caveat] = field(default_factory=Counter)
    examples: dict[Caveat, list[str]] = field(default_factory=lambda: defaultdict(list))

    def count(self, kind: str, fate: Fate, name: str = "", *, times: int = 1) -> None:
        self.fates[kind][fate] += times
        if fate == "kept":
            self.warn(Caveat.KEPT, name)

    def warn(self, caveat: Caveat, name: str) -> None:
        """Every interrupted task is named, as each needs a decision."""
        self.caveats[caveat] += 1
        if self.caveats[caveat] <= _EXAMPLES or caveat is Caveat.INTERRUPTED:
            self.examples[caveat].append(name)


@dataclass
class Move:
    source: Source
    database: Database
    is_dry: bool
    all_paused: bool
    airflow_is_alive: bool
    advance: Callable[[int], object]
    """Told of each run or asset event that has been dealt with."""
    account: Account = field(default_factory=Account)

    def transaction(self) -> AbstractContextManager[Transaction]:
        """Each is short, so that a running Downwind is not held up."""
        return self.database.read() if self.is_dry else self.database.write()

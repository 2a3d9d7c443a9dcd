"""Letting a task's callbacks finish before what follows the task begins.

On Airflow the scheduler is simply too slow to overtake them, and DAGs have come to rely on that.
"""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import NamedTuple

from downwind.core.admission import Admission
from downwind.core.errands import TaskCallback
from downwind.core.graph import Graph

PATIENCE = timedelta(seconds=3)


class _Wait(NamedTuple):
    until: datetime
    run: int
    held: set[str]
    caller: str


class CallbackWaits:
    def __init__(self, admission: Admission) -> None:
        self._admission = admission
        self._waits: dict[str | None, _Wait] = {}
        """By the launch that ended, oldest first."""

    @property
    def next_due(self) -> datetime | None:
        return next((wait.until for wait in self._waits.values()), None)

    def begin(self, graph: Graph, job: TaskCallback) -> None:
        caller = job.instance
        if caller.end_date and caller.task_id in graph.tasks and caller.launch_id not in self._waits:
            held = {caller.task_id} if job.event == "retry" else graph.next_with_work(caller.task_id)
            self._waits[caller.launch_id] = _Wait(caller.end_date + PATIENCE, job.run.id, held, caller.task_id)
            self._admission.hold(job.run.id, held, caller.task_id)

    def end(self, launch_id: str | None) -> None:
        if wait := self._waits.pop(launch_id, None):
            self._admission.release(wait.run, wait.held, wait.caller)

    def expire(self, now: datetime) -> None:
        while (due := self.next_due) and due <= now:
            self.end(next(iter(self._waits)))

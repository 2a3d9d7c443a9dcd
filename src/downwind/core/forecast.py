"""Telling the worker of scheduled runs a moment before they are due. It is a hint, so nothing of it is stored."""

from __future__ import annotations

import heapq
from datetime import datetime, timedelta

from downwind.core.executors import LOCAL, Executors
from downwind.core.graph import Graph
from downwind.core.messages import Expect

LEAD = timedelta(seconds=2)
"""Enough for most imports, and less than a spare process is kept."""
MOST_AT_ONCE = 4
"""The worker keeps no more spares than this."""


class Forecast:
    def __init__(self, executors: Executors) -> None:
        self._executors = executors
        self._of_dag: dict[str, Expect] = {}
        self._times: list[tuple[datetime, str]] = []

    @property
    def next_due(self) -> datetime | None:
        return self._times[0][0] - LEAD if self._times else None

    def note(self, graph: Graph, path: str, at: datetime) -> None:
        dag_id, known = graph.spec.dag_id, self._of_dag.get(graph.spec.dag_id)
        if known and known.at == at:
            self._of_dag[dag_id] = Expect(path, dag_id, at)  # In a git bundle, each commit gives it another path.
        elif self._begins_here(graph):
            heapq.heappush(self._times, (at, dag_id))
            self._of_dag[dag_id] = Expect(path, dag_id, at)

    def forget(self, dag_id: str) -> None:
        self._of_dag.pop(dag_id, None)

    def take(self, now: datetime) -> list[Expect]:
        near: dict[str, Expect] = {}
        while self._times and self._times[0][0] - LEAD <= now:
            at, dag_id = heapq.heappop(self._times)
            if at > now and (expect := self._of_dag.get(dag_id)) and expect.at == at:
                near.setdefault(expect.path, expect)
        return list(near.values())[:MOST_AT_ONCE]

    def _begins_here(self, graph: Graph) -> bool:
        return any(self._executors.choose(task.executor, task.queue) == LOCAL for task in graph.spec.tasks)

"""Waking whatever waits on another DAG as soon as that DAG has news."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from downwind.core.asks import AwaitNews
from downwind.core.board import Board
from downwind.core.journal import Journal
from downwind.core.records import Instance, Watch
from downwind.core.run import Run
from downwind.core.states import FINISHED
from downwind.core.vetting import is_moment

_LONGEST_WAIT = 86400


class News:
    """All of this is a hint and lives in memory: a waiter that is woken looks again, and so does one that is not."""

    def __init__(self, board: Board, now: datetime) -> None:
        self._board = board
        self._began = now
        self._latest: dict[tuple[str, str | None], datetime] = {}
        self._fresh: set[str] = set()
        self._requests: dict[str, dict[int, Watch]] = defaultdict(dict)
        self._deadlines: list[tuple[datetime, int, str]] = []
        self._sensors: dict[str, dict[Instance, Run]] = defaultdict(dict)

    @property
    def next_due(self) -> datetime | None:
        return self._deadlines[0][0] if self._deadlines else None

    def note(self, dag_id: str, task_id: str | None, now: datetime) -> None:
        """With no task, this is news for all who watch the DAG."""
        self._latest[dag_id, task_id] = now
        self._fresh.add(dag_id)

    def absorb(self, journal: Journal, now: datetime) -> None:
        for move in journal.transitions:
            if move.new in FINISHED:
                record = journal.runs.get(move.run) or self._board.runs[move.run].record
                self.note(record.dag_id, move.task_id, now)

    def expect(self, request_id: int, ask: AwaitNews, now: datetime) -> None:
        dag_id = ask.watch.dag_id
        self._requests[dag_id][request_id] = ask.watch
        deadline = now + timedelta(seconds=min(max(ask.seconds, 0), _LONGEST_WAIT))
        heapq.heappush(self._deadlines, (deadline, request_id, dag_id))
        self._fresh.add(dag_id)

    def forget_requests(self) -> None:
        self._requests.clear()
        self._deadlines.clear()

    def answers(self, now: datetime) -> Iterator[tuple[int, bool]]:
        for dag_id in sorted(self._fresh & self._requests.keys()):
            waiting = self._requests[dag_id]
            for request_id in [request_id for request_id, watch in waiting.items() if self._has_news(watch)]:
                del waiting[request_id]
                yield request_id, True
        self._fresh.clear()
        while self._deadlines and self._deadlines[0][0] <= now:
            _, request_id, dag_id = heapq.heappop(self._deadlines)
            if self._requests[dag_id].pop(request_id, None):
                yield request_id, False

    def wake_sensors(self, now: datetime) -> bool:
        """Schedule each rescheduled sensor that has news, and return whether there was one."""
        while self._board.began_watching:
            run, instance = self._board.began_watching.pop()
            if instance.watch:
                self._sensors[instance.watch.dag_id][instance] = run
                self._fresh.add(instance.watch.dag_id)
        woke = False
        for dag_id in sorted(self._fresh & self._sensors.keys()):
            for instance, run in list(self._sensors[dag_id].items()):
                if not instance.watch or self._board.runs.get(run.record.id) is not run:
                    del self._sensors[dag_id][instance]
                elif self._has_news(instance.watch):
                    self._board.wake(run, instance, now)
                    woke = True
        return woke

    def _has_news(self, watch: Watch) -> bool:
        """What happened before this scheduler began is unknown, so it counts as news."""
        times = (self._latest.get((watch.dag_id, task_id), self._began) for task_id in (None, *watch.task_ids))
        return not is_moment(watch.since) or max(times) >= watch.since

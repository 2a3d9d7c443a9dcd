"""What the scheduler keeps in memory, and how that catches up with what others change in the database."""

from __future__ import annotations

import os
from collections import defaultdict

from downwind.actions import boards
from downwind.core.messages import Reparse
from downwind.core.states import RunState
from downwind.scheduler.deadlines import Deadlines
from downwind.scheduler.errands import Errands
from downwind.scheduler.news import News
from downwind.scheduler.planner import Planner
from downwind.scheduler.timetables import Timetables
from downwind.scheduler.watchers import Watchers
from downwind.store import dags, pools, runs
from downwind.store.dags import DagRecord
from downwind.store.database import Change, ChangeKind, Transaction


class Cache:
    """Nothing here is lost with the process: all of it is rebuilt from the database."""

    def __init__(self, tx: Transaction, *, use_schedules: bool) -> None:
        self.backlog: list[Change] = tx.take_changes()
        """Changes that are committed, and not yet taken in."""
        self.reparses: list[Reparse] = []
        """Kept until there is a worker to tell."""
        self.stirred_leases: set[str] = set()
        """The launches whose leases have mail."""
        self.board = boards.load(tx, new_id=lambda: os.urandom(8).hex())
        self.orders = self.board.orders
        self.news = News(self.board, tx.now)
        self.deadlines = Deadlines(tx)
        self.watchers = Watchers(self.orders)
        self.errands = Errands(self.orders)
        self.timetables = Timetables(self.errands.send)
        self.planner = Planner(tx, self.board, self.timetables, use_schedules=use_schedules)
        self.errands.send_stored(tx)
        for dag in dags.every(tx):
            self._take_on(tx, dag)
        self.orders.clear()  # The books are squared with the worker when it says hello.

    def catch_up(self, tx: Transaction) -> None:
        """The board's journal must be empty, or this would read rows that are behind it."""
        changes, self.backlog = dict.fromkeys([*self.backlog, *tx.take_changes()]), []
        if not changes:
            return
        changed: dict[ChangeKind, list[str]] = defaultdict(list)
        for kind, subject in changes:
            changed[kind].append(subject)
        if changed["pools"]:
            self.board.admission.set_pools(pools.every(tx))
        if changed["deadlines"]:
            self.deadlines.reload(tx)
        if changed["errands"]:
            self.errands.send_stored(tx)
        dags_of_runs = [self._reload_run(tx, int(run)) for run in changed["run"]]
        if changed["dag"] or dags_of_runs:
            self.planner.find_backfills(tx)
        for dag_id in dict.fromkeys([*changed["dag"], *filter(None, dags_of_runs)]):
            if dag := dags.get(tx, dag_id):
                self._take_on(tx, dag)
            else:
                self._let_go(dag_id)
            if not (dag and dag.is_owned):
                self.errands.give_up(tx, dag_id)
        self.planner.due.update(changed["review"])
        self.stirred_leases.update(changed["lease"])
        if changed["file"] or changed["variable"] or changed["connection"]:
            self.reparses.append(Reparse(*map(tuple, (changed["file"], changed["variable"], changed["connection"]))))

    def _reload_run(self, tx: Transaction, run: int) -> str | None:
        """Returns the id of its DAG."""
        record, cached = runs.get(tx, run), self.board.runs.get(run)
        if record and record.state is RunState.RUNNING:
            self.board.add(runs.load(tx, record, self.board.journal))
        elif cached:
            self.board.remove(cached)
        if record is None:
            return None
        self.news.note(record.dag_id, None, tx.now)
        return record.dag_id

    def _take_on(self, tx: Transaction, dag: DagRecord) -> None:
        graph = dags.graph(tx, dag.version_id)
        boards.describe_dag(self.board, dag)
        self.board.adopt(graph, tx.now)
        boards.link_past(tx, self.board, dag.dag_id)
        self.planner.set_dag(dag)
        self.watchers.set_dag(dag.dag_id, None if dag.is_paused or dag.is_stale else graph.spec, dag.file)

    def _let_go(self, dag_id: str) -> None:
        for run in list(self.board.runs_of[dag_id].values()):
            self.board.remove(run)
        self.planner.dags.pop(dag_id, None)
        self.planner.forecast.forget(dag_id)
        self.watchers.set_dag(dag_id, None)

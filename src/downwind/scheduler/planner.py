"""Making runs and starting them, within each DAG's and each backfill's limit."""

from __future__ import annotations

import heapq
import logging
from datetime import datetime, timedelta
from secrets import token_hex

from downwind.actions import alerts, boards
from downwind.actions.dags import closure, set_paused
from downwind.actions.runs import create_planned, load_latest
from downwind.core import flow, planning
from downwind.core.assets import AssetEvent, awaited
from downwind.core.board import Board
from downwind.core.forecast import Forecast
from downwind.core.graph import Graph
from downwind.core.limits import LARGEST_COUNT
from downwind.core.partitions.keys import ByAssets, Planned
from downwind.core.records import RunRecord
from downwind.core.run import Run
from downwind.core.schedules import Interval
from downwind.core.states import RunState, RunType
from downwind.scheduler.timetables import Timetables
from downwind.store import assets, backfills, dags, runs
from downwind.store.dags import DagRecord
from downwind.store.database import Transaction, is_outage

log = logging.getLogger(__name__)

MOST_REVIEWS = 25
"""In one turn. When thousands of DAGs are due at once, the first runs start, and all else goes on, in the meantime."""


class Unplannable(Exception):
    """Something unforeseen went wrong while one DAG's runs were planned. It would do so in every turn."""

    def set_aside(self, tx: Transaction) -> None:
        """Pause that DAG, so that the others go on."""
        dag = set_paused(tx, self.args[0], True)
        dags.set_next_plan(
            tx, dag, None, schedule_error=f"it was paused, as planning its runs raised {self.__cause__!r}."
        )


class Planner:
    def __init__(self, tx: Transaction, board: Board, timetables: Timetables, *, use_schedules: bool) -> None:
        self.dags: dict[str, DagRecord] = {}
        self.due: set[str] = set()
        """The DAGs to look at in the next review."""
        self.forecast = Forecast(board.executors)
        self._resume_at = ""
        self._board = board
        self._timetables = timetables
        self._use_schedules = use_schedules
        self._alarms: list[tuple[datetime, str]] = []
        self._alarm_of: dict[str, datetime] = {}
        self.find_backfills(tx)

    @property
    def next_due(self) -> datetime | None:
        return self._alarms[0][0] if self._alarms else None

    def set_dag(self, dag: DagRecord) -> None:
        self.dags[dag.dag_id] = dag
        self.due.add(dag.dag_id)

    def find_backfills(self, tx: Transaction) -> None:
        self._backfilling = {backfill.dag_id for backfill in backfills.every(tx, open_only=True)}

    def hear_alarms(self, now: datetime) -> None:
        while self._alarms and self._alarms[0][0] <= now:
            when, dag_id = heapq.heappop(self._alarms)
            if self._alarm_of.get(dag_id) == when:
                del self._alarm_of[dag_id]
                self.due.add(dag_id)

    def review(self, tx: Transaction) -> None:
        """All that the board has done must be stored before this is called."""
        due = sorted(self.due, key=lambda dag_id: (dag_id < self._resume_at, dag_id))
        due, later = due[:MOST_REVIEWS], due[MOST_REVIEWS:]
        self.due, self._resume_at = set(later), later[0] if later else ""
        for dag in [self.dags[dag_id] for dag_id in due if dag_id in self.dags]:
            try:
                self._review(tx, dag)
            except Exception as error:
                if is_outage(error):
                    raise
                raise Unplannable(dag.dag_id) from error

    def _review(self, tx: Transaction, dag: DagRecord) -> None:
        graph = dags.graph(tx, dag.version_id)
        if closure(dag):
            self.forecast.forget(dag.dag_id)
            if self._use_schedules and not (dag.is_stale or dag.schedule_error):
                self._timetables.next_plan(tx, dag, graph)  # For people to see.
            return
        by_assets = graph.spec.allows(RunType.ASSET_TRIGGERED)
        if by_assets and isinstance(graph.spec.partitioning, ByAssets):
            from downwind.scheduler import partitions  # Loaded only where a DAG needs the mappers.

            self._set_alarm(dag, partitions.follow(tx, dag, graph, graph.spec.partitioning))
            by_assets = False
        room = self._start_queued(tx, dag, graph)
        if dag.dag_id in self._backfilling:
            self._advance_backfills(tx, dag)
        if self._use_schedules and graph.spec.allows(RunType.SCHEDULED):
            room = self._follow_schedule(tx, dag, graph, room)
        if room > 0 and by_assets:
            self._follow_assets(tx, graph)
        boards.link_past(tx, self._board, dag.dag_id)

    def pause_if_failing(self, tx: Transaction, run: Run) -> None:
        limit, dag_id = run.graph.spec.max_consecutive_failed_runs, run.record.dag_id
        if 0 < limit < LARGEST_COUNT and runs.latest_states(tx, dag_id, limit).count(RunState.FAILED) == limit:
            if (dag := dags.get(tx, dag_id)) and dag.is_paused:  # Several of its runs may fail in one turn.
                return
            log.warning("Pausing %s, as its last %d runs have failed.", dag_id, limit)
            set_paused(tx, dag_id, True)
            reason = f"Its last {limit} runs have failed, which is its max_consecutive_failed_dag_runs."
            alerts.about_run(tx, "schedule_held", run.record, "was paused", reason)

    def _start_queued(self, tx: Transaction, dag: DagRecord, graph: Graph) -> int:
        """Returns how many more runs the DAG has room for."""
        room = graph.spec.max_active_runs - len(self._board.running(dag.dag_id, None))
        for record in runs.next_queued(tx, dag.dag_id, min(max(room, 0) + 1, LARGEST_COUNT)):
            if record.not_before is None:
                break
            if record.not_before > tx.now:
                self._set_alarm(dag, record.not_before)
                break
            if room <= 0:
                self._make_way(tx, self._board.running(dag.dag_id, None))
                break
            self._start_stored(tx, record)
            room -= 1
        return room

    def _make_way(self, tx: Transaction, running: list[Run]) -> None:
        """A run that can only wait for an earlier one gives its place to that run, or neither would ever end."""
        stalled = [run for run in running if flow.is_idle(run) and flow.waits_on_past(run)]
        last = max(stalled, key=lambda run: run.record.logical_date or run.record.run_after, default=None)
        earlier = last and runs.queued_before(tx, last.record)
        if last and earlier and earlier.id not in self._board.runs:  # It may have been started just now.
            last.move_run(RunState.QUEUED, f"it makes way for {earlier.run_id}, which it waits for", tx.now)
            self._board.remove(last)
            self._start_stored(tx, earlier)

    def _advance_backfills(self, tx: Transaction, dag: DagRecord) -> None:
        self._backfilling.discard(dag.dag_id)
        for backfill in backfills.every(tx, dag.dag_id, open_only=True):
            running = self._board.running(dag.dag_id, backfill.id)
            room = 0 if backfill.is_paused else max(backfill.max_active_runs - len(running), 0)
            queued = runs.queued_in_backfill(tx, dag.dag_id, backfill.id, backwards=backfill.backwards, most=room + 1)
            for record in queued[:room]:
                self._start_stored(tx, record)
            if queued and not room and not backfill.is_paused:
                self._make_way(tx, running)
            if queued or running:
                self._backfilling.add(dag.dag_id)
            else:
                backfill.completed_at = tx.now
                backfills.save(tx, backfill)

    def _follow_schedule(self, tx: Transaction, dag: DagRecord, graph: Graph, room: int) -> int:
        if planning.hold(graph.spec, dag.last_meaning):
            return room
        # Dates that already have a run are passed over, and only so many at a time, so that other DAGs get a turn.
        for _ in range(100):
            plan = self._timetables.next_plan(tx, dag, graph)
            if plan is None or plan.run_after > tx.now:
                self._set_alarm(dag, plan.run_after if plan else self._timetables.ask_again_at(dag, tx.now))
                if plan:
                    self.forecast.note(graph, dag.file, plan.run_after)
                return room
            if room <= 0:
                return room
            if isinstance(graph.spec.partitioning, Planned) or not runs.dated(tx, dag.dag_id, plan.interval.start):
                record = planning.planned_run(graph.spec, plan, RunType.SCHEDULED)
                self._start(tx, create_planned(tx, graph, record, self._board.journal))
                room -= 1
            meaning = planning.meaning(graph.spec.schedule)
            dags.set_next_plan(
                tx, dag, None, last_interval=plan.interval, last_partition=plan.partition, last_meaning=meaning
            )
        self.due.add(dag.dag_id)
        return room

    def _follow_assets(self, tx: Transaction, graph: Graph) -> None:
        spec = graph.spec
        samples = assets.owed_samples(tx, spec.dag_id) if spec.asset_condition else []
        if spec.asset_condition and samples and not awaited(spec.asset_condition, samples):
            events, moment = assets.owed(tx, spec.dag_id) if spec.generation == 2 else [], tx.now
            while runs.dated(tx, spec.dag_id, moment):  # Its timetable may have taken this very moment.
                moment += timedelta(microseconds=1)
            record = planning.asset_run(spec, [_source_interval(tx, event) for event in events], token_hex(4), moment)
            self._start(tx, create_planned(tx, graph, record, self._board.journal))
            assets.consume(tx, spec.dag_id, record.id)

    def _start_stored(self, tx: Transaction, record: RunRecord) -> None:
        self._start(tx, load_latest(tx, record, self._board.journal))

    def _start(self, tx: Transaction, run: Run) -> None:
        flow.change_state(run, RunState.RUNNING, "there was room for it", tx.now)
        self._board.add(run)

    def _set_alarm(self, dag: DagRecord, when: datetime | None) -> None:
        known = self._alarm_of.get(dag.dag_id)
        if when and (known is None or when < known):
            self._alarm_of[dag.dag_id] = when
            heapq.heappush(self._alarms, (when, dag.dag_id))


def _source_interval(tx: Transaction, event: AssetEvent) -> Interval:
    source = runs.named(tx, event.source_dag_id, event.source_run_id or "") if event.source_dag_id else None
    if source and source.data_interval_start and source.data_interval_end:
        return Interval(source.data_interval_start, source.data_interval_end)
    return Interval(event.timestamp, event.timestamp)

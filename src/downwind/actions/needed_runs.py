"""Why a run that ended long ago must stay. Deleting any other changes nothing that is still to happen."""

from __future__ import annotations

from datetime import datetime, timedelta
from functools import cache, cached_property

from downwind.actions import lookup
from downwind.core.limits import LARGEST_COUNT
from downwind.core.records import RunRecord
from downwind.core.schedules import Bounds, Custom, Once
from downwind.core.spec import DagSpec
from downwind.core.states import RunState, RunType
from downwind.store import backfills, cleaning, dags, errands
from downwind.store.cleaning import Series
from downwind.store.dags import DagRecord
from downwind.store.database import Transaction


class Needs:
    """Good for one transaction."""

    def __init__(self, tx: Transaction, event_sources: set[tuple[str, str]]) -> None:
        self._tx = tx
        self._event_sources = event_sources
        self._dag = cache(self._load_dag)

    def reason_to_keep(self, run: RunRecord) -> str | None:
        tx, (dag, spec, latest) = self._tx, self._dag(run.dag_id)
        if run.id in latest:
            return "the latest of its DAG"
        if run.logical_date and _is_ahead_of_schedule(run.logical_date, dag, spec, tx.now):
            return "its schedule has yet to pass its date, and would run it again"
        if any(self._is_looked_back_at(run, dag, series) for series in _series_of(run)):
            return "the previous run, or success, of a run that is unfinished or still to come"
        if run.logical_date and cleaning.shares_date_with_unfinished(tx, run):
            return "an unfinished run of another DAG has its date, and may sense it"
        if run.backfill_id in self._open_backfills:
            return "its backfill is not done"
        if (run.dag_id, run.run_id) in self._event_sources:
            return "it made an asset event that is still needed"
        if run.id in self._calling_back or cleaning.has_open_deadline(tx, run.id):
            return "a callback or a deadline of it is still open"
        return None

    def _is_looked_back_at(self, run: RunRecord, dag: DagRecord, series: Series) -> bool:
        """It is the previous run for every date from its own up to that of the next in the series."""
        assert run.logical_date
        end = cleaning.next_date(self._tx, run, series)
        coming = (dag.next_start, dag.last_interval and dag.last_interval.start + timedelta.resolution)
        return (
            end is None
            or any(date and run.logical_date < date <= end for date in coming)
            or cleaning.is_followed_by_unfinished(self._tx, run, end)
        )

    def _load_dag(self, dag_id: str) -> tuple[DagRecord, DagSpec, set[int]]:
        dag = lookup.dag(self._tx, dag_id)
        spec = dags.graph(self._tx, dag.version_id).spec
        counted = spec.max_consecutive_failed_runs
        return dag, spec, cleaning.latest_runs(self._tx, dag_id, counted if 0 < counted < LARGEST_COUNT else 1)

    @cached_property
    def _open_backfills(self) -> set[int]:
        return {backfill.id for backfill in backfills.every(self._tx, open_only=True)}

    @cached_property
    def _calling_back(self) -> set[int]:
        about = (getattr(errand.job, "run", None) for errand in errands.pending(self._tx))
        return {run.id for run in about if isinstance(run, RunRecord)}


def _series_of(run: RunRecord) -> list[Series]:
    """`depends_on_past` looks back through the first or the second, and `prev_start_date_success` through the last."""
    belongs: dict[Series, bool] = {
        "all": True,
        "automatic": run.run_type is not RunType.MANUAL,
        "successful": run.state is RunState.SUCCESS,
    }
    return [series for series in belongs if belongs[series] and run.logical_date]


def _is_ahead_of_schedule(date: datetime, dag: DagRecord, spec: DagSpec, now: datetime) -> bool:
    """Catch-up passes over a date that was triggered or backfilled only because it finds that run."""
    reached, schedule = dag.last_interval, spec.schedule
    if reached and (date <= reached.start or isinstance(schedule, Once)):
        return False
    if isinstance(schedule, Custom):  # Only a worker could say which dates it gives.
        return True
    plan = schedule.next(None, Bounds(date, None, catchup=True), now)
    return plan is not None and plan.interval.start == date

"""Troubles that last: each gets one alert, and another only if it ends and comes back."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from datetime import timedelta
from functools import cache, partial
from statistics import median

from downwind.actions.alerts import make
from downwind.actions.dags import hold
from downwind.core.alerts import Alert
from downwind.core.states import RunState
from downwind.store import alerts, dag_files, dags, deadlines
from downwind.store.database import Database, Transaction

log = logging.getLogger(__name__)

_LOOK_EVERY = 5
_KEPT = timedelta(days=3)
_TIMES_USUAL = 3
_RUNS_COMPARED = 10

Troubles = Iterator[tuple[str, Alert | None]]
"""Each has a name that it keeps while it lasts. One with no alert is not yet bad enough for one."""


class Lookout:
    def __init__(self, database: Database) -> None:
        self._database = database

    def look(self) -> float:
        with self._database.read() as tx:
            known = alerts.known_troubles(tx)
            found = dict([*_import_errors(tx), *_held_schedules(tx), *_long_waits(tx)])
        new = {name: alert for name, alert in found.items() if alert and name not in known}
        if (over := known - found.keys()) or new:
            with self._database.write() as tx:
                alerts.note_troubles(tx, new.keys(), over)
                for alert in new.values():
                    alerts.add(tx, alert)
        self._drop_stale()
        return min(_LOOK_EVERY, max(self._database.settings.alert_interval, 1))

    def _drop_stale(self) -> None:
        with self._database.read() as tx:
            oldest = alerts.oldest(tx)
        if oldest and oldest < tx.now - _KEPT:
            with self._database.write() as tx:
                count = alerts.drop_before(tx, tx.now - _KEPT)
            log.warning("Dropped %d alerts that could not be delivered in %d days.", count, _KEPT.days)


def _import_errors(tx: Transaction) -> Troubles:
    for file in dag_files.every(tx, broken=True):
        yield f"file {file.path}", make(tx, "import_error", f"{file.path} does not load", file.error or "")


def _held_schedules(tx: Transaction) -> Troubles:
    for dag in dags.every(tx):
        if not dag.is_stale and not dag.is_paused and (reason := hold(tx, dag) or dag.schedule_error):
            title = f"The schedule of {dag.dag_id} is on hold"
            yield f"schedule {dag.dag_id}", make(tx, "schedule_held", title, str(reason), dag.dag_id)


def _long_waits(tx: Transaction) -> Troubles:
    """A queued run is spoken for by an older one of its DAG, which it waits behind."""
    least = timedelta(seconds=tx.settings.alert_after)
    usual_of, seen = cache(partial(_usual_time, tx)), set()
    for record in alerts.open_runs(tx, tx.now - least) if least else ():
        assert record.queued_at
        alert = None
        if record.state is RunState.RUNNING or record.dag_id not in seen:
            usual = usual_of(record.dag_id)
            since = record.start_date or max(record.queued_at, record.not_before or record.run_after)
            if tx.now - since > (max(least, _TIMES_USUAL * usual) if usual is not None else 4 * least):
                compared = "" if usual is None else f", and usually takes {_span(usual)}"
                title = f"{record.dag_id} has been {record.state} for {_span(tx.now - since)}{compared}"
                alert = make(tx, "long_wait", title, dag_id=record.dag_id, run_id=record.run_id)
        seen.add(record.dag_id)
        yield f"run {record.id} {record.clear_number}", alert


def _usual_time(tx: Transaction, dag_id: str) -> timedelta | None:
    past = deadlines.runtimes(tx, dag_id, _RUNS_COMPARED)
    return timedelta(seconds=median(span.total_seconds() for span in past)) if past else None


def _span(length: timedelta) -> timedelta:
    return timedelta(seconds=round(length.total_seconds()))

"""Raising an alert. It is committed with its cause, and sent later."""

from __future__ import annotations

from urllib.parse import quote
from uuid import uuid4

from downwind.core.alerts import Alert, Kind
from downwind.core.records import RunRecord
from downwind.store import alerts
from downwind.store.database import Transaction

_LONGEST_REASON = 1500


def make(
    tx: Transaction, kind: Kind, title: str, reason: str = "", dag_id: str | None = None, run_id: str | None = None
) -> Alert:
    steps = [*(("dags", dag_id) if dag_id else ()), *(("runs", run_id) if run_id else ())]
    return Alert(
        id=str(uuid4()),
        kind=kind,
        at=tx.now,
        title=title,
        # A traceback says the most at its end.
        reason=reason if len(reason) <= _LONGEST_REASON else f"...{reason[-_LONGEST_REASON:]}",
        link=f"{tx.settings.base_url}/{'/'.join(quote(step, safe='') for step in steps)}",
        dag_id=dag_id,
        run_id=run_id,
    )


def about_run(tx: Transaction, kind: Kind, record: RunRecord, what: str, reason: str = "") -> None:
    if tx.settings.alerts:
        alerts.add(tx, make(tx, kind, f"{record.dag_id} {what}", reason, record.dag_id, record.run_id))


def about_failure(tx: Transaction, record: RunRecord) -> None:
    """Its error is read now, as the run may have been cleared by the time that the alert is sent."""
    if tx.settings.alerts:
        from downwind.actions import explaining

        about_run(tx, "run_failed", record, "failed", str(explaining.of_run(tx, record)))

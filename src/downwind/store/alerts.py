"""Alerts that have yet to be delivered, and the lasting troubles that have had theirs."""

from __future__ import annotations

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import bindparam, delete, false, insert, or_, select

from downwind.core.alerts import Alert
from downwind.core.records import RunRecord
from downwind.store.database import Transaction
from downwind.store.runs import COLUMNS, from_row
from downwind.store.tables import alerted, alerts, dags, runs


def add(tx: Transaction, alert: Alert) -> None:
    """A destination goes by its place in the setting, so that one whose address is put right gets what it missed."""
    places = range(len(tx.settings.alerts))
    tx.execute_each(insert(alerts), [{"destination": place, "alert": alert, "at": alert.at} for place in places])


def waiting(tx: Transaction, destination: int, most: int) -> dict[int, Alert]:
    query = select(alerts.c.id, alerts.c.alert).where(alerts.c.destination == destination)
    return {row.id: row.alert for row in tx.execute(query.order_by(alerts.c.id).limit(most))}


def remove(tx: Transaction, ids: Collection[int]) -> None:
    tx.execute(delete(alerts).where(alerts.c.id.in_(ids)))


def oldest(tx: Transaction) -> datetime | None:
    return tx.execute(select(alerts.c.at).order_by(alerts.c.id).limit(1)).scalar()


def drop_before(tx: Transaction, moment: datetime) -> int:
    return tx.execute(delete(alerts).where(alerts.c.at < moment)).rowcount


def known_troubles(tx: Transaction) -> set[str]:
    return set(tx.execute(select(alerted.c.trouble)).scalars())


def note_troubles(tx: Transaction, new: Collection[str], over: Collection[str]) -> None:
    tx.upsert(alerted, [{"trouble": trouble} for trouble in new], keep=True)
    tx.execute_each(delete(alerted).where(alerted.c.trouble == bindparam("over")), [{"over": one} for one in over])


def open_runs(tx: Transaction, queued_before: datetime) -> list[RunRecord]:
    """Oldest first. Those of a paused DAG, and those that a backfill has yet to reach, wait by design."""
    query = (
        select(*COLUMNS)
        .join_from(runs, dags)
        .where(runs.c.state.in_(["queued", "running"]), runs.c.queued_at < queued_before, dags.c.is_paused == false())
        .where(or_(runs.c.state == "running", runs.c.backfill_id.is_(None)))
    )
    return [from_row(row) for row in tx.execute(query.order_by(runs.c.not_before, runs.c.id)).mappings()]

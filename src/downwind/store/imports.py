"""What an import from Airflow writes, and how it tells its own earlier work from what was done here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from sqlalchemy import bindparam, delete, exists, insert, select, union, update

from downwind.core import wire
from downwind.core.journal import Key
from downwind.core.records import RunRecord
from downwind.core.spec import DagSpec
from downwind.store import tables
from downwind.store.dags import digest
from downwind.store.database import Transaction, new_id
from downwind.store.instances import by_key, key_values
from downwind.store.tables import asset_deliveries, asset_events, dag_versions, imported, runs, task_instances

Kind = Literal["Connection", "Variable", "pool", "DAG"]

RECEIPT = "airflow:"
"""Begins the receipt of each run and asset event that was imported."""

_HISTORY = 0
"""The number of the version that imported runs hang on. A DAG's own versions count from 1."""

# Secrets count in their encrypted form, so a fingerprint gives none away.
_ROWS = {
    "Connection": select(tables.connections).where(tables.connections.c.conn_id == bindparam("name")),
    "Variable": select(tables.variables).where(tables.variables.c.key == bindparam("name")),
    "pool": select(tables.pools).where(tables.pools.c.name == bindparam("name")),
    "DAG": select(tables.dags.c.is_paused).where(tables.dags.c.dag_id == bindparam("name")),
}
_REMEMBERED = select(imported.c.fingerprint).where(
    imported.c.kind == bindparam("kind"), imported.c.name == bindparam("name")
)
_OF_DAG = select(runs.c.id, runs.c.trigger_receipt, exists().where(tables.transitions.c.run == runs.c.id)).where(
    runs.c.dag_id == bindparam("dag_id")
)
_RIVALS = union(
    _OF_DAG.where(runs.c.run_id == bindparam("run_id")), _OF_DAG.where(runs.c.logical_date == bindparam("date"))
)
_RUN = select(runs.c.id).where(runs.c.dag_id == bindparam("dag_id"), runs.c.run_id == bindparam("run_id"))
_EVENT = select(asset_events.c.id).where(asset_events.c.receipt == bindparam("receipt"))
_DELIVERY = select(asset_deliveries.c.run).where(
    asset_deliveries.c.event_id == _EVENT.scalar_subquery(), asset_deliveries.c.dag_id == bindparam("dag_id")
)


class Rival(NamedTuple):
    id: int
    receipt: str | None
    has_moved: bool

    @property
    def is_as_imported(self) -> bool:
        return (self.receipt or "").startswith(RECEIPT) and not self.has_moved


def remember(tx: Transaction, kind: Kind, name: str) -> None:
    tx.upsert(imported, [{"kind": kind, "name": name, "fingerprint": _fingerprint(tx, kind, name)}])


def is_as_imported(tx: Transaction, kind: Kind, name: str) -> bool | None:
    """None for something that never was imported."""
    remembered = tx.execute(_REMEMBERED, {"kind": kind, "name": name}).scalar()
    return None if remembered is None else bool(remembered == _fingerprint(tx, kind, name))


@contextmanager
def unnoticed(tx: Transaction) -> Iterator[None]:
    """What is rewritten within this, as under a new key, does not count as changed in Downwind."""
    every = tx.execute(select(imported.c.kind, imported.c.name)).all()
    untouched = [(kind, name) for kind, name in every if is_as_imported(tx, kind, name)]
    yield
    for kind, name in untouched:
        remember(tx, kind, name)


def _fingerprint(tx: Transaction, kind: Kind, name: str) -> str:
    return digest(wire.encode(tuple(tx.execute(_ROWS[kind], {"name": name}).first() or ())))


def history_version(tx: Transaction, spec: DagSpec, source_hash: str) -> int:
    """A version's spec never changes, so if Airflow's DAG has, its runs move to a new row."""
    encoded = wire.encode(spec)
    place = (dag_versions.c.dag_id == spec.dag_id, dag_versions.c.number == _HISTORY)
    former = tx.execute(select(dag_versions.c.id, dag_versions.c.spec_hash).where(*place)).first()
    if former and former.spec_hash == digest(encoded):
        return int(former.id)
    tx.execute(delete(dag_versions).where(*place))
    version = {"dag_id": spec.dag_id, "number": _HISTORY, "spec": encoded.decode(), "spec_hash": digest(encoded)}
    made = new_id(tx.execute(insert(dag_versions), version | {"source_hash": source_hash, "created_at": tx.now}))
    if former:
        of_dag = select(runs.c.id).where(runs.c.dag_id == spec.dag_id)
        for table, run in ((runs, "id"), (task_instances, "run"), (tables.past_tries, "run")):
            chosen = (table.c[run].in_(of_dag), table.c.version_id == former.id)
            tx.execute(update(table).where(*chosen).values(version_id=made))
    return made


def rivals(tx: Transaction, record: RunRecord) -> list[Rival]:
    """The runs that have this one's id or its logical date."""
    values = {"dag_id": record.dag_id, "run_id": record.run_id, "date": record.logical_date}
    return [Rival(*row) for row in tx.execute(_RIVALS, values)]


def note_instances(tx: Transaction, notes: Mapping[Key, str]) -> None:
    statement = update(task_instances).where(*by_key(task_instances))
    tx.execute_each(statement, [key_values(key) | {"note": note} for key, note in notes.items()])


def add_xcoms(tx: Transaction, rows: Sequence[Mapping[str, Any]]) -> None:
    tx.upsert(tables.xcoms, rows, keep=True)


def known_receipts(tx: Transaction, receipts: Iterable[str]) -> set[str]:
    return set(tx.execute(select(asset_events.c.receipt).where(asset_events.c.receipt.in_(list(receipts)))).scalars())


def is_delivered(tx: Transaction, receipt: str, dag_id: str) -> bool:
    return tx.execute(_DELIVERY, {"receipt": receipt, "dag_id": dag_id}).first() is not None


def deliver(tx: Transaction, receipt: str, dag_id: str, run_id: str | None) -> None:
    """Owe a DAG an event or, given a run that is here, note that it was consumed. Once consumed, it stays so."""
    event = tx.execute(_EVENT, {"receipt": receipt}).scalar()
    run = run_id and tx.execute(_RUN, {"dag_id": dag_id, "run_id": run_id}).scalar()
    if event and not tx.execute(_DELIVERY, {"receipt": receipt, "dag_id": dag_id}).scalar():
        if run or not run_id:
            tx.upsert(asset_deliveries, [{"event_id": event, "dag_id": dag_id, "run": run}])
        else:  # Its run is still Airflow's.
            owed = (asset_deliveries.c.event_id == event, asset_deliveries.c.dag_id == dag_id)
            tx.execute(delete(asset_deliveries).where(*owed))

"""Changes that only a user makes: notes, and deleting a DAG."""

from __future__ import annotations

from collections.abc import Iterable

from sqlalchemy import bindparam, delete, select, update

from downwind.core.journal import Key
from downwind.store import dags, xcoms
from downwind.store.database import Transaction
from downwind.store.instances import by_key, key_values
from downwind.store.tables import dag_versions, runs, task_instances, transitions
from downwind.store.tables import dags as dag_rows
from downwind.store.tables import xcoms as xcom_rows

_NOTE = update(task_instances).where(*by_key(task_instances)).values(note=bindparam("text"))


def set_notes(tx: Transaction, keys: Iterable[Key], note: str | None) -> None:
    tx.execute_each(_NOTE, [key_values(key) | {"text": note} for key in keys])


def remove_dag(tx: Transaction, dag_id: str) -> None:
    """Foreign keys take the rest with it."""
    its_runs = select(runs.c.id).where(runs.c.dag_id == dag_id)
    spilling = select(xcom_rows.c.run).where(xcom_rows.c.run.in_(its_runs), xcom_rows.c.file.is_not(None)).distinct()
    for run in tx.execute(spilling).scalars().all():
        xcoms.wipe_run(tx, run)
    hashes = set(tx.execute(select(dag_versions.c.source_hash).where(dag_versions.c.dag_id == dag_id)).scalars())
    tx.execute(delete(transitions).where(transitions.c.run.in_(its_runs)))
    tx.execute(delete(dag_rows).where(dag_rows.c.dag_id == dag_id))
    for source_hash in hashes:
        dags.forget_source(tx, source_hash)

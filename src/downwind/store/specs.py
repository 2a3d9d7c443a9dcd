"""The latest specs of DAGs, read in one query, as a parse may replace a version between two."""

from __future__ import annotations

from sqlalchemy import select

from downwind.core import wire
from downwind.core.spec import DagSpec
from downwind.store.database import Transaction
from downwind.store.tables import dag_versions, dags

_LATEST = select(dags.c.dag_id, dag_versions.c.spec).join(dag_versions, dag_versions.c.id == dags.c.version_id)


def latest(tx: Transaction) -> dict[str, DagSpec]:
    return {dag_id: wire.decode(spec, DagSpec) for dag_id, spec in tx.execute(_LATEST)}


def latest_of(tx: Transaction, dag_id: str) -> DagSpec | None:
    row = tx.execute(_LATEST.where(dags.c.dag_id == dag_id)).first()
    return None if row is None else wire.decode(row.spec, DagSpec)

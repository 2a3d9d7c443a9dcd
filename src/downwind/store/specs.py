"""The latest specs of all DAGs at once, for listings that would otherwise ask for each."""

from __future__ import annotations

from sqlalchemy import select

from downwind.core import wire
from downwind.core.spec import DagSpec
from downwind.store.database import Transaction
from downwind.store.tables import dag_versions, dags


def latest(tx: Transaction) -> dict[str, DagSpec]:
    query = select(dags.c.dag_id, dag_versions.c.spec).join(dag_versions, dag_versions.c.id == dags.c.version_id)
    return {dag_id: wire.decode(spec, DagSpec) for dag_id, spec in tx.execute(query)}

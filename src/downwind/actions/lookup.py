"""Finding what a user named, or saying that it is not there."""

from __future__ import annotations

from downwind.core.errors import Invalid, NotFound
from downwind.core.graph import Graph
from downwind.core.reasons import suggestion
from downwind.core.records import RunRecord
from downwind.store import dags, runs
from downwind.store.dags import DagRecord
from downwind.store.database import Transaction


def dag(tx: Transaction, dag_id: str) -> DagRecord:
    if found := dags.get(tx, dag_id):
        return found
    hint = suggestion(dag_id, (known.dag_id for known in dags.every(tx)))
    raise NotFound(f"There is no DAG {dag_id!r}.{hint}")


def runnable_dag(tx: Transaction, dag_id: str) -> DagRecord:
    found = dag(tx, dag_id)
    if not found.is_owned:
        raise NotFound(f"The DAG {dag_id!r} is no longer defined by any file. It was last in {found.path}.")
    if found.is_stale:
        raise Invalid(f"The DAG {dag_id!r} cannot run, as {found.path} fails to load. See its import error.")
    return found


def graph(tx: Transaction, dag_id: str) -> Graph:
    """Of its latest version."""
    return dags.graph(tx, dag(tx, dag_id).version_id)


def runnable_graph(tx: Transaction, dag_id: str) -> Graph:
    return dags.graph(tx, runnable_dag(tx, dag_id).version_id)


def run(tx: Transaction, dag_id: str, run_id: str) -> RunRecord:
    if found := runs.named(tx, dag_id, run_id):
        return found
    dag(tx, dag_id)
    raise NotFound(f"The DAG {dag_id!r} has no run {run_id!r}.")

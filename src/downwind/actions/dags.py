"""What a user may do to a DAG as a whole."""

from __future__ import annotations

from downwind.actions import lookup
from downwind.core import planning, reasons
from downwind.core.addresses import Address
from downwind.core.reasons import Reason
from downwind.settings import Settings
from downwind.store import dags
from downwind.store.dags import DagRecord
from downwind.store.database import Transaction


def set_paused(tx: Transaction, dag_id: str, paused: bool) -> DagRecord:
    dag = lookup.dag(tx, dag_id)
    if dags.change(tx, dag, is_paused=paused):
        if not paused:
            # What was next when it was paused may be long past.
            dags.set_next_plan(tx, dag, None, schedule_error=None)
        tx.post("dag", dag_id)
    return dag


def confirm(tx: Transaction, dag_id: str) -> bool:
    """Accept that a DAG's dates have shifted, so that it is scheduled again. Returns whether it was on hold."""
    dag = lookup.dag(tx, dag_id)
    if not hold(tx, dag):
        return False
    dags.change(tx, dag, last_meaning=None)
    tx.post("dag", dag_id)
    return True


def hold(tx: Transaction, dag: DagRecord) -> Reason | None:
    return planning.hold(dags.graph(tx, dag.version_id).spec, dag.last_meaning)


def closure(dag: DagRecord) -> Reason | None:
    """Why none of a DAG's runs or tasks may start."""
    if dag.is_stale:
        return reasons.stale(dag.dag_id)
    return reasons.paused(dag.dag_id) if dag.is_paused else None


def whereabouts(settings: Settings, dag: DagRecord) -> dict[str, str | None]:
    """By Airflow's names."""
    bundle, path, commit = Address.of(dag.file)
    file = str(settings.dag_file(dag.file))
    return {"bundle_name": bundle, "bundle_version": commit, "relative_fileloc": path, "fileloc": file}

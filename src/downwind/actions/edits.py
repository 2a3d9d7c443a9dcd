"""Notes on runs and tasks, and deleting what is no longer wanted."""

from __future__ import annotations

from collections.abc import Iterable

from downwind.actions import lookup
from downwind.core.asks import FindRuns, RunInstances
from downwind.core.errors import Conflict, NotFound
from downwind.core.journal import Journal, Key
from downwind.core.records import Instance, RunRecord
from downwind.core.states import RunState
from downwind.store import edits, instances, runs
from downwind.store.database import Transaction


def instance(tx: Transaction, run: RunRecord, task_id: str, map_index: int) -> Instance:
    if found := instances.get(tx, Key(run.id, task_id, map_index)):
        return found
    if not instances.of_run(tx, run.id, task_ids=[task_id]):
        raise NotFound(f"The run {run.run_id!r} has no task {task_id!r}.")
    if map_index < 0:
        raise NotFound(f"The task {task_id!r} is mapped. Name one of its map indexes.")
    raise NotFound(f"The task {task_id!r} has no map index {map_index} in the run {run.run_id!r}.")


def note_run(tx: Transaction, dag_id: str, run_id: str, note: str | None) -> None:
    record = lookup.run(tx, dag_id, run_id)
    record.note = note or None
    runs.save(tx, Journal(runs={record.id: record}))
    tx.post("run", record.id)  # The scheduler writes whole records, so it must not keep the old one.


def note_instances(tx: Transaction, chosen: Iterable[RunInstances], note: str | None) -> None:
    keys = [Key(one.run.id, each.task_id, each.map_index) for one in chosen for each in one.instances]
    edits.set_notes(tx, keys, note or None)


def delete_instance(tx: Transaction, dag_id: str, run_id: str, task_id: str, map_index: int) -> None:
    """Its tries and XComs go with it. If the run is cleared later, the task comes back."""
    record = lookup.run(tx, dag_id, run_id)
    instance(tx, record, task_id, map_index)
    if record.end_date is None:
        raise Conflict(f"The run {run_id!r} has not ended, and needs its tasks. Mark the task instead.")
    runs.save(tx, Journal(dropped={Key(record.id, task_id, map_index)}))
    tx.post("run", record.id)


def delete_dag(tx: Transaction, dag_id: str) -> None:
    """Forget its history. If its file still defines it, it comes back as a new DAG."""
    dag = lookup.dag(tx, dag_id)
    if running := runs.find(tx, FindRuns(dag_ids=(dag_id,), states=(RunState.RUNNING,), limit=1)):
        raise Conflict(f"The run {running[0].run_id!r} is running. Mark it as failed first, or wait for it to end.")
    edits.remove_dag(tx, dag_id)
    tx.post("dag", dag_id)
    if dag.is_owned:
        tx.post("file", dag.path)

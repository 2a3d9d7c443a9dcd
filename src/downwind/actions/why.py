"""Why a task or a run waits, in the words of the code that makes it wait."""

from __future__ import annotations

from downwind.actions import boards, lookup
from downwind.actions.dags import closure
from downwind.core import reasons
from downwind.core.board import Board
from downwind.core.errors import NotFound
from downwind.core.reasons import Reason
from downwind.core.records import Instance, RunRecord
from downwind.core.states import FINISHED, RunState, TaskState
from downwind.store import backfills, dags, instances, leadership, leases
from downwind.store.database import Transaction


def task_reasons(tx: Transaction, dag_id: str, run_id: str, task_id: str, map_index: int = -1) -> list[Reason]:
    """Empty for a task that is running or has ended."""
    record = lookup.run(tx, dag_id, run_id)
    (instance,) = chosen(tx, record, task_id, map_index)
    if instance.state in FINISHED or instance.state in (TaskState.RUNNING, TaskState.RESTARTING):
        return []
    board = boards.load(tx)
    run = board.runs.get(record.id)
    own = run and run.instances[task_id].get(map_index)
    reason = board.reason(run, own) if run and own else run_reason(tx, board, record)
    return list(filter(None, [delay(tx, instance) or reason, outage(tx)]))


def delay(tx: Transaction, instance: Instance) -> Reason | None:
    """What the executor of a queued task says holds it up."""
    launch_id = instance.launch_id if instance.state is TaskState.QUEUED else None
    lease = leases.find(tx, [launch_id]).get(launch_id) if launch_id else None
    return reasons.lasting("Queued", *lease.delay) if lease and lease.delay else None


def chosen(tx: Transaction, record: RunRecord, task_id: str, map_index: int | None) -> list[Instance]:
    """The instances that a question is about. Without an index, all of the task's."""
    found = instances.of_run(tx, record.id, task_ids=[task_id])
    if not found:
        hint = reasons.suggestion(task_id, {instance.task_id for instance in instances.of_run(tx, record.id)})
        if task_id in lookup.graph(tx, record.dag_id).tasks:
            hint = " The task is newer than the run, outside its own dates, or left out of its backfill."
        raise NotFound(f"The run {record.run_id!r} has no task {task_id!r}.{hint}")
    if matching := [instance for instance in found if map_index in (None, instance.map_index)]:
        return matching
    if found[-1].map_index < 0:
        raise NotFound(f"The task {task_id!r} has no mapped instances in this run. Give no map index.")
    raise NotFound(f"The task {task_id!r} is mapped. Give a map index from 0 to {found[-1].map_index}.")


def run_reason(tx: Transaction, board: Board, record: RunRecord) -> Reason | None:
    """Why a run is not running."""
    if record.state is not RunState.QUEUED:
        return reasons.run_ended(record.state) if record.end_date else None
    dag = lookup.dag(tx, record.dag_id)
    if reason := closure(dag):
        return reason
    backfill = backfills.get(tx, record.backfill_id) if record.backfill_id else None
    if backfill and backfill.is_paused:
        return reasons.paused_backfill(backfill.id)
    if record.not_before is None:
        return reasons.timetable()
    if record.not_before > tx.now:
        return reasons.not_before(record.not_before)
    limit = (backfill or dags.graph(tx, dag.version_id).spec).max_active_runs
    running = board.running(record.dag_id, record.backfill_id)
    return reasons.run_limit(limit, [run.record.run_id for run in running]) if len(running) >= limit else None


def outage(tx: Transaction) -> Reason | None:
    lease = leadership.get(tx)
    if not lease.is_held(tx.now):
        return reasons.no_scheduler()
    return None if lease.had_worker else reasons.no_worker()

"""Why a task or a run waits, in the words of the code that makes it wait."""

from __future__ import annotations

from downwind.actions import boards, lookup
from downwind.actions.dags import closure
from downwind.core import reasons
from downwind.core.board import Board
from downwind.core.errors import NotFound
from downwind.core.journal import Key
from downwind.core.reasons import Reason
from downwind.core.records import RunRecord
from downwind.core.states import FINISHED, LAUNCHED, RunState
from downwind.store import backfills, dags, instances, leadership
from downwind.store.database import Transaction


def task_reasons(tx: Transaction, dag_id: str, run_id: str, task_id: str, map_index: int = -1) -> list[Reason]:
    """Empty for a task that is running or has ended."""
    record = lookup.run(tx, dag_id, run_id)
    instance = instances.get(tx, Key(record.id, task_id, map_index))
    if instance is None:
        raise NotFound(f"The run {run_id!r} has no task {task_id!r} at map index {map_index}.")
    if instance.state in FINISHED or instance.state in LAUNCHED:
        return []
    board = boards.load(tx)
    run = board.runs.get(record.id)
    own = run and run.instances[task_id].get(map_index)
    reason = board.reason(run, own) if run and own else run_reason(tx, board, record)
    return list(filter(None, [reason, outage(tx)]))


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
    return reasons.no_worker() if lease.worker_seen_at != lease.renewed_at else None

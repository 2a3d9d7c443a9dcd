"""Putting stored runs on a board: for the scheduler to act on, and for anyone to ask why a task waits."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta

from downwind.actions.dags import closure
from downwind.core.asks import FindRuns
from downwind.core.board import Board
from downwind.core.errands import TaskCallback
from downwind.core.journal import Journal
from downwind.core.run import Run
from downwind.core.states import RunState
from downwind.store import dags, errands, pools, runs
from downwind.store.dags import DagRecord
from downwind.store.database import Transaction


def load(tx: Transaction, new_id: Callable[[], str] = str) -> Board:
    """Every running run, with the pools and pauses that hold its tasks back."""
    settings = tx.settings
    board = Board(
        parallelism=settings.parallelism, retry_cap=timedelta(seconds=settings.max_retry_delay), new_id=new_id
    )
    board.executors = settings.executors
    board.admission.set_pools(pools.every(tx))
    for dag in dags.every(tx):
        describe_dag(board, dag)
    for record in runs.find(tx, FindRuns(states=(RunState.RUNNING,))):
        board.add(runs.load(tx, record, board.journal))
    for dag_id in list(board.runs_of):
        link_past(tx, board, dag_id)
    for job in (errand.job for errand in errands.pending(tx)):
        if isinstance(job, TaskCallback) and job.run.id in board.runs:
            board.callback_waits.begin(board.runs[job.run.id].graph, job)
    board.callback_waits.expire(tx.now)
    return board


def describe_dag(board: Board, dag: DagRecord) -> None:
    board.paths[dag.dag_id] = dag.file
    board.set_closed(dag.dag_id, closure(dag))


def link_past(tx: Transaction, board: Board, dag_id: str) -> None:
    """Give each run that depends on the past the run before it. Call this whenever the DAG's runs have changed."""
    for run in board.runs_of[dag_id].values():
        if run.graph.looks_back:
            run.previous = _previous(tx, board, run)
            for task_id in run.graph.looks_back:
                run.reconsider(task_id)
            board.touch(run)


def _previous(tx: Transaction, board: Board, run: Run) -> Run | None:
    record = runs.previous(tx, run.record, skip_manual=run.graph.spec.catchup)
    if record is None or _opens_backfill(tx, run):
        return None
    return board.runs.get(record.id) or runs.load(tx, record, Journal())


def _opens_backfill(tx: Transaction, run: Run) -> bool:
    backfill_id = run.record.backfill_id
    return backfill_id is not None and runs.first_date_in_backfill(tx, run.record) == run.record.logical_date

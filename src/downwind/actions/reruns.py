"""Clearing and marking, across one run or many."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime

from msgspec import Struct

from downwind.actions import lookup
from downwind.actions.runs import load_latest, save_edit, should_repin
from downwind.core import reruns, wire
from downwind.core.asks import PullXComs, RunInstances
from downwind.core.errors import Conflict, Invalid, NotFound
from downwind.core.journal import Journal
from downwind.core.records import Instance, RunRecord
from downwind.core.reruns import Target
from downwind.core.run import Run
from downwind.core.spec import MARKER_KEY
from downwind.core.states import FAILURES, LAUNCHED, MARKS, RunState, TaskState
from downwind.store import dags, runs, xcoms
from downwind.store.database import Transaction


class Selection(Struct, kw_only=True):
    """Some task instances of one DAG."""

    dag_id: str
    run_id: str | None = None
    """Without one, every run with a logical date from `start` to `end`."""
    start: datetime | None = None
    end: datetime | None = None
    past: bool = False
    future: bool = False
    targets: tuple[Target, ...] | None = None
    """Without any, every task."""
    upstream: bool = False
    downstream: bool = False
    only_failed: bool = False
    only_running: bool = False
    on_latest_version: bool | None = None
    """Whether clearing moves a run of a git bundle to the latest commit. Unset, as the DAG or the settings say."""


class _MarkerLink(Struct):
    dag_id: str
    task_id: str
    logical_date: datetime | None = None


def clear(
    tx: Transaction,
    selection: Selection,
    cause: str,
    *,
    dry_run: bool = False,
    reopen: bool = True,
    spare_running: bool = False,
    depth: int | None = None,
) -> list[RunInstances]:
    """Returns what was cleared, in its new state, or with `dry_run` what would be. `depth` limits following markers."""
    cleared = []
    for record in _runs(tx, selection):
        repin = should_repin(tx, record.dag_id, selection.on_latest_version, otherwise=False)
        run = load_latest(tx, record, Journal(), repin=repin)
        chosen = _instances(run, selection)
        if spare_running and any(instance.state in LAUNCHED for instance in chosen):
            raise Conflict(f"A task of the run {record.run_id!r} is running. Wait for it to end, or allow stopping it.")
        onward = list(_marked(tx, run, chosen, depth)) if selection.downstream else []
        if chosen and not dry_run:
            reruns.clear(run, chosen, cause, tx.now, reopen=reopen)
            save_edit(tx, run)
        cleared += [RunInstances(run.record, chosen)] if chosen else []
        for other, depth_left in onward:
            other.only_failed, other.only_running = selection.only_failed, selection.only_running
            other.on_latest_version = selection.on_latest_version
            cleared += clear(
                tx, other, cause, dry_run=dry_run, reopen=reopen, spare_running=spare_running, depth=depth_left
            )
    return cleared


def mark(
    tx: Transaction, selection: Selection, state: TaskState, cause: str, *, dry_run: bool = False
) -> list[RunInstances]:
    """Returns the instances whose state was different."""
    if state not in MARKS:
        raise Invalid(f"A task can be marked as success, failed or skipped, and not as {state}.")
    marked = []
    for record in _runs(tx, selection):
        run = runs.load(tx, record, Journal())
        chosen = _instances(run, selection, with_setups=False)
        if different := [instance for instance in chosen if instance.state is not state]:
            marked.append(RunInstances(record, different))
        if chosen and not dry_run:
            reruns.mark(run, chosen, state, cause, tx.now)
            save_edit(tx, run)
    return marked


def mark_run(tx: Transaction, dag_id: str, run_id: str, state: RunState, cause: str) -> RunRecord:
    if state is RunState.RUNNING:
        raise Invalid("A run can be marked as success, failed or queued. Only the scheduler starts one.")
    run = runs.load(tx, lookup.run(tx, dag_id, run_id), Journal())
    reruns.mark_run(run, state, cause, tx.now)
    save_edit(tx, run)
    return run.record


def _runs(tx: Transaction, selection: Selection) -> list[RunRecord]:
    states = FAILURES if selection.only_failed else LAUNCHED if selection.only_running else None
    if selection.run_id is None:
        lookup.dag(tx, selection.dag_id)
        return runs.between(tx, selection.dag_id, selection.start, selection.end, states)
    record = lookup.run(tx, selection.dag_id, selection.run_id)
    if not (selection.past or selection.future):
        return [record]
    if record.logical_date is None:
        raise Invalid(f"The run {record.run_id!r} has no logical date, so it has no past or future runs.")
    start = datetime.min.replace(tzinfo=UTC) if selection.past else record.logical_date
    return runs.between(tx, selection.dag_id, start, None if selection.future else record.logical_date, states)


def _instances(run: Run, selection: Selection, *, with_setups: bool = True) -> list[Instance]:
    targets = [(task_id, None) for task_id in run.graph.tasks] if selection.targets is None else selection.targets
    up, down = selection.upstream, selection.downstream
    chosen = reruns.select(run, targets, upstream=up, downstream=down, with_setups=with_setups)
    if selection.only_failed:
        chosen = [instance for instance in chosen if instance.state in FAILURES]
    return [instance for instance in chosen if instance.state in LAUNCHED or not selection.only_running]


def _marked(tx: Transaction, run: Run, chosen: list[Instance], depth: int | None) -> Iterator[tuple[Selection, int]]:
    """What the `ExternalTaskMarker`s among these point to, with how many more may be followed from there."""
    record = run.record
    for instance in chosen:
        task = run.graph.tasks.get(instance.task_id)
        if not (task and task.marker):
            continue
        left = task.marker.depth if depth is None else depth
        if left < 1:
            raise Invalid(f"Clearing passed more ExternalTaskMarkers than recursion_depth allows, at {task.task_id!r}.")
        link = _MarkerLink(task.marker.dag_id, task.marker.task_id, record.logical_date)
        pull = PullXComs(record.dag_id, record.run_id, (task.task_id,), MARKER_KEY, (instance.map_index,))
        for pushed in xcoms.pull(tx, pull):
            link = wire.decode(pushed.value.text, _MarkerLink)
        if dags.get(tx, link.dag_id) is None:
            raise NotFound(f"The ExternalTaskMarker {task.task_id!r} names the DAG {link.dag_id!r}, which is unknown.")
        if date := link.logical_date:
            targets = ((link.task_id, None),)
            yield Selection(dag_id=link.dag_id, start=date, end=date, targets=targets, downstream=True), left - 1

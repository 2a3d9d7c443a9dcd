"""Clearing tasks and runs, so that they run again."""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta

from downwind.actions import edits, lookup, partitions, reruns
from downwind.actions.access import Can
from downwind.actions.reruns import Selection
from downwind.api.calls import Call
from downwind.api.inputs import AsWritten, Body, Int, Note, Text, When
from downwind.api.routing import Routes
from downwind.api.shapes import runs as run_shapes
from downwind.api.shapes.instances import TaskInstanceCollectionResponse, collection
from downwind.api.shapes.runs import DAGRunCollectionResponse, DAGRunResponse
from downwind.api.v2.partitions import check_choice
from downwind.api.v2.runs import RUN, BulkDAGRunBody, named_dag
from downwind.core.asks import RunInstances
from downwind.store import instances

routes = Routes("Clearing")


class _ClearBody(Body):
    dry_run: bool = True
    note: Note | None = None
    run_on_latest_version: bool | None = None
    """Whether a run of a git bundle moves to the latest commit. One from a folder always runs the latest code."""


class ClearTaskInstancesBody(_ClearBody):
    dag_run_id: Text | None = None
    start_date: When | None = None
    end_date: When | None = None
    task_ids: Annotated[list[Text | tuple[Text, Int]], Meta(min_length=1)] | None = None
    only_failed: bool | None = None
    """True, unless `only_running` is."""
    only_running: bool = False
    reset_dag_runs: bool = True
    include_upstream: bool = False
    include_downstream: bool = False
    include_future: bool = False
    include_past: bool = False
    prevent_running_task: bool = False

    def __post_init__(self) -> None:
        if self.only_failed and self.only_running:
            raise ValueError("Only one of only_failed and only_running can be true")
        if self.dag_run_id and (self.start_date or self.end_date):
            raise ValueError("Give dag_run_id, or start_date and end_date, but not both")
        if self.start_date and self.end_date and self.start_date > self.end_date:
            raise ValueError("start_date must not be after end_date")

    def apply(self, call: Call, dag_id: str) -> list[RunInstances]:
        call.reads = self.dry_run
        selection = Selection(
            dag_id=dag_id,
            run_id=self.dag_run_id,
            start=None if self.include_past else self.start_date,
            end=None if self.include_future else self.end_date,
            past=self.include_past,
            future=self.include_future,
            targets=tuple((one, None) if isinstance(one, str) else one for one in self.task_ids)
            if self.task_ids
            else None,
            upstream=self.include_upstream,
            downstream=self.include_downstream,
            only_failed=not self.only_running if self.only_failed is None else self.only_failed,
            only_running=self.only_running,
            on_latest_version=self.run_on_latest_version,
        )
        cleared = reruns.clear(
            call.tx,
            selection,
            _cause(call),
            dry_run=self.dry_run,
            reopen=self.reset_dag_runs,
            spare_running=self.prevent_running_task and not self.dry_run,
        )
        for one in cleared:
            call.require(one.run.dag_id)  # Markers lead into other DAGs. A refusal undoes it all.
        if self.note is not None and not self.dry_run:
            edits.note_instances(call.tx, cleared, self.note)
        return cleared


class DAGRunClearBody(_ClearBody):
    only_failed: bool = False
    only_new: bool = False
    """Only add the tasks that the DAG has gained since."""

    def __post_init__(self) -> None:
        if self.only_failed and self.only_new:
            raise ValueError("Only one of only_failed and only_new can be true")

    def apply(self, call: Call, dag_id: str, run_id: str) -> list[RunInstances]:
        selection = Selection(dag_id=dag_id, run_id=run_id, only_failed=self.only_failed)
        selection.on_latest_version = self.only_new or self.run_on_latest_version
        if self.only_new:
            known = {one.task_id for one in instances.of_run(call.tx, lookup.run(call.tx, dag_id, run_id).id)}
            latest = lookup.graph(call.tx, dag_id)
            selection.targets = tuple((task_id, None) for task_id in latest.tasks if task_id not in known)
        cleared = reruns.clear(call.tx, selection, _cause(call), dry_run=self.dry_run)
        if self.note is not None and not self.dry_run:
            edits.note_run(call.tx, dag_id, run_id, self.note)
        return cleared


class BulkDAGRunClearBody(DAGRunClearBody, kw_only=True):
    dag_runs: tuple[BulkDAGRunBody, ...] = ()
    partition_key: Text | None = None
    partition_date_start: AsWritten | None = None
    partition_date_end: AsWritten | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self.choice)

    @property
    def choice(self) -> partitions.Choice:
        first = self.dag_runs[0].dag_run_id if self.dag_runs else None
        return partitions.Choice(first, self.partition_key, self.partition_date_start, self.partition_date_end)


def _cause(call: Call) -> str:
    return f"{call.user.username} cleared it"


@routes.post("/dags/{dag_id}/clearTaskInstances", Can.EDIT_DAGS)
def post_clear_task_instances(call: Call, dag_id: Text, body: ClearTaskInstancesBody) -> TaskInstanceCollectionResponse:
    """A dry run, of failed tasks alone, unless the body says otherwise."""
    cleared = body.apply(call, dag_id)
    return collection(call.tx, cleared)


@routes.post(f"{RUN}/clear", Can.EDIT_DAGS)
def clear_dag_run(
    call: Call, dag_id: Text, dag_run_id: Text, body: DAGRunClearBody
) -> TaskInstanceCollectionResponse | DAGRunResponse:
    """Answers with the run or, in a dry run, with the task instances that would be cleared."""
    call.reads = body.dry_run
    cleared = body.apply(call, dag_id, dag_run_id)
    if body.dry_run:
        return collection(call.tx, cleared)
    return run_shapes.run(call.tx, lookup.run(call.tx, dag_id, dag_run_id))


@routes.post("/dags/{dag_id}/clearDagRuns", Can.EDIT_DAGS, checks_dags=True)
def clear_dag_runs(
    call: Call, dag_id: Text, body: BulkDAGRunClearBody
) -> TaskInstanceCollectionResponse | DAGRunCollectionResponse:
    call.reads = body.dry_run
    named = dict.fromkeys((named_dag(call, dag_id, one.dag_id), one.dag_run_id) for one in body.dag_runs)
    if not named:
        chosen = partitions.chosen(call.tx, named_dag(call, dag_id, None), body.choice)
        named = dict.fromkeys((run.dag_id, run.run_id) for run in chosen)
    cleared = [one for run in named for one in body.apply(call, *run)]
    if body.dry_run:
        return collection(call.tx, cleared)
    shown = run_shapes.runs(call.tx, [lookup.run(call.tx, *run) for run in named])
    return DAGRunCollectionResponse(dag_runs=shown, total_entries=len(shown))

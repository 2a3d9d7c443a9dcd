"""Changing task instances: marking them, noting them and deleting them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from msgspec import UNSET, UnsetType

from downwind.actions import edits, lookup, reruns
from downwind.actions.access import Can
from downwind.api.bulk import Bulk, BulkBody, BulkResponse
from downwind.api.calls import Call
from downwind.api.inputs import Body, Int, Mask, Note, Text
from downwind.api.routing import EVERY, Routes
from downwind.api.shapes.instances import TaskInstanceCollectionResponse, collection
from downwind.api.v2.instances import INDEX, TASK, TASKS, group_members
from downwind.api.v2.runs import RUN, named_dag
from downwind.core.asks import RunInstances
from downwind.core.errors import Conflict, Invalid, NotFound
from downwind.core.reasons import listed
from downwind.core.states import TaskState
from downwind.store import dags, instances

routes = Routes("Task Instance")

_GROUP = RUN + "/taskGroupInstances/{group_id}"


class PatchTaskInstanceBody(Body):
    new_state: Literal["success", "failed", "skipped", "SUCCESS", "FAILED", "SKIPPED"] | None = None
    note: Note | UnsetType | None = UNSET
    include_upstream: bool = False
    include_downstream: bool = False
    include_future: bool = False
    include_past: bool = False

    def apply(
        self, call: Call, dag_id: str, run_id: str, task_ids: Sequence[str], map_index: int | None, update_mask: Mask
    ) -> list[RunInstances]:
        """Returns the instances that were named or, in a dry run, all whose state would change."""
        given, named = self.given(update_mask), _named(call, dag_id, run_id, task_ids, map_index)
        if "note" in given and not call.reads:
            edits.note_instances(call.tx, [named], given["note"])
        if not given.get("new_state"):
            return [named]
        selection = reruns.Selection(
            dag_id=dag_id,
            run_id=run_id,
            targets=tuple((task_id, map_index) for task_id in task_ids),
            upstream=self.include_upstream,
            downstream=self.include_downstream,
            past=self.include_past,
            future=self.include_future,
        )
        state, cause = TaskState(given["new_state"].lower()), f"{call.user.username} marked it"
        marked = reruns.mark(call.tx, selection, state, cause, dry_run=call.reads)
        if call.reads:
            return marked
        if not marked:
            raise Conflict(f"{listed(task_ids)} is already in the state {state}.")
        return [_named(call, dag_id, run_id, task_ids, map_index)]


class BulkTaskInstanceBody(PatchTaskInstanceBody, kw_only=True):
    task_id: Text
    map_index: Int | None = None
    dag_id: Text | None = None
    dag_run_id: Text | None = None


def _named(call: Call, dag_id: str, run_id: str, task_ids: Sequence[str], map_index: int | None) -> RunInstances:
    run = lookup.run(call.tx, dag_id, run_id)
    if found := instances.of_run(call.tx, run.id, task_ids=task_ids, map_index=map_index):
        return RunInstances(run, found)
    where = "" if map_index is None else f" at map index {map_index}"
    raise NotFound(f"The run {run_id!r} has no instance of {', '.join(map(repr, task_ids)) or 'this group'}{where}.")


@routes.patch(TASK, Can.EDIT_DAGS)
@routes.patch(INDEX, Can.EDIT_DAGS, name="patch_task_instance_by_map_index")
@routes.patch(f"{TASK}/dry_run", Can.EDIT_DAGS, reads=True, name="patch_task_instance_dry_run")
@routes.patch(f"{INDEX}/dry_run", Can.EDIT_DAGS, reads=True, name="patch_task_instance_dry_run_by_map_index")
def patch_task_instance(
    call: Call,
    dag_id: Text,
    dag_run_id: Text,
    task_id: Text,
    body: PatchTaskInstanceBody,
    map_index: Int | None = None,
    update_mask: Mask = None,
) -> TaskInstanceCollectionResponse:
    """Without a map index, all of the task's instances."""
    return collection(call.tx, body.apply(call, dag_id, dag_run_id, [task_id], map_index, update_mask))


@routes.patch(_GROUP, Can.EDIT_DAGS)
@routes.patch(f"{_GROUP}/dry_run", Can.EDIT_DAGS, reads=True, name="patch_task_group_instances_dry_run")
def patch_task_group_instances(
    call: Call, dag_id: Text, dag_run_id: Text, group_id: Text, body: PatchTaskInstanceBody, update_mask: Mask = None
) -> TaskInstanceCollectionResponse:
    members = group_members(dags.graph(call.tx, lookup.run(call.tx, dag_id, dag_run_id).version_id), group_id)
    return collection(call.tx, body.apply(call, dag_id, dag_run_id, members, None, update_mask))


@routes.delete(TASK, Can.DELETE_RUNS, status=200)
def delete_task_instance(call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, map_index: Int = -1) -> None:
    edits.delete_instance(call.tx, dag_id, dag_run_id, task_id, map_index)


class _BulkInstances(Bulk[BulkTaskInstanceBody]):
    def __init__(self, call: Call, dag_id: str, run_id: str) -> None:
        super().__init__(call)
        self._dag_id, self._run_id = dag_id, run_id

    def update(self, entity: BulkTaskInstanceBody, update_mask: Mask) -> list[str]:
        dag_id, run_id = self._place(entity, Can.EDIT_DAGS)
        [named] = entity.apply(self.call, dag_id, run_id, [entity.task_id], entity.map_index, update_mask)
        return _names(named)

    def delete(self, entity: str | BulkTaskInstanceBody) -> list[str]:
        entity = BulkTaskInstanceBody(task_id=entity) if isinstance(entity, str) else entity
        dag_id, run_id = self._place(entity, Can.DELETE_RUNS)
        named = _named(self.call, dag_id, run_id, [entity.task_id], entity.map_index)
        for one in named.instances:
            edits.delete_instance(self.call.tx, dag_id, run_id, one.task_id, one.map_index)
        return _names(named)

    def _place(self, entity: BulkTaskInstanceBody, permission: Can) -> tuple[str, str]:
        run_id = entity.dag_run_id or self._run_id
        if run_id == EVERY:
            raise Invalid(f"With {EVERY} for the run in the address, each entity needs a dag_run_id.")
        return named_dag(self.call, self._dag_id, entity.dag_id, permission), run_id


def _names(named: RunInstances) -> list[str]:
    return [f"{named.run.dag_id}.{named.run.run_id}.{one.task_id}[{one.map_index}]" for one in named.instances]


@routes.patch(TASKS, Can.EDIT_DAGS, checks_dags=True)
def bulk_task_instances(
    call: Call, dag_id: Text, dag_run_id: Text, body: BulkBody[BulkTaskInstanceBody]
) -> BulkResponse:
    return _BulkInstances(call, dag_id, dag_run_id).perform(body)

"""Reading task instances: one or many, their tries, their links, and why they wait."""

from __future__ import annotations

from msgspec import Struct

from downwind.actions import edits, lookup, why, xcoms
from downwind.actions.access import Can
from downwind.api.batches import BatchBody
from downwind.api.calls import Call
from downwind.api.inputs import Int, Text, Texts
from downwind.api.routing import EVERY, Routes
from downwind.api.shapes import instances as shapes
from downwind.api.shapes.instances import (
    TaskInstanceCollectionResponse,
    TaskInstanceHistoryResponse,
    TaskInstanceResponse,
)
from downwind.api.shapes.runs import paging
from downwind.api.shapes.versions import task_of
from downwind.api.v2.runs import RUN
from downwind.core.errors import Invalid, NotFound
from downwind.core.graph import Graph
from downwind.core.journal import Key
from downwind.core.states import TaskState
from downwind.store import dags
from downwind.store.listings.instances import INSTANCES, InstanceRow, RunBrief, StateWord, earlier_tries
from downwind.store.listings.paging import Wanted

routes = Routes("Task Instance")

TASKS = f"{RUN}/taskInstances"
TASK = TASKS + "/{task_id}"
INDEX = TASK + "/{map_index}"

NOT_ASKED = ("dag_ids", "dag_run_ids", "task_ids")


class TaskInstancesBatchBody(BatchBody):
    dag_run_ids: Texts | None = None
    task_ids: Texts | None = None
    state: list[StateWord | None] | None = None
    pool: Texts | None = None
    queue: Texts | None = None
    executor: Texts | None = None


class TaskInstanceHistoryCollectionResponse(Struct):
    task_instances: list[TaskInstanceHistoryResponse]
    total_entries: int


class TaskDependencyResponse(Struct):
    name: str
    reason: str


class TaskDependencyCollectionResponse(Struct):
    dependencies: list[TaskDependencyResponse]


class ExtraLinkCollectionResponse(Struct):
    extra_links: dict[str, str | None]
    total_entries: int


def group_members(graph: Graph, group_id: str) -> list[str]:
    if not any(group.group_id == group_id for group in graph.spec.groups):
        raise NotFound(f"The DAG {graph.spec.dag_id!r} has no task group {group_id!r}.")
    return list(graph.spec.members(group_id))


def narrow(call: Call, wanted: Wanted, dag_id: str, run_id: str) -> int | None:
    """Keep to the DAG and run in the address. Returns the version that they are of, if there is just one."""
    if dag_id == EVERY:
        # In Airflow's order, by map index, all of history would have to be sorted.
        bounded = {name.rpartition("_")[0] for name, value in wanted.filters.items() if value}
        wanted.order_by = wanted.order_by or [next((by for by in ("start_date", "end_date") if by in bounded), "id")]
        wanted.filters["dag_run_id"] = None if run_id == EVERY else run_id
        return None
    if run_id == EVERY:
        wanted.filters["dag_id"] = dag_id
        return lookup.dag(call.tx, dag_id).version_id
    run = lookup.run(call.tx, dag_id, run_id)
    wanted.filters["run"] = run.id
    return run.version_id


def _page(call: Call, wanted: Wanted) -> TaskInstanceCollectionResponse:
    page = INSTANCES.page(call.tx, wanted)
    shown = shapes.instances(call.tx, page.rows)
    return TaskInstanceCollectionResponse(task_instances=shown, **paging(page, by_cursor=wanted.cursor is not None))


@routes.get(TASKS, Can.READ_DAGS, listing=INSTANCES, without=NOT_ASKED)
def get_task_instances(
    call: Call, dag_id: Text, dag_run_id: Text, wanted: Wanted, task_group_id: Text | None = None
) -> TaskInstanceCollectionResponse:
    version_id = narrow(call, wanted, dag_id, dag_run_id)
    if task_group_id is not None:
        if version_id is None:
            raise Invalid(f"task_group_id needs a dag_id other than {EVERY}.")
        wanted.filters["task_ids"] = group_members(dags.graph(call.tx, version_id), task_group_id)
    return _page(call, wanted)


@routes.post(f"{TASKS}/list", Can.READ_DAGS, reads=True, checks_dags=True)
def get_task_instances_batch(
    call: Call, dag_id: Text, dag_run_id: Text, body: TaskInstancesBatchBody
) -> TaskInstanceCollectionResponse:
    wanted = body.wanted(call)
    narrow(call, wanted, dag_id, dag_run_id)
    return _page(call, wanted)


@routes.get(f"{TASK}/listMapped", Can.READ_DAGS, listing=INSTANCES, without=NOT_ASKED)
def get_mapped_task_instances(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, wanted: Wanted
) -> TaskInstanceCollectionResponse:
    run = lookup.run(call.tx, dag_id, dag_run_id)
    wanted.filters |= {"run": run.id, "task_id": task_id, "is_mapped": True}
    found = _page(call, wanted)
    if not found.total_entries and task_id not in dags.graph(call.tx, run.version_id).length:
        raise NotFound(f"The DAG {dag_id!r} has no mapped task {task_id!r}.")
    return found


@routes.get(TASK, Can.READ_DAGS)
@routes.get(INDEX, Can.READ_DAGS, name="get_mapped_task_instance")
def get_task_instance(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, map_index: Int = -1
) -> TaskInstanceResponse:
    run = lookup.run(call.tx, dag_id, dag_run_id)
    edits.instance(call.tx, run, task_id, map_index)
    return shapes.instances(call.tx, INSTANCES.every(call.tx, run=run.id, task_id=task_id, map_index=[map_index]))[0]


@routes.get(f"{TASK}/dependencies", Can.READ_DAGS)
@routes.get(f"{INDEX}/dependencies", Can.READ_DAGS, name="get_task_instance_dependencies_by_map_index")
def get_task_instance_dependencies(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, map_index: Int = -1
) -> TaskDependencyCollectionResponse:
    """Why the task is not running."""
    reasons = why.task_reasons(call.tx, dag_id, dag_run_id, task_id, map_index)
    return TaskDependencyCollectionResponse([TaskDependencyResponse(one.title, str(one)) for one in reasons])


def tries_of(call: Call, dag_id: str, run_id: str, task_id: str, map_index: int) -> list[InstanceRow]:
    """Oldest first. A task that was cleared is listed again, under the number of its last try, until it starts."""
    run = lookup.run(call.tx, dag_id, run_id)
    latest = edits.instance(call.tx, run, task_id, map_index)
    tries = earlier_tries(call.tx, Key(run.id, task_id, map_index))
    if latest.state is not TaskState.UP_FOR_RETRY or not tries or tries[-1].try_number != latest.try_number:
        tries.append(latest)
    return [InstanceRow(RunBrief.of(run), one) for one in tries]


def one_try(call: Call, dag_id: str, run_id: str, task_id: str, map_index: int, try_number: int) -> InstanceRow:
    for row in tries_of(call, dag_id, run_id, task_id, map_index):
        if row.instance.try_number == try_number:
            return row
    raise NotFound(f"The task {task_id!r} has no try {try_number} in the run {run_id!r}.")


@routes.get(f"{TASK}/tries", Can.READ_DAGS)
@routes.get(f"{INDEX}/tries", Can.READ_DAGS, name="get_mapped_task_instance_tries")
def get_task_instance_tries(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, map_index: Int = -1
) -> TaskInstanceHistoryCollectionResponse:
    tries = shapes.tries(call.tx, tries_of(call, dag_id, dag_run_id, task_id, map_index))
    return TaskInstanceHistoryCollectionResponse(tries, len(tries))


@routes.get(TASK + "/tries/{task_try_number}", Can.READ_DAGS)
@routes.get(INDEX + "/tries/{task_try_number}", Can.READ_DAGS, name="get_mapped_task_instance_try_details")
def get_task_instance_try_details(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, task_try_number: Int, map_index: Int = -1
) -> TaskInstanceHistoryResponse:
    return shapes.tries(call.tx, [one_try(call, dag_id, dag_run_id, task_id, map_index, task_try_number)])[0]


@routes.get(f"{TASK}/links", Can.READ_DAGS)
def get_extra_links(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, map_index: Int = -1, try_number: Int | None = None
) -> ExtraLinkCollectionResponse:
    """The task leaves each address when it runs, so only its latest try has any."""
    run = lookup.run(call.tx, dag_id, dag_run_id)
    instance = edits.instance(call.tx, run, task_id, map_index)
    links: dict[str, str | None] = {}
    for name, key in task_of(call.tx, instance.version_id, task_id).extra_links.items():
        xcom = xcoms.find(call.tx, run, task_id, map_index, key) if try_number in (None, instance.try_number) else None
        address = xcom and xcoms.value_of(call.settings, xcom.value)
        links[name] = address if address and isinstance(address, str) else None
    return ExtraLinkCollectionResponse(links, len(links))

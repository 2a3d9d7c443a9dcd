"""The tasks of a DAG's latest version."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct, field

from downwind.actions import lookup
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Text
from downwind.api.routing import Routes
from downwind.api.shapes.dags import params
from downwind.core.errors import NotFound
from downwind.core.graph import Graph
from downwind.core.spec import TaskSpec
from downwind.store.listings.paging import arranged

routes = Routes("Task")

_UNORDERED = {"params", "class_ref"}


class TimeDelta(Struct, order=True):
    days: int
    seconds: int
    microseconds: int
    kind: str = field(name="__type", default="TimeDelta")


class TaskResponse(Struct, kw_only=True):
    task_id: str
    task_display_name: str
    owner: str
    start_date: datetime | None
    end_date: datetime | None
    trigger_rule: str
    depends_on_past: bool
    wait_for_downstream: bool
    retries: float
    queue: str
    pool: str
    pool_slots: float
    execution_timeout: TimeDelta | None
    retry_delay: TimeDelta | None
    retry_exponential_backoff: float
    priority_weight: float
    weight_rule: str
    ui_color: str
    ui_fgcolor: str
    template_fields: tuple[str, ...]
    downstream_task_ids: list[str]
    doc_md: str | None
    operator_name: str
    params: dict[str, Any]
    class_ref: dict[str, str]
    is_mapped: bool
    extra_links: list[str]


class TaskCollectionResponse(Struct):
    tasks: list[TaskResponse]
    total_entries: int


def _delta(span: timedelta | None) -> TimeDelta | None:
    return None if span is None else TimeDelta(span.days, span.seconds, span.microseconds)


def _task(graph: Graph, task: TaskSpec) -> TaskResponse:
    return TaskResponse(
        task_id=task.task_id,
        task_display_name=task.display_name or task.task_id,
        owner=task.owner,
        start_date=task.start_date or graph.spec.start_date,
        end_date=task.end_date or graph.spec.end_date,
        trigger_rule=task.trigger_rule,
        depends_on_past=task.depends_on_past,
        wait_for_downstream=task.wait_for_downstream,
        retries=task.retries,
        queue=task.queue,
        pool=task.pool,
        pool_slots=task.pool_slots,
        execution_timeout=_delta(task.execution_timeout),
        retry_delay=_delta(task.retry_delay),
        retry_exponential_backoff=task.backoff,
        priority_weight=task.priority_weight,
        weight_rule=task.weight_rule,
        ui_color=task.ui_color,
        ui_fgcolor=task.ui_fgcolor,
        template_fields=task.template_fields,
        downstream_task_ids=sorted(graph.downstream[task.task_id]),
        doc_md=task.doc_md,
        operator_name=task.operator_name or task.operator,
        params=params(graph.spec.params, "dag") | params(task.params, "task"),
        class_ref={"module_path": task.module, "class_name": task.operator},
        is_mapped=task.expansion is not None,
        extra_links=sorted(task.extra_links),
    )


@routes.get("/dags/{dag_id}/tasks", Can.READ_DAGS)
def get_tasks(call: Call, dag_id: Text, order_by: Text = "task_id") -> TaskCollectionResponse:
    graph = lookup.graph(call.tx, dag_id)
    names = [name for name in TaskResponse.__struct_fields__ if name not in _UNORDERED]
    tasks = arranged((_task(graph, task) for task in graph.spec.tasks), [order_by], names)
    return TaskCollectionResponse(tasks, len(tasks))


@routes.get("/dags/{dag_id}/tasks/{task_id}", Can.READ_DAGS)
def get_task(call: Call, dag_id: Text, task_id: Text) -> TaskResponse:
    graph = lookup.graph(call.tx, dag_id)
    if task_id not in graph.tasks:
        raise NotFound(f"The DAG {dag_id!r} has no task {task_id!r}.")
    return _task(graph, graph.tasks[task_id])

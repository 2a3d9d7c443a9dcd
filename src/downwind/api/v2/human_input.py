"""What tasks ask people, and their answers."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from downwind.actions import edits, human_input, lookup
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Body, Int, Text
from downwind.api.routing import Routes
from downwind.api.shapes import instances as shapes
from downwind.api.shapes.instances import TaskInstanceHistoryResponse, TaskInstanceResponse
from downwind.api.v2.instances import INDEX, narrow, one_try
from downwind.api.v2.runs import RUN
from downwind.core.errors import NotFound
from downwind.core.human_input import Person
from downwind.core.journal import Key
from downwind.store import human_input as stored
from downwind.store.human_input import InputRequest
from downwind.store.listings.human_input import REQUESTS, RequestRow
from downwind.store.listings.paging import Wanted

routes = Routes("Task Instance")

_DETAIL = f"{INDEX}/hitlDetails"


class UpdateHITLDetailPayload(Body):
    chosen_options: Annotated[list[str], Meta(min_length=1)]
    params_input: dict[str, Any] = field(default_factory=dict)


class HITLDetailResponse(Struct):
    responded_by: Person | None
    responded_at: datetime
    chosen_options: Sequence[str]
    params_input: dict[str, Any]


class _Detail(Struct, kw_only=True):
    subject: str
    body: str | None
    options: Sequence[str]
    defaults: Sequence[str] | None
    multiple: bool
    params: dict[str, Any]
    assigned_users: Sequence[Person]
    created_at: datetime
    response_received: bool
    responded_by_user: Person | None
    responded_at: datetime | None
    chosen_options: Sequence[str] | None
    params_input: dict[str, Any]


class HITLDetail(_Detail, kw_only=True):
    task_instance: TaskInstanceResponse


class HITLDetailHistory(_Detail, kw_only=True):
    task_instance: TaskInstanceHistoryResponse


class HITLDetailCollection(Struct):
    hitl_details: list[HITLDetail]
    total_entries: int


def _fields(request: InputRequest) -> dict[str, Any]:
    question, answer = request.question, request.answer
    params = {
        name: {"value": param.default, "description": param.description, "schema": param.schema, "source": "task"}
        for name, param in question.params.items()
    }
    return {name: getattr(question, name) for name in question.__struct_fields__} | {
        "params": params,
        "created_at": request.created_at,
        "response_received": answer is not None,
        "responded_by_user": answer and answer.by,
        "responded_at": answer and answer.at,
        "chosen_options": answer and answer.chosen_options,
        "params_input": answer.params_input if answer else {},
    }


def _details(call: Call, rows: Sequence[RequestRow]) -> list[HITLDetail]:
    tasks = shapes.instances(call.tx, [row.task for row in rows])
    return [HITLDetail(**_fields(row.request), task_instance=task) for row, task in zip(rows, tasks, strict=True)]


@routes.get(f"{RUN}/hitlDetails", Can.READ_DAGS, listing=REQUESTS)
def get_hitl_details(call: Call, dag_id: Text, dag_run_id: Text, wanted: Wanted) -> HITLDetailCollection:
    order = wanted.order_by
    narrow(call, wanted, dag_id, dag_run_id)
    wanted.order_by = order
    page = REQUESTS.page(call.tx, wanted)
    return HITLDetailCollection(_details(call, page.rows), page.total)


@routes.get(_DETAIL, Can.READ_DAGS)
def get_hitl_detail(call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, map_index: Int) -> HITLDetail:
    run = lookup.run(call.tx, dag_id, dag_run_id)
    human_input.current(call.tx, run, edits.instance(call.tx, run, task_id, map_index))
    return _details(call, REQUESTS.every(call.tx, run=run.id, task_id=task_id, map_index=map_index))[0]


@routes.get(_DETAIL + "/tries/{try_number}", Can.READ_DAGS)
def get_hitl_detail_try_detail(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, map_index: Int, try_number: Int
) -> HITLDetailHistory:
    row = one_try(call, dag_id, dag_run_id, task_id, map_index, try_number)
    request = stored.get(call.tx, Key(row.run.id, task_id, map_index), try_number)
    if request is None:
        raise NotFound(f"Try {try_number} of the task {task_id!r} asked for no input.")
    return HITLDetailHistory(**_fields(request), task_instance=shapes.tries(call.tx, [row])[0])


@routes.patch(_DETAIL, Can.EDIT_DAGS)
def update_hitl_detail(
    call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, map_index: Int, body: UpdateHITLDetailPayload
) -> HITLDetailResponse:
    run, user = lookup.run(call.tx, dag_id, dag_run_id), call.user.username
    answer = human_input.respond(call.tx, run, task_id, map_index, user, body.chosen_options, body.params_input)
    return HITLDetailResponse(answer.by, answer.at, answer.chosen_options, answer.params_input)

"""The questions that tasks ask people, and the form that answers one."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any, Literal

from starlette.responses import Response

from downwind.actions import edits, human_input, lookup
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Count, Int, Text
from downwind.api.routing import Routes
from downwind.core.spec import ParamSpec
from downwind.core.states import TaskState
from downwind.store.listings.filters import Pattern
from downwind.store.listings.human_input import REQUESTS
from downwind.ui.pages.forms import Field, field_for
from downwind.ui.rendering import paged, render

routes = Routes("Inbox", prefix="")


@routes.get("/inbox", Can.READ_DAGS, checks_dags=True)
def inbox(call: Call, q: Pattern = "", show: Literal["", "answered"] = "", page: Count = 1) -> Response:
    which: dict[str, Any] = {"response_received": True} if show else {"state": [TaskState.AWAITING_INPUT]}
    wanted = paged(call, page, which | {"subject_search": q.strip()}, "-responded_at" if show else "created_at")
    return render(call, "inbox.html", found=REQUESTS.page(call.tx, wanted), answered=bool(show), q=q)


@routes.get("/dags/{dag_id}/runs/{run_id}/tasks/{task_id}/required_actions", Can.READ_DAGS)
def question_page(call: Call, dag_id: Text, run_id: Text, task_id: Text, map_index: Int = -1) -> Response:
    """At Airflow's address, which notifiers link to."""
    return render(call, "question.html", **_asked(call, dag_id, run_id, task_id, map_index))


@routes.get("/ui/forms/answer/{dag_id}/{run_id}/{task_id}", Can.EDIT_DAGS)
def answer_form(call: Call, dag_id: Text, run_id: Text, task_id: Text, map_index: Int = -1) -> Response:
    asked, query = _asked(call, dag_id, run_id, task_id, map_index), call.request.query_params
    fields = [_field(name, param, query.get(name)) for name, param in asked["question"].params.items()]
    return render(call, "form_answer.html", **asked, fields=fields)


def _asked(call: Call, dag_id: str, run_id: str, task_id: str, map_index: int) -> dict[str, Any]:
    run = lookup.run(call.tx, dag_id, run_id)
    instance = edits.instance(call.tx, run, task_id, map_index)
    request = human_input.current(call.tx, run, instance)
    return {
        "run": run,
        "instance": instance,
        "request": request,
        "question": request.question,
        "is_open": human_input.is_open(request, instance),
        "chosen": call.request.query_params.getlist("_options") or request.question.defaults or (),
        "steps": ["dags", dag_id, "dagRuns", run_id, "taskInstances", task_id, map_index, "hitlDetails"],
    }


def _field(name: str, param: ParamSpec, linked: str | None) -> Field:
    """A link may suggest a value, as text."""
    field = field_for(name, param, param.default)
    if linked is None:
        return field
    if field.kind in ("text", "multiline", "date", "date-time") or linked in field.schema.get("enum", ()):
        return field._replace(value=linked)
    with suppress(ValueError):
        value = json.loads(linked.lower() if field.kind == "boolean" else linked)
        if field.kind != "choices" or isinstance(value, list):
            return field._replace(value=value)
    return field

"""The forms that open over a page. Each only describes a call of the API, which the browser then makes."""

from __future__ import annotations

from typing import Any, NamedTuple

from msgspec import UNSET
from starlette.responses import Response

from downwind.actions import lookup, marking
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Int, Text
from downwind.api.routing import Routes
from downwind.api.v2.instances import group_members
from downwind.core.spec import ParamSpec
from downwind.core.states import RunState
from downwind.store import dags
from downwind.store.listings.instances import INSTANCES
from downwind.ui.rendering import render

routes = Routes("Forms", prefix="/ui/forms")

_RUN_MARKS = (RunState.SUCCESS, RunState.FAILED)


class Field(NamedTuple):
    name: str
    kind: str
    """choice, choices, boolean, integer, number, date, date-time, multiline, text or json."""
    value: Any
    schema: dict[str, Any]
    description: str | None
    takes_null: bool


def field_for(name: str, param: ParamSpec, value: Any) -> Field:
    schema = param.schema
    declared = schema.get("type", [])
    types = {declared} if isinstance(declared, str) else set(declared)
    takes_null = "null" in types or (not types and value is None)
    if not types:
        types = {{bool: "boolean", int: "number", float: "number", str: "string"}.get(type(value), "json")}
    (kind,) = kinds if len(kinds := types - {"null"}) == 1 else ["json"]
    items = schema.get("items")
    if "enum" in schema:
        kind = "choice"
    elif kind == "array" and (choices := (isinstance(items, dict) and items.get("enum")) or schema.get("examples")):
        kind, schema = "choices", schema | {"enum": choices}
    elif kind == "string":
        kind = schema["format"] if schema.get("format") in ("date", "date-time", "multiline") else "text"
        kind = "multiline" if isinstance(value, str) and "\n" in value else kind
    elif kind not in ("boolean", "integer", "number"):
        kind = "json"
    return Field(name, kind, value, schema, param.description, takes_null)


@routes.get("/trigger/{dag_id}", Can.TRIGGER_RUNS)
def trigger_form(call: Call, dag_id: Text, like: Text | None = None) -> Response:
    """`like` names a run whose conf to begin with."""
    dag = lookup.runnable_dag(call.tx, dag_id)
    spec = dags.graph(call.tx, dag.version_id).spec
    if like:
        call.require(dag_id, Can.READ_DAGS)
    conf = lookup.run(call.tx, dag_id, like).conf if like else {}
    fields = [
        field_for(name, param, conf.get(name, None if param.default is UNSET else param.default))
        for name, param in spec.params.items()
    ]
    rest = {name: value for name, value in conf.items() if name not in spec.params}
    return render(call, "form_trigger.html", dag=dag, spec=spec, fields=fields, conf=conf, rest=rest)


@routes.get("/backfill/{dag_id}", Can.BACKFILL)
def backfill_form(call: Call, dag_id: Text) -> Response:
    dag = lookup.runnable_dag(call.tx, dag_id)
    return render(call, "form_backfill.html", dag=dag, spec=dags.graph(call.tx, dag.version_id).spec)


@routes.get("/change/{dag_id}/{run_id}/{deed}", Can.EDIT_DAGS)
def change_form(
    call: Call,
    dag_id: Text,
    run_id: Text,
    deed: Text,
    task_id: Text | None = None,
    group_id: Text | None = None,
    map_index: Int | None = None,
) -> Response:
    """To clear, mark or leave a note on a run, a group, a task or one index of it."""
    tx, run = call.tx, lookup.run(call.tx, dag_id, run_id)
    targets: list[Any] | None = None
    note, path = run.note, ["api", "v2", "dags", dag_id, "dagRuns", run_id]
    if group_id:
        targets = group_members(dags.graph(tx, run.version_id), group_id)
        path += ["taskGroupInstances", group_id]
    elif task_id:
        targets = [task_id if map_index is None else [task_id, map_index]]
        path += ["taskInstances", task_id, *([] if map_index is None else [str(map_index)])]
        row = INSTANCES.first(tx, run=run.id, task_id=task_id, map_index=[-1 if map_index is None else map_index])
        note = row.note if row else None
    index = "" if map_index is None else f"[{map_index}]"
    return render(
        call,
        "form_change.html",
        deed=deed,
        run=run,
        subject=f"{group_id or task_id}{index}" if targets else None,
        targets=targets,
        steps=path,
        note=note,
        marks={state: marking.of_run(tx, run, state) for state in _RUN_MARKS} if deed == "mark" and not targets else {},
    )

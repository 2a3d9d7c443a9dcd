"""What the panel beside a DAG's picture says of the DAG, a run, several tasks or one. Each names its template."""

from __future__ import annotations

from collections import Counter
from typing import Any

from downwind.actions import attention, deadlines, explaining, logs, outlook, why, xcoms
from downwind.actions.masking import masked
from downwind.actions.state_stores import shown as kept_state
from downwind.api.calls import Call
from downwind.api.v2.instances import get_extra_links, group_members, tries_of
from downwind.core.asks import PullXComs
from downwind.core.errors import NotFound, Unusable
from downwind.core.journal import Key
from downwind.core.records import Instance, RunRecord, XComRecord
from downwind.core.spec import RETURN_KEY
from downwind.core.states import FAILURES, RunState, TaskState
from downwind.store import assets, dags, instances, labels, overviews, runs, state_stores
from downwind.store import xcoms as stored_xcoms
from downwind.store.dags import DagRecord
from downwind.store.listings.dags import VERSIONS
from downwind.store.listings.instances import INSTANCES, XCOMS
from downwind.store.listings.paging import Wanted
from downwind.ui import log_files
from downwind.ui.rendering import PAGE_SIZE, Reader
from downwind.ui.words import STATES

Panel = dict[str, Any]

_MOST_MOVES = 200
_LARGEST_XCOM = 2**20


def of_dag(call: Call, dag: DagRecord) -> Panel:
    tx = call.tx
    spec = dags.graph(tx, dag.version_id).spec
    latest = next((runs.named(tx, dag.dag_id, one.run_id) for one in overviews.recent_runs(tx, dag.dag_id, 1)), None)
    return {
        "template": "panel_dag.html",
        "outlook": outlook.for_dag(tx, dag),
        "latest": latest,
        "failed": attention.failed_tasks(tx, latest) if latest else [],
        "owners": labels.owners(spec),
        "version": _version_number(call, dag.version_id),
    }


def of_run(call: Call, run: RunRecord) -> Panel:
    tx = call.tx
    failed = attention.failed_tasks(tx, run)
    is_plain = run.state is RunState.SUCCESS or (run.end_date and failed)
    return {
        "template": "panel_run.html",
        "failed": failed,
        "why": None if is_plain else explaining.of_run(tx, run),
        "deadlines": deadlines.standing(tx, run) if is_plain else [],  # An explanation has them already.
        "counts": overviews.progress(tx, [run.id])[run.id],
        "conf": masked(call.settings, run.conf),
        "results": _results(call, run) if run.end_date else [],
        "moves": overviews.moves(tx, run.id, _MOST_MOVES),
        "events": assets.consumed(tx, run.dag_id, run.run_id) if Reader(call).has("READ_ASSETS") else [],
        "version": _version_number(call, run.version_id),
    }


def _results(call: Call, run: RunRecord) -> list[tuple[XComRecord, Any]]:
    marked = dags.graph(call.tx, run.version_id).spec.result_tasks
    wanted = PullXComs(run.dag_id, run.run_id, marked, RETURN_KEY, limit=PAGE_SIZE)
    return [(one, _value(call, one)) for one in stored_xcoms.pull(call.tx, wanted)] if marked else []


def _version_number(call: Call, version_id: int) -> int | None:
    version = VERSIONS.first(call.tx, ids=[version_id])
    return version.number if version else None


def of_tasks(
    call: Call,
    dag: DagRecord,
    run: RunRecord | None,
    task_id: str | None,
    group_id: str | None,
    map_index: int | None,
    page: int,
) -> Panel:
    """A group, a task that is mapped or not in the run, or the one `instance` that is meant."""
    tx = call.tx
    graphs = [dags.graph(tx, one.version_id) for one in (run, dag) if one]
    task = next((graph.tasks[task_id] for graph in graphs if task_id in graph.tasks), None)
    if group_id:
        holder = next((one for one in graphs if any(g.group_id == group_id for g in one.spec.groups)), graphs[0])
        task_ids = group_members(holder, group_id)
    else:
        task_ids = [str(task_id)]
    found = instances.of_run(tx, run.id, task_ids=task_ids) if run else []
    if task_id and not (task or found):
        raise NotFound(f"The DAG {dag.dag_id!r} has no task {task_id!r}.")
    panel: Panel = {"task": task, "run": run, "name": task_id or group_id, "group_id": group_id}
    if run and task_id and found and (map_index is not None or found[-1].map_index < 0):
        return panel | {"instance": why.chosen(tx, run, task_id, map_index)[0]}
    order = {state: place for place, state in enumerate(STATES)}
    found.sort(key=lambda one: order[one.state])
    start = max(page - 1, 0) * PAGE_SIZE
    return panel | {
        "template": "panel_tasks.html",
        "instances": found[start : start + PAGE_SIZE],
        "failed": [one for one in found if one.state is TaskState.FAILED],
        "counts": Counter(one.state.value for one in found),
    }


def of_instance(call: Call, panel: Panel, tab: str, try_number: int | None, find: str, at: int | None) -> Panel:
    tx, run, instance = call.tx, panel["run"], panel["instance"]
    tries = _tries(call, run, instance)
    shown = tries.get(try_number or max(tries, default=0))
    if try_number and shown is None:
        raise NotFound(f"The task {instance.task_id!r} has no try {try_number} in the run {run.run_id!r}.")
    is_earlier = shown is not None and shown.try_number < max(tries)
    failing = shown if is_earlier else instance if instance.state in (*FAILURES, TaskState.UP_FOR_RETRY) else None
    error = failing.error if failing else None
    speaks_for_itself = instance.state is TaskState.SUCCESS or (error and instance.state is TaskState.FAILED)
    row = INSTANCES.every(tx, run=run.id, task_id=instance.task_id, map_index=[instance.map_index])[0]
    more: Panel = {
        "template": "panel_task.html",
        "tab": tab,
        "tries": tries,
        "shown": shown,
        "error": error,
        "why": None if speaks_for_itself else explaining.of_task(tx, run, instance.task_id, instance.map_index),
        "note": row.note,
        "fields": row.rendered_fields or {},
        "links": get_extra_links(call, run.dag_id, run.run_id, instance.task_id, instance.map_index).extra_links,
    }
    key = Key(run.id, instance.task_id, instance.map_index)
    if tab == "log" and shown:
        more |= _log(call, run, shown, find, at)
    elif tab == "details":
        more["state"] = kept_state(tx, state_stores.of_instance(key))
    elif tab == "history":
        more["moves"] = overviews.moves(tx, key, _MOST_MOVES)
    elif tab == "xcoms":
        more |= _xcoms(call, run, instance)
    return more


def _tries(call: Call, run: RunRecord, instance: Instance) -> dict[int, Instance]:
    tries: dict[int, Instance] = {}
    for row in tries_of(call, run.dag_id, run.run_id, instance.task_id, instance.map_index):
        if row.instance.try_number:
            tries.setdefault(row.instance.try_number, row.instance)
    return tries


def _log(call: Call, run: RunRecord, shown: Instance, find: str, at: int | None) -> Panel:
    try:
        path = logs.find(call.database, run.dag_id, run.run_id, shown.task_id, shown.map_index, shown.try_number)
    except Unusable as trouble:
        return {"log_trouble": str(trouble)}
    return {"log": log_files.excerpt(path, find=find, around=at)}


def _xcoms(call: Call, run: RunRecord, instance: Instance) -> Panel:
    filters = {"run": run.id, "task_id": instance.task_id, "map_index": instance.map_index}
    listed = XCOMS.page(call.tx, Wanted(filters, limit=PAGE_SIZE))
    asked = (PullXComs(run.dag_id, run.run_id, (one.task_id,), one.key, (one.map_index,)) for one in listed.rows)
    values = [(one, _value(call, one)) for wanted in asked for one in stored_xcoms.pull(call.tx, wanted)]
    return {"xcoms": values, "xcom_count": listed.total}


def _value(call: Call, xcom: XComRecord) -> Any:
    path = stored_xcoms.file_of(call.settings, xcom.value.file) if xcom.value.file else None
    if path and path.is_file() and (size := path.stat().st_size) > _LARGEST_XCOM:
        return f"({size / 2**20:.1f} MB, which is too much to show. The API serves it whole.)"
    try:
        return xcoms.value_of(call.settings, xcom.value)
    except NotFound as error:
        return f"({error})"
    except (ValueError, RecursionError):
        return "(This value cannot be read as JSON.)"

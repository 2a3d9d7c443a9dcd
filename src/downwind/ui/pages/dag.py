"""A DAG's runs as a grid, a graph or a Gantt chart, with a panel on what is chosen. The addresses are Airflow 3's."""

from __future__ import annotations

from collections import defaultdict
from typing import Annotated, Any, Literal

from msgspec import Meta
from starlette.responses import Response

from downwind.actions import lookup, warnings
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Count, Int, Text
from downwind.api.routing import Routes
from downwind.core.graph import Graph
from downwind.core.records import RunRecord
from downwind.core.spec import TaskSpec
from downwind.store import dags, instances, overviews
from downwind.store.database import Transaction
from downwind.store.listings.filters import Pattern
from downwind.store.listings.paging import Wanted
from downwind.store.listings.runs import RUNS
from downwind.ui import panels, pictures
from downwind.ui.outline import Item, States, outline
from downwind.ui.rendering import Reader, path_of, render

routes = Routes("DAG", prefix="/dags/{dag_id}")

_TASK = "/runs/{run_id}/tasks/{task_id}"
_MOST_INDEXES = 100
_MOST_BARS = 1000


def heading(call: Call, dag_id: str) -> dict[str, Any]:
    """What the top of each of a DAG's pages shows."""
    dag = lookup.dag(call.tx, dag_id)
    spec = dags.graph(call.tx, dag.version_id).spec
    return {"dag": dag, "spec": spec, "warnings": warnings.find(call.tx, dag_id)}


def newest_runs(tx: Transaction, dag_id: str, count: int, skip: int = 0) -> tuple[list[RunRecord], int]:
    """Oldest first, and how many the DAG has."""
    page = RUNS.page(tx, Wanted({"dag_id": dag_id}, ["-run_after"], count, skip))
    return page.rows[::-1], page.total


class Links:
    """From one choice to another, keeping the picture as it is."""

    def __init__(self, reader: Reader, dag_id: str, run: RunRecord | None) -> None:
        self._reader = reader
        self._dag = reader.url("dags", dag_id)
        self._run = self._dag + path_of("runs", run.run_id) if run else self._dag
        kept = {name: reader.query.getlist(name) for name in ("view", "runs", "skip", "open", "shut")}
        self.query = reader.url(**kept).removeprefix(reader.url())

    @staticmethod
    def tail(item: Item, map_index: int = -1) -> str:
        steps = ("tasks", item.id) if item.task else ("tasks", "group", item.id)
        return path_of(*steps, *(("mapped", map_index) if map_index >= 0 else ()))

    def dag(self) -> str:
        return self._dag + self.query

    def run(self, run: RunRecord) -> str:
        return self._reader.run_url(run) + self.query

    def item(self, item: Item, map_index: int = -1) -> str:
        return self._run + self.tail(item, map_index) + self.query

    def fold(self, item: Item) -> str:
        named = {name: set(self._reader.query.getlist(name)) - {item.id} for name in ("open", "shut")}
        named["shut" if item.is_open else "open"].add(item.id)
        return self._reader.here(**{name: sorted(ids) for name, ids in named.items()})


@routes.get("", Can.READ_DAGS)
@routes.get("/tasks/{task_id}", Can.READ_DAGS, name="task_page")
@routes.get("/tasks/group/{group_id}", Can.READ_DAGS, name="group_page")
@routes.get("/runs/{run_id}", Can.READ_DAGS, name="run_page")
@routes.get(_TASK, Can.READ_DAGS, name="instance_page")
@routes.get(_TASK + "/mapped/{map_index}", Can.READ_DAGS, name="index_page")
@routes.get("/runs/{run_id}/tasks/group/{group_id}", Can.READ_DAGS, name="group_instance_page")
def dag_page(
    call: Call,
    dag_id: Text,
    run_id: Text | None = None,
    task_id: Text | None = None,
    group_id: Text | None = None,
    map_index: Int | None = None,
    view: Literal["grid", "graph", "gantt"] = "grid",
    runs: Annotated[int, Meta(ge=1, le=200)] = 25,
    skip: Count | None = None,
    tab: Literal["log", "details", "fields", "xcoms", "history"] = "log",
    try_number: Count | None = None,
    find: Pattern = "",
    at: Annotated[int, Meta(ge=0)] | None = None,
    page: Count = 1,
) -> Response:
    tx, context, query = call.tx, heading(call, dag_id), call.request.query_params
    named = lookup.run(tx, dag_id, run_id) if run_id else None
    if skip is None:
        skip = overviews.runs_after(tx, named) // runs * runs if named else 0
    columns, total = newest_runs(tx, dag_id, runs if view == "grid" else 1, skip if view == "grid" else 0)
    run = named or (columns[-1] if columns else None)
    graph = dags.graph(tx, named.version_id if named and view != "grid" else context["dag"].version_id)
    root = outline(graph, query.getlist("open"), query.getlist("shut"), task_id)

    if task_id or group_id:
        panel = panels.of_tasks(call, context["dag"], run, task_id, group_id, map_index, page)
        if "instance" in panel:
            panel |= panels.of_instance(call, panel, tab, try_number, find, at)
    else:
        panel = panels.of_run(call, named) if named else panels.of_dag(call, context["dag"])

    if view == "grid":
        context |= _grid(tx, root, columns) | {"total": total, "skip": skip, "count": runs}
    else:
        context |= _neighbours(tx, run)
        context |= _graph(tx, graph, root, run) if view == "graph" else _gantt(tx, graph, run)
    links = Links(Reader(call), dag_id, run)
    chosen = {"task": task_id or group_id, "index": map_index, "run": run if named or task_id or group_id else None}
    return render(call, "dag.html", **context, view=view, run=run, links=links, chosen=chosen, panel=panel)


def _grid(tx: Transaction, root: Item, columns: list[RunRecord]) -> dict[str, Any]:
    run_ids = [run.id for run in columns]
    states = States(overviews.task_states(tx, run_ids))
    gone = sorted(set(states.task_ids) - set(root.task_ids))  # From earlier versions of the DAG.
    rows = []
    for item in (*root.shown(), *(Item(task_id, task_id, task=TaskSpec(task_id=task_id)) for task_id in gone)):
        rows.append((item, -1, pictures.cells(states.by_run(item), columns)))
        if item.task and item.is_open:
            indexes: defaultdict[int, dict[int, str]] = defaultdict(dict)
            for run, index, state in overviews.index_states(tx, run_ids, item.id, _MOST_INDEXES):
                indexes[index][run] = state
            rows += [(item, index, pictures.cells(indexes[index], columns)) for index in sorted(indexes)]
    return {"columns": columns, "rows": rows, "cell": pictures.CELL}


def _neighbours(tx: Transaction, run: RunRecord | None) -> dict[str, RunRecord | None]:
    place = overviews.runs_after(tx, run) if run else 0
    older = newest_runs(tx, run.dag_id, 1, place + 1)[0] if run else []
    newer = newest_runs(tx, run.dag_id, 1, place - 1)[0] if run and place else []
    return {"older": next(iter(older), None), "newer": next(iter(newer), None)}


def _graph(tx: Transaction, graph: Graph, root: Item, run: RunRecord | None) -> dict[str, Any]:
    states = States(overviews.task_states(tx, [run.id] if run else []))
    drawing, labels = pictures.graph_drawing(graph, root)
    nodes = [
        (item, drawing.boxes[item.id], states.by_run(item).get(run.id if run else 0), pictures.operator_of(item))
        for item in root.shown()
    ]
    return {"drawing": drawing, "labels": labels, "nodes": nodes}


def _gantt(tx: Transaction, graph: Graph, run: RunRecord | None) -> dict[str, Any]:
    latest, earlier = (instances.of_run(tx, run.id), overviews.earlier_tries(tx, run.id)) if run else ([], [])
    return {"chart": pictures.gantt(graph, latest, earlier, tx.now), "most": _MOST_BARS}

"""The list of DAGs."""

from __future__ import annotations

from typing import Any, Literal

from starlette.responses import Response

from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Count, Texts
from downwind.api.routing import Routes
from downwind.store import dag_files, dags, overviews
from downwind.store.listings.dags import DAGS, IMPORT_ERRORS, TAGS, display_names
from downwind.store.listings.filters import Pattern
from downwind.store.listings.paging import Wanted
from downwind.ui.rendering import paged, render

routes = Routes("DAGs", prefix="")

_RUNS_IN_A_STRIP = 14
_SHOWN: dict[str, dict[str, Any]] = {
    "": {},
    "active": {"paused": False},
    "paused": {"paused": True},
    "failed": {"last_dag_run_state": "failed"},
    "running": {"dag_run_state": ["running"]},
    "gone": {"is_stale": True},
}
_ORDERS = {"": "dag_id", "next": "next_dagrun", "last": "-last_run_start_date"}


def nothing_found(call: Call) -> dict[str, Any]:
    """Where DAGs were looked for."""
    skipped = [file for file in dag_files.every(call.tx) if file.skipped] if call.visible is None else []
    return {"folder": call.settings.dag_sources, "exists": not call.settings.lacks_dags_folder, "skipped": skipped}


@routes.get("/dags", Can.READ_DAGS, checks_dags=True)
def dag_list(
    call: Call,
    q: Pattern = "",
    tag: Texts | None = None,
    show: Literal["", "active", "paused", "failed", "running", "gone"] = "",
    sort: Literal["", "next", "last"] = "",
    page: Count = 1,
) -> Response:
    tx, tags = call.tx, list(filter(None, tag or ()))
    filters = {"is_stale": False, "id_or_name": q.strip(), "all_tags": tags} | _SHOWN[show]
    found = overviews.DAG_SEARCH.page(tx, paged(call, page, filters, _ORDERS[sort]))
    rows = [
        (dag, dags.graph(tx, dag.version_id).spec, overviews.recent_runs(tx, dag.dag_id, _RUNS_IN_A_STRIP))
        for dag in (row.dag for row in found.rows)
    ]
    return render(
        call,
        "dags.html",
        rows=rows,
        total=found.total,
        strip=_RUNS_IN_A_STRIP,
        tags=TAGS.page(tx, Wanted(limit=500, visible=call.visible)).rows,
        chosen_tags=tags,
        broken=IMPORT_ERRORS.page(tx, Wanted(limit=1, visible=call.visible)).total,
        searched=None if rows or q or tags or show or page > 1 else nothing_found(call),
    )


@routes.get("/ui/dag-names", Can.READ_DAGS, checks_dags=True)
def dag_names(call: Call) -> dict[str, str]:
    """For the palette."""
    found = DAGS.page(call.tx, Wanted({"is_stale": False}, visible=call.visible)).rows
    return display_names(call.tx, [row.dag.dag_id for row in found])

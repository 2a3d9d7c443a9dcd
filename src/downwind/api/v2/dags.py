"""DAGs."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from downwind.actions import dags, edits, lookup
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Body, Mask, Text
from downwind.api.routing import Routes
from downwind.api.shapes import dags as shapes
from downwind.api.shapes.dags import DAGDetailsResponse, DAGResponse
from downwind.core.errors import Conflict
from downwind.core.states import RunState
from downwind.store import users
from downwind.store.listings.dags import DAGS, TAGS, DagRow, display_names
from downwind.store.listings.paging import Page, Wanted
from downwind.store.listings.runs import counts_by_state

routes = Routes("DAG")

NOT_ASKED = ("dag_id", "all_tags", "is_stale")


class DAGPatchBody(Body):
    is_paused: bool


class DAGCollectionResponse(Struct):
    dags: list[DAGResponse]
    total_entries: int


class DAGTagCollectionResponse(Struct):
    tags: list[str]
    total_entries: int


class DagStatsStateResponse(Struct):
    state: RunState
    count: int


class DagStatsResponse(Struct):
    dag_id: str
    dag_display_name: str
    stats: list[DagStatsStateResponse]


class DagStatsCollectionResponse(Struct):
    dags: list[DagStatsResponse]
    total_entries: int


def row_of(call: Call, dag_id: str) -> DagRow:
    return DAGS.every(call.tx, dag_id=lookup.dag(call.tx, dag_id).dag_id)[0]


def page_of(call: Call, wanted: Wanted, tags_match_mode: str, exclude_stale: bool) -> Page[DagRow]:
    if tags_match_mode == "all":
        wanted.filters["all_tags"] = wanted.filters.pop("tags")
    wanted.filters["is_stale"] = False if exclude_stale else None
    return DAGS.page(call.tx, wanted)


@routes.get("/dags", Can.READ_DAGS, listing=DAGS, without=NOT_ASKED)
def get_dags(
    call: Call,
    wanted: Wanted,
    tags_match_mode: Literal["any", "all"] = "any",
    exclude_stale: bool = True,
    is_favorite: bool | None = None,
) -> DAGCollectionResponse:
    if is_favorite is not None:
        wanted.filters["favored_by" if is_favorite else "not_favored_by"] = call.user.username
    page = page_of(call, wanted, tags_match_mode, exclude_stale and not wanted.filters["has_import_errors"])
    return DAGCollectionResponse([shapes.dag(call.tx, row) for row in page.rows], page.total)


@routes.patch("/dags", Can.EDIT_DAGS, listing=DAGS, without=NOT_ASKED)
def patch_dags(
    call: Call,
    wanted: Wanted,
    body: DAGPatchBody,
    update_mask: Mask = None,
    tags_match_mode: Literal["any", "all"] = "any",
    exclude_stale: bool = True,
) -> DAGCollectionResponse:
    """Pause or unpause one page of DAGs. Without a pattern for their ids, it matches none: `~` matches all."""
    body.given(update_mask)
    if wanted.filters["dag_id_pattern"] is None and wanted.filters["dag_id_prefix_pattern"] is None:
        return DAGCollectionResponse([], 0)
    page = page_of(call, wanted, tags_match_mode, exclude_stale)
    for row in page.rows:
        call.require(row.dag.dag_id)
    rows = [row._replace(dag=dags.set_paused(call.tx, row.dag.dag_id, body.is_paused)) for row in page.rows]
    return DAGCollectionResponse([shapes.dag(call.tx, row) for row in rows], page.total)


@routes.get("/dags/{dag_id}", Can.READ_DAGS)
def get_dag(call: Call, dag_id: Text) -> DAGResponse:
    return shapes.dag(call.tx, row_of(call, dag_id))


@routes.get("/dags/{dag_id}/details", Can.READ_DAGS)
def get_dag_details(call: Call, dag_id: Text) -> DAGDetailsResponse:
    row = row_of(call, dag_id)
    counts = counts_by_state(call.tx, [dag_id], only=RunState.RUNNING).get(dag_id)
    is_favorite = bool(DAGS.first(call.tx, dag_id=dag_id, favored_by=call.user.username))
    return shapes.details(call.tx, row, is_favorite=is_favorite, active_runs=counts[RunState.RUNNING] if counts else 0)


@routes.patch("/dags/{dag_id}", Can.EDIT_DAGS)
def patch_dag(call: Call, dag_id: Text, body: DAGPatchBody, update_mask: Mask = None) -> DAGResponse:
    dags.set_paused(call.tx, dag_id, body.given(update_mask)["is_paused"])
    return get_dag(call, dag_id)


@routes.delete("/dags/{dag_id}", Can.DELETE_DAGS)
def delete_dag(call: Call, dag_id: Text) -> None:
    """Delete a DAG's history. If its file still defines it, it comes back as a new DAG."""
    edits.delete_dag(call.tx, dag_id)


@routes.post("/dags/{dag_id}/favorite", Can.READ_DAGS, status=204)
def favorite_dag(call: Call, dag_id: Text) -> None:
    users.favor(call.tx, call.user.username, lookup.dag(call.tx, dag_id).dag_id)


@routes.post("/dags/{dag_id}/unfavorite", Can.READ_DAGS, status=204)
def unfavorite_dag(call: Call, dag_id: Text) -> None:
    if not users.unfavor(call.tx, call.user.username, lookup.dag(call.tx, dag_id).dag_id):
        raise Conflict(f"The DAG {dag_id!r} is not among your favorites.")


@routes.get("/dagTags", Can.READ_DAGS, listing=TAGS)
def get_dag_tags(call: Call, wanted: Wanted) -> DAGTagCollectionResponse:
    page = TAGS.page(call.tx, wanted)
    return DAGTagCollectionResponse(page.rows, page.total)


@routes.get("/dagStats", Can.READ_DAGS, checks_dags=True)
def get_dag_stats(call: Call, dag_ids: list[Text] | None = None) -> DagStatsCollectionResponse:
    """How many runs each DAG has in each state."""
    chosen = (
        call.visible if dag_ids is None else {one for one in dag_ids if call.visible is None or one in call.visible}
    )
    counts = counts_by_state(call.tx, chosen)
    names = display_names(call.tx, counts)
    stats = [
        DagStatsResponse(
            dag_id, names[dag_id], [DagStatsStateResponse(state, counts[dag_id][state]) for state in RunState]
        )
        for dag_id in sorted(counts)
    ]
    return DagStatsCollectionResponse(stats, len(stats))

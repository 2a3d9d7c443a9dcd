"""Runs: listing, triggering, marking, deleting and waiting for them."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType, field
from starlette.responses import StreamingResponse

from downwind.actions import edits, lookup, reruns, runs, xcoms
from downwind.actions.access import Can
from downwind.api.batches import BatchBody
from downwind.api.bulk import Bulk, BulkBody, BulkResponse
from downwind.api.calls import Call
from downwind.api.inputs import Body, Mask, Note, Text, Texts, When
from downwind.api.routing import EVERY, Routes
from downwind.api.shapes import runs as shapes
from downwind.api.shapes.runs import DAGRunCollectionResponse, DAGRunResponse
from downwind.api.v2.partitions import bound_partition_days
from downwind.core import wire
from downwind.core.errors import Invalid, NotFound
from downwind.core.records import RunRecord
from downwind.core.schedules import Interval
from downwind.core.states import RunState, RunType
from downwind.store.listings.paging import Wanted
from downwind.store.listings.runs import RUNS

routes = Routes("DagRun")

RUN = "/dags/{dag_id}/dagRuns/{dag_run_id}"
_SHORTEST_POLL = 0.05


class RunBody(Body):
    dag_run_id: Text | None = None
    logical_date: When | None = None
    data_interval_start: When | None = None
    data_interval_end: When | None = None
    run_after: When | None = None
    conf: dict[str, Any] | None = None
    note: Note | None = None
    partition_key: Text | None = None

    def __post_init__(self) -> None:
        start, end = self.data_interval_start, self.data_interval_end
        if (start is None) != (end is None):
            raise ValueError("Give both data_interval_start and data_interval_end, or neither")
        if start and end and start > end:
            raise ValueError("data_interval_start must not be after data_interval_end")

    def trigger(self, call: Call, dag_id: str, run_type: RunType = RunType.MANUAL) -> RunRecord:
        start, end = self.data_interval_start, self.data_interval_end
        wanted = runs.Trigger(
            dag_id=dag_id,
            triggered_by=call.request.scope.get("via", "rest_api"),
            run_type=run_type,
            user=call.user.username,
            run_id=self.dag_run_id,
            logical_date=self.logical_date,
            run_after=self.run_after,
            interval=Interval(start, end) if start and end else None,
            conf=self.conf or {},
            note=self.note,
            partition_key=self.partition_key,
        )
        record = runs.trigger(call.tx, wanted)
        call.run_id = record.run_id
        return record


class DAGRunPatchBody(Body):
    state: Literal["queued", "success", "failed"] | None = None
    note: Note | UnsetType | None = UNSET

    def apply(self, call: Call, dag_id: str, run_id: str, update_mask: Mask) -> RunRecord:
        given = self.given(update_mask)
        if "note" in given:
            edits.note_run(call.tx, dag_id, run_id, given["note"])
        if given.get("state"):
            reruns.mark_run(call.tx, dag_id, run_id, RunState(given["state"]), f"{call.user.username} marked the run")
        return lookup.run(call.tx, dag_id, run_id)


class BulkDAGRunBody(DAGRunPatchBody, kw_only=True):
    dag_run_id: Text
    dag_id: Text | None = None


class DAGRunsBatchBody(BatchBody):
    state: Annotated[list[RunState], Meta(max_length=100)] | None = field(name="states", default=None)
    conf_contains: Text | None = None


def named_dag(call: Call, in_address: str, in_entity: str | None, permission: Can | None = None) -> str:
    """The DAG that one entity of a bulk request is about, once the caller is known to be allowed to touch it."""
    dag_id = in_entity or in_address
    if dag_id == EVERY or in_address not in (EVERY, dag_id):
        raise Invalid(f"An entity's dag_id must be the one in the address, or be given if that is {EVERY}.")
    call.require(dag_id, permission)
    return dag_id


def _page(call: Call, dag_id: str, wanted: Wanted) -> DAGRunCollectionResponse:
    if dag_id != EVERY:
        wanted.filters["dag_id"] = lookup.dag(call.tx, dag_id).dag_id
    bound_partition_days(call, dag_id, wanted)
    page = RUNS.page(call.tx, wanted)
    paging = shapes.paging(page, by_cursor=wanted.cursor is not None)
    return DAGRunCollectionResponse(dag_runs=shapes.runs(call.tx, page.rows), **paging)


@routes.get("/dags/{dag_id}/dagRuns", Can.READ_DAGS, listing=RUNS)
def get_dag_runs(call: Call, dag_id: Text, wanted: Wanted) -> DAGRunCollectionResponse:
    return _page(call, dag_id, wanted)


@routes.post("/dags/{dag_id}/dagRuns/list", Can.READ_DAGS, reads=True, checks_dags=True)
def get_list_dag_runs_batch(call: Call, dag_id: Text, body: DAGRunsBatchBody) -> DAGRunCollectionResponse:
    return _page(call, dag_id, body.wanted(call))


@routes.post("/dags/{dag_id}/dagRuns", Can.TRIGGER_RUNS)
def trigger_dag_run(call: Call, dag_id: Text, body: RunBody) -> DAGRunResponse:
    return shapes.run(call.tx, body.trigger(call, dag_id))


@routes.get(RUN, Can.READ_DAGS)
def get_dag_run(call: Call, dag_id: Text, dag_run_id: Text) -> DAGRunResponse:
    return shapes.run(call.tx, lookup.run(call.tx, dag_id, dag_run_id))


@routes.patch(RUN, Can.EDIT_DAGS)
def patch_dag_run(
    call: Call, dag_id: Text, dag_run_id: Text, body: DAGRunPatchBody, update_mask: Mask = None
) -> DAGRunResponse:
    return shapes.run(call.tx, body.apply(call, dag_id, dag_run_id, update_mask))


@routes.delete(RUN, Can.DELETE_RUNS)
def delete_dag_run(call: Call, dag_id: Text, dag_run_id: Text) -> None:
    runs.delete(call.tx, dag_id, dag_run_id)


class _BulkRuns(Bulk[BulkDAGRunBody]):
    def __init__(self, call: Call, dag_id: str) -> None:
        super().__init__(call)
        self._dag_id = dag_id

    def update(self, entity: BulkDAGRunBody, update_mask: Mask) -> list[str]:
        dag_id = named_dag(self.call, self._dag_id, entity.dag_id)
        entity.apply(self.call, dag_id, entity.dag_run_id, update_mask)
        return [f"{dag_id}.{entity.dag_run_id}"]

    def delete(self, entity: str | BulkDAGRunBody) -> list[str]:
        entity = BulkDAGRunBody(dag_run_id=entity) if isinstance(entity, str) else entity
        dag_id = named_dag(self.call, self._dag_id, entity.dag_id, Can.DELETE_RUNS)
        runs.delete(self.call.tx, dag_id, entity.dag_run_id)
        return [f"{dag_id}.{entity.dag_run_id}"]


@routes.patch("/dags/{dag_id}/dagRuns", Can.EDIT_DAGS, checks_dags=True)
def bulk_dag_runs(call: Call, dag_id: Text, body: BulkBody[BulkDAGRunBody]) -> BulkResponse:
    return _BulkRuns(call, dag_id).perform(body)


@routes.get(f"{RUN}/wait", Can.READ_DAGS, media_type="application/x-ndjson")
def wait_dag_run_until_finished(
    call: Call,
    dag_id: Text,
    dag_run_id: Text,
    interval: Annotated[float, Meta(gt=0, le=86400)],
    result: Texts | None = None,
) -> StreamingResponse:
    """A line with the run's state every `interval` seconds. The last has its results, or those of `result` tasks."""
    lookup.run(call.tx, dag_id, dag_run_id)

    def look() -> dict[str, Any]:
        with call.database.read() as tx:
            record = lookup.run(tx, dag_id, dag_run_id)
            if record.end_date and (
                found := xcoms.returned(tx, record, result) if result else xcoms.results(tx, record)
            ):
                return {"state": record.state, "results": found}
            return {"state": record.state}

    async def lines() -> AsyncIterator[bytes]:
        while True:
            try:
                news = await asyncio.to_thread(look)
            except NotFound:
                return
            yield wire.line(news)
            if news["state"] in (RunState.SUCCESS, RunState.FAILED):
                return
            await asyncio.sleep(max(interval, _SHORTEST_POLL))

    return StreamingResponse(lines())  # Airflow's client refuses the reply if it names its type.

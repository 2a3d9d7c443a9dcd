"""The audit log."""

from __future__ import annotations

from datetime import datetime

from msgspec import Struct

from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Int
from downwind.api.routing import Routes
from downwind.core.errors import NotFound
from downwind.store.audit import ENTRIES, Entry
from downwind.store.listings.dags import display_names
from downwind.store.listings.paging import Wanted

routes = Routes("Event Log")


class EventLogResponse(Struct, kw_only=True):
    event_log_id: int
    when: datetime
    dag_id: str | None
    task_id: str | None
    run_id: str | None
    map_index: int | None
    try_number: int | None = None
    event: str
    logical_date: datetime | None = None
    owner: str | None
    extra: str | None
    dag_display_name: str | None
    task_display_name: str | None


class EventLogCollectionResponse(Struct):
    event_logs: list[EventLogResponse]
    total_entries: int


def _shown(call: Call, entries: list[Entry]) -> list[EventLogResponse]:
    names = display_names(call.tx, {entry.dag_id for entry in entries if entry.dag_id})
    return [
        EventLogResponse(
            event_log_id=entry.id,
            when=entry.at,
            dag_id=entry.dag_id,
            task_id=entry.task_id,
            run_id=entry.run_id,
            map_index=entry.map_index,
            event=entry.event,
            owner=entry.owner,
            extra=entry.extra,
            dag_display_name=names.get(entry.dag_id or ""),
            task_display_name=entry.task_id,
        )
        for entry in entries
    ]


@routes.get("/eventLogs", Can.READ_AUDIT_LOG, listing=ENTRIES)
def get_event_logs(call: Call, wanted: Wanted) -> EventLogCollectionResponse:
    page = ENTRIES.page(call.tx, wanted)
    return EventLogCollectionResponse(_shown(call, page.rows), page.total)


@routes.get("/eventLogs/{event_log_id}", Can.READ_AUDIT_LOG)
def get_event_log(call: Call, event_log_id: Int) -> EventLogResponse:
    for entry in _shown(call, ENTRIES.every(call.tx, id=event_log_id)):
        return entry
    raise NotFound(f"The audit log has no entry {event_log_id}.")

"""Deadlines, with the runs that they belong to."""

from __future__ import annotations

from sqlalchemy import select

from downwind.store.deadlines import from_row
from downwind.store.listings import filters as f
from downwind.store.listings.paging import Listing
from downwind.store.tables import deadlines, runs

_PLACED = deadlines.join(runs, (deadlines.c.run == runs.c.id) & deadlines.c.due_at.is_not(None))

DEADLINES = Listing(
    table=_PLACED,
    query=select(deadlines, runs.c.dag_id, runs.c.run_id).select_from(_PLACED),
    read=lambda row: (from_row(row), row["dag_id"], row["run_id"]),
    identity=[deadlines.c.deadline_id],
    within=runs.c.dag_id.in_,
    filters={
        "dag_id": f.equal(runs.c.dag_id),
        "run": f.equal(deadlines.c.run, None),
        "missed": f.equal(deadlines.c.missed, bool),
        **f.ranged("deadline_time", deadlines.c.due_at),
        **f.ranged("last_updated_at", deadlines.c.updated_at),
    },
    orders={
        "id": deadlines.c.deadline_id,
        "deadline_time": deadlines.c.due_at,
        "created_at": deadlines.c.created_at,
        "last_updated_at": deadlines.c.updated_at,
        "missed": deadlines.c.missed,
        "alert_name": deadlines.c.spec,  # Its JSON begins with the name.
        "dag_id": runs.c.dag_id,
        "dag_run_id": runs.c.run_id,
    },
    default_order=["deadline_time"],
)

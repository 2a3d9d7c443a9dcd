"""The home page: what needs attention now."""

from __future__ import annotations

from starlette.responses import Response

from downwind.actions import attention, warnings, why
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.routing import Routes
from downwind.api.v2.health import jobs
from downwind.api.v2.pools import get_pools
from downwind.core.states import RunState
from downwind.store import overviews
from downwind.store.listings.dags import DAGS, IMPORT_ERRORS
from downwind.store.listings.paging import Wanted
from downwind.store.listings.runs import RUNS
from downwind.ui.pages.dags import nothing_found
from downwind.ui.rendering import render

routes = Routes("Home", prefix="")

_MOST = 20


@routes.get("/", Can.READ_DAGS, checks_dags=True)
def home(call: Call) -> Response:
    tx, visible = call.tx, call.visible
    failures, failing = attention.failures(tx, visible, _MOST)
    running = RUNS.page(tx, Wanted({"state": [RunState.RUNNING]}, ["-start_date"], 6, visible=visible)).rows
    has_dags = DAGS.page(tx, Wanted(limit=1, visible=visible)).total
    pools = get_pools(call, Wanted()).pools if visible is None else []
    return render(
        call,
        "home.html",
        outage=why.outage(tx),
        counts=overviews.run_counts(tx, visible, tx.now - attention.LATELY),
        failures=failures,
        failing=failing,
        waits=attention.waits(tx, visible),
        broken=IMPORT_ERRORS.page(tx, Wanted(limit=_MOST, order_by=["filename"], visible=visible)),
        warnings=[one for one in warnings.find(tx) if visible is None or one.dag_id in visible],
        running=running,
        progress=overviews.progress(tx, [run.id for run in running]),
        jobs=jobs(tx),
        pools=sorted(pools, key=lambda pool: -pool.occupied_slots - pool.scheduled_slots)[:6],
        searched=None if has_dags else nothing_found(call),
    )

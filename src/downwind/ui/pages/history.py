"""Lists of runs, and a DAG's other pages: durations, calendar, backfills, code and docs."""

from __future__ import annotations

from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta
from statistics import median
from typing import Annotated, Literal

from msgspec import Meta
from starlette.responses import Response

from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Count, Text
from downwind.api.routing import Routes
from downwind.api.v2 import files
from downwind.core.errors import NotFound
from downwind.store import overviews
from downwind.store.listings.dags import VERSIONS
from downwind.store.listings.filters import Pattern
from downwind.store.listings.paging import Wanted
from downwind.store.listings.runs import BACKFILLS, RUNS
from downwind.ui import markup, pictures
from downwind.ui.outline import leading
from downwind.ui.pages.dag import heading, newest_runs
from downwind.ui.rendering import Reader, paged, render

routes = Routes("History", prefix="")

_RUNS_IN_A_TREND = 60
_MOST_TRENDS = 50


@routes.get("/runs", Can.READ_DAGS, checks_dags=True)
@routes.get("/dags/{dag_id}/runs", Can.READ_DAGS, name="runs_of_dag")
def run_list(
    call: Call,
    dag_id: Text | None = None,
    q: Pattern = "",
    state: Literal["", "queued", "running", "success", "failed"] = "",
    day: date | None = None,
    page: Count = 1,
) -> Response:
    if dag_id:
        call.require(dag_id)
    filters: dict[str, object] = {"dag_id": dag_id, "state": state and [state]}
    filters["run_id_pattern" if dag_id else "dag_id_pattern"] = q.strip()
    if day and 1 < day.year < 9999:
        midnight = datetime.combine(day, time(), Reader(call).zone)
        filters |= {"run_after_gte": midnight, "run_after_lt": midnight + timedelta(days=1)}
    found = RUNS.page(call.tx, paged(call, page, filters, "-run_after" if dag_id else "-id"))
    progress = overviews.progress(call.tx, [run.id for run in found.rows])
    context = heading(call, dag_id) if dag_id else {"dag": None}
    return render(call, "runs.html", **context, found=found, progress=progress, day=day)


@routes.get("/dags/{dag_id}/durations", Can.READ_DAGS)
def durations(call: Call, dag_id: Text) -> Response:
    context, reader = heading(call, dag_id), Reader(call)
    ended = [run for run in newest_runs(call.tx, dag_id, _RUNS_IN_A_TREND)[0] if run.start_date and run.end_date]
    seconds = [reader.seconds(run) or 0 for run in ended]
    by_task = overviews.task_seconds(call.tx, [run.id for run in ended])
    trends = [(task_id, [taken[run.id] for run in ended if run.id in taken]) for task_id, taken in by_task.items()]
    slowest = sorted(((median(series), task_id, series) for task_id, series in trends), reverse=True)
    shown = slowest[:_MOST_TRENDS]
    usage = overviews.task_usage(call.tx, [run.id for run in ended], [task_id for _, task_id, _ in shown])
    highest = max([*seconds, 0.001])
    return render(
        call,
        "durations.html",
        **context,
        bars=list(zip(ended, seconds, strict=True)),
        typical=median(seconds or [0]),
        highest=highest,
        ticks=pictures.ticks(highest),
        trends=shown,
        usage={task_id: [used[run.id] for run in ended if run.id in used] for task_id, used in usage.items()},
        task_count=len(slowest),
    )


@routes.get("/dags/{dag_id}/calendar", Can.READ_DAGS)
def calendar(call: Call, dag_id: Text, year: Annotated[int, Meta(ge=3, le=9997)] | None = None) -> Response:
    """Twelve months, newest first. The last is the month of the latest run, in that year or another."""
    context, zone = heading(call, dag_id), Reader(call).zone
    latest = next((run.run_after for run in overviews.recent_runs(call.tx, dag_id, 1)), call.tx.now).astimezone(zone)
    year = year or latest.year
    start, end = (datetime(one + latest.month // 12, latest.month % 12 + 1, 1, tzinfo=zone) for one in (year - 1, year))
    counts: defaultdict[date, Counter[str]] = defaultdict(Counter)
    for moment, state, count in overviews.runs_over_time(call.tx, dag_id, start, end):
        counts[moment.astimezone(zone).date()][state] += count
    months = defaultdict(list)
    for day in (start.date() + timedelta(days=number) for number in range((end - start).days)):
        months[day.month].append((day, leading(counts[day]), counts[day]))
    total = sum(counts.values(), Counter[str]())
    return render(call, "calendar.html", **context, year=year, months=list(months.values())[::-1], counts=total)


@routes.get("/dags/{dag_id}/backfills", Can.READ_DAGS)
def backfills(call: Call, dag_id: Text, page: Count = 1) -> Response:
    context = heading(call, dag_id)
    found = BACKFILLS.page(call.tx, paged(call, page, {"dag_id": dag_id}, "-id"))
    return render(call, "backfills.html", **context, found=found, progress=overviews.backfill_progress(call.tx, dag_id))


@routes.get("/dags/{dag_id}/code", Can.READ_DAGS)
def code(call: Call, dag_id: Text, version: Count | None = None) -> Response:
    context = heading(call, dag_id)
    versions = VERSIONS.page(call.tx, Wanted({"dag_id": dag_id}, ["-version_number"])).rows
    shown = next((one for one in versions if version in (None, one.number)), None)
    if shown is None:
        raise NotFound(f"The DAG {dag_id!r} has no version {version}.")
    text = files.get_dag_source(call, dag_id, shown.number)
    assert isinstance(text, files.DAGSourceResponse)
    return render(
        call, "code.html", **context, versions=versions, shown=shown, lines=markup.python_lines(text.content or "")
    )


@routes.get("/dags/{dag_id}/docs", Can.READ_DAGS)
def docs(call: Call, dag_id: Text) -> Response:
    return render(call, "docs.html", **heading(call, dag_id))

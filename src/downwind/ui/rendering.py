"""From a template to a response, for one reader: their addresses, their time zone, and what they may do."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote, urlencode
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse

from downwind import __version__
from downwind.actions import access
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.core.reasons import name_of
from downwind.core.records import Instance, RunRecord
from downwind.store import overviews
from downwind.store.listings.paging import Wanted
from downwind.ui import files, log_files, markup, words

PAGE_SIZE = 50

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC")
_COMMAND = re.compile(r"`([^`]+)`")


def path_of(*steps: object) -> str:
    return "/" + "/".join(quote(str(step), safe=":+") for step in steps)


def paged(call: Call, page: int, filters: dict[str, Any], *order_by: str) -> Wanted:
    """An empty field of a search form filters nothing."""
    given = {name: value for name, value in filters.items() if value not in ("", [])}
    return Wanted(given, order_by, PAGE_SIZE, min(max(page - 1, 0), 10**6) * PAGE_SIZE, visible=call.visible)


class Reader:
    """Templates know this as `ui`."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._allowed: dict[Can, frozenset[str] | None] = {}
        self.user = getattr(call, "user", None)
        self.prefix: str = call.request.scope["prefix"]
        self.path: str = call.request.scope["path"]
        self.query = call.request.query_params
        self.theme = call.request.cookies.get("downwind_theme", "")
        self.now = datetime.now(UTC)

    @cached_property
    def zone(self) -> tzinfo:
        try:
            return ZoneInfo(unquote(self._call.request.cookies.get("downwind_zone", "UTC")))
        except (ZoneInfoNotFoundError, ValueError, OSError):
            return UTC

    def has(self, permission: str) -> bool:
        return self.user is not None and access.has(self.user, Can[permission])

    def may(self, permission: str, dag_id: str | None = None) -> bool:
        can = Can[permission]
        if can not in self._allowed:
            self._allowed[can] = access.dags_for(self._call.tx, self._call.user, can)
        allowed = self._allowed[can]
        return allowed is None or dag_id in allowed

    def needs(self, permission: str, dag_id: str | None = None) -> Markup:
        """The attributes that turn a button off, and say why, for one who may not use it."""
        if self.may(permission, dag_id):
            return Markup()
        return Markup(' disabled title="{}"').format(access.refusal(self._call.user, Can[permission], dag_id))

    def url(self, *steps: object, **query: Any) -> str:
        return self.prefix + path_of(*steps) + _query(query)

    def static(self, name: str) -> str:
        return self.url("static", files.DIGEST, name)

    def here(self, **changes: Any) -> str:
        """This page, with some of its query changed."""
        return self.prefix + self.path + _query({name: self.query.getlist(name) for name in self.query} | changes)

    def run_url(self, run: RunRecord, instance: Instance | None = None, **query: Any) -> str:
        steps: list[object] = ["dags", run.dag_id, "runs", run.run_id]
        if instance:
            steps += ["tasks", instance.task_id, *(("mapped", instance.map_index) if instance.map_index >= 0 else ())]
        return self.url(*steps, **query)

    def clock(self, moment: datetime, form: str = "%Y-%m-%d %H:%M:%S") -> str:
        return moment.astimezone(self.zone).strftime(form)

    def time(self, moment: datetime | None) -> Markup:
        return self._time(moment, self.clock(moment)) if moment else Markup(words.NOTHING)

    def ago(self, moment: datetime | None) -> Markup:
        return self._time(moment, words.relative(moment - self.now)) if moment else Markup(words.NOTHING)

    def _time(self, moment: datetime, text: str) -> Markup:
        full = self.clock(moment, "%a %Y-%m-%d %H:%M:%S %Z")
        return Markup('<time datetime="{}" title="{}">{}</time>').format(moment.isoformat(), full, text)

    def seconds(self, timed: Any) -> float | None:
        """How long a run or a try has taken so far."""
        return max(((timed.end_date or self.now) - timed.start_date).total_seconds(), 0) if timed.start_date else None

    def longest(self, runs: Iterable[RunRecord]) -> float:
        """Never zero, as it is divided by."""
        return max([0.001, *(self.seconds(run) or 0 for run in runs)])

    def took(self, timed: Any) -> str:
        return words.duration(self.seconds(timed))

    def prose(self, sentence: str) -> Markup:
        """A reason, with its moments in the reader's zone and its commands set as code."""

        def local(found: re.Match[str]) -> str:
            try:
                return self.clock(datetime.fromisoformat(f"{found[0][:-4]}Z"), "%Y-%m-%d %H:%M:%S %Z")
            except (ValueError, OverflowError):
                return found[0]

        return Markup(_COMMAND.sub(r"<code>\1</code>", str(escape(_MOMENT.sub(local, sentence)))))


def _query(values: dict[str, Any]) -> str:
    text = urlencode({name: value for name, value in values.items() if value not in (None, "")}, doseq=True)
    return f"?{text}" if text else ""


_TEMPLATES = Environment(
    loader=PackageLoader("downwind.ui"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals |= {
    "MOST_MATCHES": log_files.MOST_MATCHES,
    "version": __version__,
    "PAGE_SIZE": PAGE_SIZE,
    "STATES": words.STATES,
}
_TEMPLATES.filters |= {
    "counted": words.counted,
    "duration": words.duration,
    "markdown": markup.markdown,
    "name": name_of,
    "own_frame": markup.own_frame,
    "pretty": words.pretty,
    "schedule": words.schedule,
    "traceback": markup.traceback,
}
_TEMPLATES.tests["web_address"] = markup.is_web_address


def render(call: Call, template: str, /, *, status: int = 200, **context: Any) -> HTMLResponse:
    reader = Reader(call)
    stamp = overviews.stamp(call.tx) if reader.user and status == 200 else ""
    return HTMLResponse(
        _TEMPLATES.get_template(template).render(context, ui=reader, stamp=stamp, status=status), status
    )

"""Keeps the scheduler's picture of the DAG files true: decides what to parse, and when."""

from __future__ import annotations

import os
from functools import cache
from time import monotonic

from downwind.core.messages import Listed, Parsed, Reparse
from downwind.sdk.discovery import Listing
from downwind.sdk.stamps import Use, stamp
from downwind.settings import Settings
from downwind.worker.feeds import Feeds
from downwind.worker.first_start import settle_generation
from downwind.worker.parsing import Parse
from downwind.worker.watch import Watcher
from downwind.worker.work import Site

EVERY_FILE_INTERVAL = 300
WATCHED_SCAN_INTERVAL, UNWATCHED_SCAN_INTERVAL = 5, 0.5
_SETTLE = 0.02
"""Seconds between a change and the scan, in which an editor finishes its save."""
_DATA_INTERVAL = 1
"""The least time between two parses that a data file causes, as one may change all the time."""
_SLOW = 2
"""A parse that has taken this many seconds stops counting against `parsing_processes`, up to a point."""


class Catalog:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._settings = site.settings
        self.feeds = Feeds(site, self._on_change)
        self._watcher = Watcher(site.loop, self._on_change)
        self._listing = Listing()
        self._listed: Listed | None = None
        self._latest: dict[str, Parse] = {}
        self._running: dict[str, Parse] = {}
        self._urgent: dict[str, None] = {}
        self._routine: dict[str, None] = {}
        self._scan_seconds = 0.0
        self._is_closed = False
        self._scan_timer = site.loop.timer(self.scan)
        self._start_timer = site.loop.timer(self._start_more)
        _warn_of_custom_safe_mode(site.settings)

    @property
    def has_backlog(self) -> bool:
        return bool(self._urgent or self._routine)

    def close(self) -> None:
        self._is_closed = True
        for parse in self._running.values():
            parse.abandon()

    def reparse(self, order: Reparse) -> None:
        self._urgent |= dict.fromkeys(order.paths)
        for parse in (*self._latest.values(), *self._running.values()):
            if parse.variables.intersection(order.variables) or parse.connections.intersection(order.connections):
                self._urgent[parse.key] = None
        self.scan()

    def scan(self) -> None:
        if self._is_closed:
            return
        began = monotonic()
        self._scan_timer.start(WATCHED_SCAN_INTERVAL)
        before, self._listing = self._listing, self._list()
        self._announce()
        self._queue_due(has_new_code=(before.files, before.others) != (self._listing.files, self._listing.others))
        self._start_more()
        is_watching_more = self._watch()
        self._scan_seconds = monotonic() - began
        if is_watching_more:  # It may have changed before the watch began.
            self._on_change()
        elif not self._watcher.is_complete:
            self._scan_timer.start_within(max(UNWATCHED_SCAN_INTERVAL, 20 * self._scan_seconds))

    def _on_change(self) -> None:
        self._scan_timer.start_within(max(_SETTLE, 4 * self._scan_seconds))

    def _list(self) -> Listing:
        listing = self.feeds.scan()
        if listing.files and self._settings.airflow_generation is None:
            settle_generation(self._settings, Listing({str(self.feeds.file(key)): () for key in listing.files}))
            self._site.parents.retire_all()
            return self._list()
        return listing

    def _announce(self) -> None:
        listed = Listed(
            tuple(sorted(self._listing.files)), self._listing.skipped, self.feeds.unlisted, dict(self.feeds.faults)
        )
        if listed == self._listed:
            return
        self._listed = listed
        self._site.link.request(listed, topic=Listed)
        for path in self._latest.keys() - self._listing.files.keys():
            file = self._latest.pop(path).path
            self._site.parents.footprints.pop(file, None)
            self._site.parents.forget(file)
        for path in self._running.keys() - self._listing.files.keys():
            self._running.pop(path).abandon()

    def _queue_due(self, has_new_code: bool) -> None:
        look = cache(stamp)
        for path, version in self._listing.files.items():
            parse = self._running.get(path) or self._latest.get(path)
            if parse is None or parse.version != version:
                self._urgent[path] = None
                if path in self._running:  # It may be the hang that this edit puts right.
                    self._running.pop(path).abandon()
                    self._latest.pop(path, None)
            elif has_new_code and parse.has_failed:  # The module that it lacked may have arrived.
                self._routine[path] = None
            elif parse.is_over:
                self._queue_if_due(parse, parse.footprint.changes(look))

    def _queue_if_due(self, parse: Parse, changes: set[Use]) -> None:
        if "code" in changes:
            self._urgent[parse.key] = None
            return
        interval: float = EVERY_FILE_INTERVAL
        if parse.has_failed or parse.footprint.is_volatile:
            interval = min(interval, max(self._settings.reparse_interval, _SETTLE))
        if changes:
            interval = min(interval, max(_DATA_INTERVAL, 5 * (parse.ended_at - parse.began_at)))
        if (wait := parse.ended_at + interval - monotonic()) <= 0:
            self._routine[parse.key] = None
        elif wait < WATCHED_SCAN_INTERVAL:
            self._scan_timer.start_within(max(wait, 20 * self._scan_seconds))

    def _watch(self) -> bool:
        reads = {read for parse in self._latest.values() for read in parse.footprint.reads}
        listed = {read.path for read in reads if read.use == "data" and os.path.isdir(read.path)}
        paths = {*self.feeds.ways_in(), *(read.path for read in reads)}
        return self._watcher.watch({*self._listing.folders, *listed}, paths)

    def _start_more(self) -> None:
        while self._has_room() and (path := self._next_path()):
            self._urgent.pop(path, None)
            self._routine.pop(path, None)
            if path in self._listing.files:
                version, tree = self._listing.files[path], self.feeds.tree_of(path)
                parse = self._running[path] = Parse(self._site, path, version, self._on_parsed, tree)
                parse.start()
        if self.has_backlog:
            self._start_timer.start_within(_SLOW / 4)

    def _has_room(self) -> bool:
        """Files that hang must not hold up the rest until they time out."""
        width = max(self._settings.parsing_processes, 1)
        brisk = sum(monotonic() - parse.began_at < _SLOW for parse in self._running.values())
        return not self._is_closed and brisk < width and len(self._running) < 4 * width

    def _next_path(self) -> str | None:
        waiting = (path for queue in (self._urgent, self._routine) for path in queue)
        return next((path for path in waiting if path not in self._running), None)

    def _on_parsed(self, parse: Parse, parsed: Parsed) -> None:
        self._latest[parse.key] = self._running.pop(parse.key)
        self._site.parents.footprints[parse.path] = parse.footprint
        self._site.link.request(parsed, topic=parse.key)
        self._start_more()
        self._scan_timer.start_within(1 if self._running else _SETTLE)  # To watch what it read.


def _warn_of_custom_safe_mode(settings: Settings) -> None:
    found = settings.sources.find("core", "might_contain_dag_callable")
    if settings.safe_mode and found and found.text and not found.text.endswith("_via_default_heuristic"):
        remedy = "Set [core] dag_discovery_safe_mode = False and leave files out with .airflowignore."
        print(f"{found.origin} is not supported, so the default safe mode applies. {remedy}", flush=True)

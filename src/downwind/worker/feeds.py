"""Follows each bundle to its newest tree, and lists the DAG files of them all."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from downwind.core.addresses import Address
from downwind.core.records import Error
from downwind.sdk.discovery import Listing, Scanner, ignore_syntax
from downwind.settings.bundles import GitBundle
from downwind.worker.loop import Action
from downwind.worker.protocol import Tree
from downwind.worker.swaps import VOLUME_LINK
from downwind.worker.work import Site

_RETRY = 30


class Feeds:
    def __init__(self, site: Site, changed: Action) -> None:
        self.faults: dict[str, str] = {}
        """By git bundle, why its last refresh failed. It stays at the commit that it had."""
        self._site = site
        self._trees = site.trees.newest
        self._scanned: dict[str, Tree] = {}
        self._settings = site.settings
        self._changed = changed
        self._scanners: dict[str, Scanner] = {}
        self._awaited: set[str] = set()
        in_git = self._settings.dag_bundles.keys() - self._settings.local_bundles.keys()
        self._timers = {name: site.loop.timer(self._refresh, name) for name in in_git}

    def refresh_all(self) -> None:
        """For a new leader, whose predecessor may have seen later commits than we have."""
        for timer in self._timers.values():
            timer.start(0)

    @property
    def unlisted(self) -> tuple[str, ...]:
        return tuple(name for name in self._settings.dag_bundles if name not in self._trees)

    def ways_in(self) -> Iterator[str]:
        """The paths that lead to the local bundles, on which any link may be swapped."""
        return (str(folder / VOLUME_LINK) for folder in self._settings.local_bundles.values())

    def tree_of(self, key: str) -> Tree:
        """The one in which the last scan found this file."""
        return self._scanned[Address.of(key).bundle]

    def file(self, key: str) -> Path:
        return self._settings.dags_folder / self.tree_of(key).file(Address.of(key).path)

    def scan(self) -> Listing:
        for name in self._settings.local_bundles.keys() - self._awaited:
            self._awaited.add(name)
            self._site.trees.provide(Address(name), partial(self._take, name), self._site.relay)
        syntax, self._scanned = ignore_syntax(self._settings), dict(self._trees)
        return Listing.of_bundles({name: scanner.scan(syntax) for name, scanner in self._scanners.items()})

    def _refresh(self, name: str) -> None:
        self._site.trees.refresh(name, partial(self._refreshed, name), self._site.relay)

    def _refreshed(self, name: str, result: Tree | Error) -> None:
        bundle = self._settings.dag_bundles[name]
        assert isinstance(bundle, GitBundle)
        wait = self._settings.bundle_refresh_interval if bundle.refresh_interval is None else bundle.refresh_interval
        wait = min(wait, _RETRY) if isinstance(result, Error) else wait
        self._timers[name].start(max(wait, self._settings.bundle_check_interval))
        self._take(name, result)

    def _take(self, name: str, result: Tree | Error) -> None:
        self._awaited.discard(name)
        before = self._trees.get(name), self.faults.pop(name, None)
        if isinstance(result, Error):
            self.faults[name] = result.message
            if result.message != before[1]:
                print(result.message, file=sys.stderr, flush=True)
        elif result != before[0]:
            self._trees[name] = result
            self._scanners[name] = Scanner(self._settings.dags_folder / result.folder, self._settings.safe_mode)
        if before != (self._trees.get(name), self.faults.get(name)):
            self._changed()

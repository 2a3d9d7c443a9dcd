"""Deleting old history, in transactions so short that the scheduler's work goes on between them."""

from __future__ import annotations

import logging
import shutil
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from downwind.actions.needed_runs import Needs
from downwind.core.names import run_log_folder
from downwind.core.records import RunRecord
from downwind.store import cleaning, runs, xcoms
from downwind.store.cleaning import Aging, Scope
from downwind.store.database import Database, Transaction

log = logging.getLogger(__name__)

Kind = Literal["run", "run's XComs", "asset event", "backfill", "DAG version", "audit event"]

EVERYTHING: tuple[Kind, ...] = ("run", "asset event", "backfill", "DAG version", "audit event")
BATCH_SIZE = 200
_LONGEST_BATCH = 0.02
"""Seconds, after which a transaction takes on no more."""


class _Rule(NamedTuple):
    rows: Aging
    reason_to_keep: Callable[[Transaction, int], str | None]
    remove: Callable[[Transaction, int], None]


class Cleaning:
    def __init__(self, database: Database, scope: Scope, *, is_dry: bool = False, keeps_logs: bool = False) -> None:
        self.deleted: Counter[Kind] = Counter()
        self.kept: Counter[tuple[Kind, str]] = Counter()
        """What is old enough, and stays for this reason."""
        self._database, self._is_dry, self._keeps_logs = database, is_dry, keeps_logs
        # There may be too many events to go through under the write lock. A run that makes one later is out of scope.
        with database.read() as tx:
            self._scope = scope._replace(before=min(scope.before, tx.now))
            self._event_sources = cleaning.sources_of_live_events(tx)
        self._as_if_gone: set[int] = set()
        """The runs that a dry run would have deleted."""
        self._rules: dict[Kind, _Rule] = {  # Runs come first, as they hold on to the rest.
            "run": _Rule(cleaning.RUNS, self._keep_run, self._remove_run),
            "run's XComs": _Rule(cleaning.RUNS, self._keep_run, xcoms.wipe_run),
            "asset event": _Rule(cleaning.EVENTS, self._keep_event, cleaning.EVENTS.remove),
            "backfill": _Rule(cleaning.BACKFILLS, self._keep_backfill, cleaning.BACKFILLS.remove),
            "DAG version": _Rule(cleaning.VERSIONS, self._keep_version, cleaning.remove_version),
            "audit event": _Rule(cleaning.AUDIT_LOG, lambda *_: None, cleaning.AUDIT_LOG.remove),
        }

    def batches(self, kinds: Collection[Kind] = EVERYTHING, size: int = BATCH_SIZE) -> Iterator[float]:
        """After each batch, yields the seconds that it took. Stopping at any point is safe."""
        for kind in filter(kinds.__contains__, self._rules):
            after = 0
            while True:
                with self._database.read() as tx:  # This search may be long, so it holds nobody up.
                    old = self._rules[kind].rows.old(tx, self._scope, after, size)
                if not old:
                    break
                began = time.monotonic()
                after = self._clean(kind, old[0], old[-1], size)
                yield time.monotonic() - began

    def _clean(self, kind: Kind, first: int, last: int, size: int) -> int:
        """Returns the id that it got to. All is judged under the write lock, as a run may have been cleared since."""
        rule = self._rules[kind]
        with self._database.read() if self._is_dry else self._database.write() as tx:
            self._needs, stop_at = Needs(tx, self._event_sources), time.monotonic() + _LONGEST_BATCH
            for key in rule.rows.old(tx, self._scope, first - 1, size, last):
                if kind != "run's XComs" or cleaning.has_xcoms(tx, key):
                    self._judge(tx, kind, key)
                if time.monotonic() > stop_at:
                    return key
        return last

    def _judge(self, tx: Transaction, kind: Kind, key: int) -> None:
        if reason := self._rules[kind].reason_to_keep(tx, key):
            self.kept[kind, reason] += 1
            return
        self.deleted[kind] += 1
        if not self._is_dry:
            self._rules[kind].remove(tx, key)
        elif kind == "run":
            self._as_if_gone.add(key)

    def _keep_run(self, tx: Transaction, run: int) -> str | None:
        return self._needs.reason_to_keep(_run(tx, run))

    def _keep_event(self, tx: Transaction, event: int) -> str | None:
        consumers = cleaning.consumers(tx, event)
        if None in consumers:
            return "a DAG has yet to consume it"
        if not consumers <= self._as_if_gone:
            return "a run that stays consumed it"
        return "the latest of its asset" if cleaning.is_latest_event(tx, event) else None

    def _keep_backfill(self, tx: Transaction, backfill: int) -> str | None:
        return "a run of it stays" if self._any_stays(partial(cleaning.runs_of_backfill, tx, backfill)) else None

    def _keep_version(self, tx: Transaction, version: int) -> str | None:
        if cleaning.is_current_version(tx, version):
            return "the latest of its DAG"
        return "a run of it stays" if self._any_stays(partial(cleaning.runs_of_version, tx, version)) else None

    def _any_stays(self, find_runs: Callable[[int], set[int]]) -> bool:
        """Finding one more than are gone is enough to tell."""
        return not find_runs(len(self._as_if_gone) + 1) <= self._as_if_gone

    def _remove_run(self, tx: Transaction, run: int) -> None:
        if not self._keeps_logs:
            record = _run(tx, run)
            folder = tx.settings.logs_folder / run_log_folder(record.dag_id, record.run_id)
            tx.after_commit.append(partial(_remove_logs, folder))
        runs.remove(tx, run)


def _run(tx: Transaction, run: int) -> RunRecord:
    record = runs.get(tx, run)
    assert record
    return record


def _remove_logs(folder: Path) -> None:
    try:
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
    except OSError as error:
        log.warning("The logs in %s could not be deleted: %s", folder, error)

"""Has the worker copy the logs of finished tries to object storage, in batches."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import takewhile
from secrets import token_hex

from downwind.core import wire
from downwind.core.errands import ArchiveLogs, TaskCallback
from downwind.core.journal import Key
from downwind.core.messages import Errand, ErrandDone
from downwind.core.names import log_of, log_path
from downwind.core.states import FINISHED, TaskState
from downwind.store import errands, leases, log_archive
from downwind.store.database import Transaction
from downwind.store.log_archive import Move

log = logging.getLogger(__name__)

_BATCH = 2000
_REST = timedelta(seconds=2)
_LONGEST_REST = timedelta(minutes=5)
_ENDINGS = {*FINISHED, TaskState.UP_FOR_RETRY, TaskState.NONE}


class Archive:
    """It needs no alarm, as each renewal of the lease is a turn."""

    def __init__(self) -> None:
        self._due: datetime | None = None
        self._is_waiting = False
        self._rest = _REST
        self._sent_to = 0
        """The last transition that a batch has covered, whether or not that has arrived."""
        self._owed: dict[str, ArchiveLogs] = {}
        """By the id of its stored errand, each log that has grown since its turn. They go with the next batch."""
        self._paying: list[str] = []

    def owe(self, errand_id: str, job: ArchiveLogs) -> None:
        self._owed[errand_id] = job

    def follow(self, tx: Transaction, job: TaskCallback) -> None:
        """A callback whose file does not load is put off, and may then write to a log that has been archived."""
        name = _log_of_callback(job)
        moves = log_archive.moves_since(tx, of=Key(job.run.id, job.instance.task_id, job.instance.map_index))
        if not any(move.id > self._sent_to and _ended_log(move) == name for move in moves):
            errand_id, debt = token_hex(16), ArchiveLogs((name,), 0)
            errands.add(tx, [Errand(errand_id, "", "", debt)])
            self.owe(errand_id, debt)

    def next_errand(self, tx: Transaction, unfinished: Iterable[Errand]) -> Errand | None:
        if self._is_waiting or (self._due and tx.now < self._due):
            return None
        # A task that was stopped writes on until it is killed, and its callbacks for as long as they take.
        settled = tx.now - _REST - timedelta(seconds=tx.settings.kill_grace)
        jobs = (errand.job for errand in unfinished)
        growing = {_log_of_callback(job) for job in jobs if isinstance(job, TaskCallback)}
        growing.update(lease.log for lease in leases.every(tx) if lease.log)  # A flood may still be on its way.
        moves = log_archive.moves_since(tx, _BATCH)
        ready = list(takewhile(lambda move: move.at <= settled and _ended_log(move) not in growing, moves))
        self._due = tx.now if len(ready) == _BATCH else tx.now + _REST
        self._paying = [errand_id for errand_id, job in self._owed.items() if growing.isdisjoint(job.logs)]
        late = (name for errand_id in self._paying for name in self._owed[errand_id].logs)
        if logs := tuple(dict.fromkeys([*filter(None, map(_ended_log, ready)), *late])):
            self._is_waiting, self._sent_to = True, ready[-1].id if ready else 0
            return Errand(f"archive-{token_hex(8)}", "", "", ArchiveLogs(logs, self._sent_to))
        if ready:
            log_archive.reach(tx, ready[-1].id)
        return None

    def answered(self, tx: Transaction, job: ArchiveLogs, done: ErrandDone) -> None:
        self._is_waiting = False
        if done.error:
            self._due, self._rest = tx.now + self._rest, min(2 * self._rest, _LONGEST_REST)
            where = tx.settings.remote_logs
            log.warning("Logs could not be archived to %s. They are kept, and tried again. %s", where, done.error)
            return
        self._rest = _REST
        if job.reaches:
            log_archive.reach(tx, job.reaches)
        for errand_id in self._paying:
            errands.remove(tx, errand_id)
            del self._owed[errand_id]
        for complaint in wire.decode(done.result, list[str]):
            log.warning("%s", complaint)


def _ended_log(move: Move) -> str | None:
    if not (move.task_id and move.try_number and move.new in _ENDINGS and move.old not in _ENDINGS):
        return None
    return str(log_path(move.dag_id, move.run_id, move.task_id, move.map_index, move.try_number))


def _log_of_callback(job: TaskCallback) -> str:
    return str(log_of(job.run, job.instance))

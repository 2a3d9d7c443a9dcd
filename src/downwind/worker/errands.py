"""Errands: callbacks whose task is no longer there to run them, and questions to users' timetables."""

from __future__ import annotations

from collections import deque

from msgspec import Raw

from downwind.core.errands import (
    ArchiveLogs,
    DeadlineMissed,
    OfRun,
    PlaceDeadline,
    RestoreLog,
    RunCallback,
    TaskCallback,
)
from downwind.core.messages import NULL, Errand, ErrandDone
from downwind.core.records import Error
from downwind.worker.logs import LogFile
from downwind.worker.processes import Process
from downwind.worker.protocol import Done, Notice
from downwind.worker.streams import Stream
from downwind.worker.tracebacks import full_text
from downwind.worker.work import DagWork, Site

CALLBACK_LIMIT = 600
TIMETABLE_LIMIT = 30
_AT_ONCE = 16
_EXIT_LIMIT = 5


class Errands:
    """The errands that this worker has, from their arrival until the scheduler knows that they are done."""

    def __init__(self, site: Site) -> None:
        self.ids: set[str] = set()
        self._site = site
        self._queue: deque[Errand] = deque()
        self._running: set[str] = set()

    def add(self, errand: Errand) -> None:
        if self.lend(errand):
            self.hand_back(errand)

    def lend(self, errand: Errand) -> bool:
        """Leave a new errand to the caller, who must `report` it or `hand_back`. False if it is not new."""
        is_new = errand.id not in self.ids
        self.ids.add(errand.id)
        return is_new

    def hand_back(self, errand: Errand) -> None:
        self._queue.append(errand)
        self._start_more()

    def finish(self, errand: Errand, result: Raw = NULL, error: Error | None = None, has_begun: bool = True) -> None:
        self.report(ErrandDone(errand.id, result, error, has_begun))
        self._running.discard(errand.id)
        self._start_more()

    def report(self, done: ErrandDone, launch_id: str | None = None) -> None:
        self._site.link.request(done, launch_id, lambda _: self.ids.discard(done.id))

    def _start_more(self) -> None:
        while self._queue and len(self._running) < _AT_ONCE:
            errand = self._queue.popleft()
            self._running.add(errand.id)
            _Trip(self._site, errand, self).start()


class _Trip(DagWork):
    """One errand, in a process of its own."""

    def __init__(self, site: Site, errand: Errand, errands: Errands) -> None:
        job, logs = errand.job, site.settings.logs_folder
        super().__init__(
            site, _file_of(errand), errand.dag_id, job.instance.task_id if isinstance(job, TaskCallback) else None
        )
        self._errand = errand
        self._errands = errands
        self._log: LogFile | None = None
        if isinstance(job, TaskCallback):
            self._log = LogFile.of_try(logs, job.run, job.instance)
        elif isinstance(job, RunCallback | DeadlineMissed | PlaceDeadline):
            self._log = LogFile.of_run(logs, job.run)
        self._limit = CALLBACK_LIMIT if self._log or isinstance(job, ArchiveLogs | RestoreLog) else TIMETABLE_LIMIT
        self._timeout = site.loop.timer(self._on_timeout)

    def begin(self, process: Process) -> None:
        process.send(self._errand)
        self._timeout.start(self._limit)

    def fail(self, error: Error) -> None:
        error = self.mask(error)
        if self._log:
            what = "did not finish" if self.has_begun else "could not begin, and is tried again when its file loads"
            self._log.note("ERROR", f"The callback {what}.\n{full_text(error)}")
            self._log.close()
        self._finish(NULL, error)

    def on_output(self, text: str) -> None:
        if self._log and text:
            self._log.write(text)

    def on_notice(self, notice: Notice, line: Stream) -> None:
        if not isinstance(notice, Done):
            super().on_notice(notice, line)
        elif self.process and not self.is_over:
            self.process.flush_output()
            self._timeout.start(_EXIT_LIMIT)
            if notice.error:
                self.fail(notice.error)
            else:
                self._finish(notice.result, None)

    def on_exit(self, process: Process, code: int | None) -> None:
        self._timeout.cancel()
        super().on_exit(process, code)
        if self._log:
            self._log.close()

    def _finish(self, result: Raw, error: Error | None) -> None:
        self.is_over = True
        self._errands.finish(self._errand, result, error, self.has_begun)

    def _on_timeout(self) -> None:
        assert self.process
        self.process.kill()
        if not self.is_over:
            self.fail(Error("TimeoutError", f"It was stopped after {self._limit} seconds."))


def _file_of(errand: Errand) -> str:
    pinned = errand.job.run.pinned_file if isinstance(errand.job, OfRun) else None
    return pinned or errand.path

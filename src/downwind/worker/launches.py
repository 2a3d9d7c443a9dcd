"""One launch, from the scheduler's order until the scheduler has its outcome."""

from __future__ import annotations

import signal
import socket
from collections.abc import Callable
from datetime import UTC, datetime
from time import monotonic
from typing import Protocol

import msgspec
from msgspec.structs import asdict, replace

from downwind.core import wire
from downwind.core.errands import TaskCallback
from downwind.core.exits import describe_exit
from downwind.core.messages import Ended, Errand, ErrandDone, Launch, Progress, Reply
from downwind.core.outcomes import Failed, NotBegun, Outcome, Skipped
from downwind.core.records import Error, Usage
from downwind.worker.errands import CALLBACK_LIMIT
from downwind.worker.ledger import Ledger
from downwind.worker.logs import Log
from downwind.worker.parents import RunParent
from downwind.worker.processes import Process
from downwind.worker.protocol import Done, Finished, Imported, Notice
from downwind.worker.streams import Stream
from downwind.worker.tracebacks import full_text
from downwind.worker.work import DagWork, Site

PROGRESS_DELAY = 0.2
TIMEOUT_MARGIN = 3
"""Seconds that a task has to notice its own timeout, and again to heed the SIGTERM that follows."""
EXIT_LIMIT = 20
"""Seconds that a process has, after its task, for its threads and exit handlers."""
LAST_GRACE = 3
"""Seconds between SIGTERM and SIGKILL for the tasks that a shutdown interrupts."""

_HOSTNAME = socket.gethostname()


class Callbacks(Protocol):
    """Who takes the errand that a launch's end makes due. See `Errands`."""

    def add(self, errand: Errand) -> None: ...
    def lend(self, errand: Errand) -> bool: ...
    def hand_back(self, errand: Errand) -> None: ...
    def report(self, done: ErrandDone, launch_id: str) -> None: ...


class Attempt(DagWork):
    def __init__(
        self,
        site: Site,
        launch: Launch,
        log: Log,
        errands: Callbacks,
        closed: Callable[[Attempt], object],
        ledger: Ledger | None = None,
    ) -> None:
        user = launch.run_as_user or site.settings.default_impersonation
        super().__init__(site, launch.run.pinned_file or launch.path, launch.run.dag_id, launch.instance.task_id, user)
        self.launch, self.launch_id = launch, launch.id
        self.ordered_at = monotonic()
        self.is_recorded = False
        self._errands = errands
        self._ledger = ledger
        self._closed = closed
        self._log = log
        self._progress: Progress | None = None
        self._verdict: Error | None = None
        """Why we are ending it, which outweighs what the task makes of that."""
        self._waiter: tuple[Stream, int] | None = None
        self._errand: Errand | None = None
        self._progress_timer = site.loop.timer(self._send_progress)
        self._timeout = site.loop.timer(self._on_timeout)
        self._killer = site.loop.timer(self._kill)

    def take_from(self, parent: RunParent) -> Process:
        warmer = parent.task_parent(self.launch.run.dag_id, self.launch.instance.task_id)
        if warmer is None:
            return parent.take(self)
        self.on_output(warmer.process.output)  # What the imports printed.
        return warmer.take(self)

    def begin(self, process: Process) -> None:
        if self._ledger and not self._ledger.begin(self.launch.id, self.site.settings.logs_folder / self.launch.log):
            self._kill()
            self.fail(Error("OSError", f"The worker cannot write to {self.site.settings.state_folder}."))
            return
        process.send(self.launch)
        self._log.write("")
        self._note_progress(Progress(hostname=_HOSTNAME))
        if self.launch.timeout is not None:
            self._timeout.start(self.launch.timeout.total_seconds() + TIMEOUT_MARGIN)

    def stop(self, reason: str, grace: float) -> None:
        error = Error("AirflowTaskTerminated", f"The task was stopped: {reason.rstrip('.')}.")
        if self.has_begun:
            self._terminate(error, grace)
        elif not self.is_over:
            self._kill()
            self.fail(error)

    def withdraw(self) -> None:
        """Hand it back, unless the task has begun."""
        if not self.has_begun and not self.is_over:
            self._kill()
            self._end(NotBegun())

    def fail(self, error: Error) -> None:
        error = self.mask(error)
        self._log.note("ERROR", full_text(error))
        self._end(Failed(error))

    def explain_exit(self, process: Process, code: int | None) -> Error:
        if self._verdict is None:
            return super().explain_exit(process, code)
        return replace(self._verdict, message=f"{self._verdict.message} Its process {describe_exit(code)}.")

    def on_output(self, text: str) -> None:
        if text:
            self._log.write(text)

    def on_notice(self, notice: Notice, line: Stream) -> None:
        match notice:
            case Progress() if not self.is_over:
                self._note_progress(notice)
            case Finished() if not self.is_over:
                self._on_finished(notice, line)
            case Imported() if self.run_parent:
                self.run_parent.learn(self.launch.run.dag_id, notice)
            case Done() if self._errand:
                error = notice.error and self.mask(notice.error)
                self._errands.report(ErrandDone(self._errand.id, error=error), self.launch.id)
                self._errand = None
                self._killer.start_within(EXIT_LIMIT)
            case _:
                super().on_notice(notice, line)

    def on_exit(self, process: Process, code: int | None) -> None:
        self._killer.cancel()
        self._waiter = None
        if self._verdict and not self.is_over:  # It must not be started again, even if it never came to life.
            self.fail(self.explain_exit(process, code))
        super().on_exit(process, code)
        if self._errand:
            self._errands.hand_back(self._errand)
            self._errand = None
        self._close_if_done()

    def _on_finished(self, finished: Finished, line: Stream) -> None:
        assert self.process
        self.process.flush_output()
        if finished.waits:
            self._waiter = line, finished.id
        else:
            self._killer.start_within(EXIT_LIMIT)
        try:
            outcome = wire.decode(finished.outcome, Outcome)
        except msgspec.DecodeError as fault:
            self.fail(Error("TypeError", f"The task's result has a value of the wrong type. {fault}"))
            return
        match outcome:
            case Failed(error):
                outcome = replace(outcome, error=self.mask(replace(self._verdict or error, traceback=error.traceback)))
            case NotBegun():  # It would be sent again for ever, and each time hold up all other launches.
                outcome = Failed(Error("ValueError", "The task had begun, but reported that it had not."))
            case Skipped(reason):
                outcome = Skipped(self.process.masker.text(reason))
            case _ if self._verdict and self._verdict.type == "AirflowTaskTimeout":
                outcome = Failed(self._verdict)
        self._end(outcome, finished.usage)

    def _end(self, outcome: Outcome, usage: Usage | None = None) -> None:
        self.is_over = True
        self._timeout.cancel()
        progress = self._take_progress() or Progress()
        progress.usage = usage
        ended = Ended(outcome, datetime.now(UTC), progress, waits=self._waiter is not None)
        if self._ledger:
            self._ledger.end(self.launch.id, ended)
        self.site.link.request(ended, self.launch.id, self._on_recorded)

    def _on_recorded(self, reply: Reply) -> None:
        self.is_recorded = True
        if self._ledger:
            self._ledger.settle(self.launch.id)
        errand: Errand | None = wire.decode(reply.value, Errand | None)
        if errand and self._waiter and isinstance(errand.job, TaskCallback) and self._errands.lend(errand):
            self._errand = errand
        elif errand:
            self._errands.add(errand)
        if self._waiter:
            line, call = self._waiter
            line.send(Reply(call, reply.value) if self._errand else Reply(call))
            self._killer.start_within(CALLBACK_LIMIT if self._errand else EXIT_LIMIT)
        self._close_if_done()

    def _close_if_done(self) -> None:
        if self.is_recorded and not (self.process and self.process.is_alive and self.process.owner is self):
            self._log.close()
            self._closed(self)

    def _note_progress(self, news: Progress) -> None:
        told = {name: value for name, value in asdict(news).items() if value is not None}
        self._progress = replace(self._progress, **told) if self._progress else news
        self._progress_timer.start_within(PROGRESS_DELAY)

    def _take_progress(self) -> Progress | None:
        self._progress_timer.cancel()
        progress, self._progress = self._progress, None
        if progress is None or self.process is None:
            return None
        hide = self.process.masker.value
        return Progress(
            progress.hostname, self.process.pid, hide(progress.rendered_fields), hide(progress.rendered_map_index)
        )

    def _send_progress(self) -> None:
        if progress := self._take_progress():
            self.site.link.request(progress, self.launch.id)

    def _on_timeout(self) -> None:
        assert self.launch.timeout is not None
        message = f"The task ran past its execution_timeout of {self.launch.timeout.total_seconds():g} seconds."
        self._terminate(Error("AirflowTaskTimeout", message), TIMEOUT_MARGIN)

    def _terminate(self, verdict: Error, grace: float) -> None:
        if not (self.process and self.process.is_alive):
            return
        if self._verdict is None and not self.is_over:
            self._verdict = verdict
            self._log.note("ERROR", f"{verdict.message} It gets SIGTERM now, and SIGKILL in {grace:g} seconds.")
            self.process.signal(signal.SIGTERM)
        self._killer.start_within(grace)

    def _kill(self) -> None:
        if self.process:
            self.process.kill()

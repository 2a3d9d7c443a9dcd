"""What launches, errands and parses have in common: each needs a process in which a DAG file has been executed."""

from __future__ import annotations

import os
import pwd
import signal
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from downwind.core import wire
from downwind.core.addresses import Address
from downwind.core.asks import AnyAsk
from downwind.core.errors import Invalid
from downwind.core.exits import describe_exit
from downwind.core.messages import Reply
from downwind.core.records import Error
from downwind.settings import Settings
from downwind.worker.answers import Transcript, confirm
from downwind.worker.footprint import Footprint
from downwind.worker.link import Requests
from downwind.worker.loop import Loop, Watchdog
from downwind.worker.parents import Parents, RunParent
from downwind.worker.processes import Owner, Process, Processes
from downwind.worker.protocol import Become, Load, Loaded, Notice, Question, Tree
from downwind.worker.streams import Stream
from downwind.worker.tags import Tags
from downwind.worker.tracebacks import DUMP_SIGNAL, dumped_traceback
from downwind.worker.trees import Trees

_STARTS, _RESTART_DELAY = 8, 0.05
_TIME_TO_DUMP = 1
_WAITS_FOR_A_SAVE, _TIME_TO_SAVE = 4, 0.3
_SEE_OUTPUT = "The worker's own output says why."


@dataclass(frozen=True)
class Site:
    """The parts of the supervisor that all work needs."""

    settings: Settings
    loop: Loop
    link: Requests
    processes: Processes
    parents: Parents
    trees: Trees

    @classmethod
    def build(cls, settings: Settings, loop: Loop, link: Requests, lock_file: Path, patience: float = 5) -> Site:
        processes = Processes(loop, Tags(lock_file, patience))
        may_fork = sys.platform == "linux" and not settings.fresh_interpreters
        parents = Parents(processes, settings.import_timeout, may_fork)
        return cls(settings, loop, link, processes, parents, Trees(settings, processes, parents))

    def relay(
        self, question: Question, line: Stream, launch_id: str | None = None, transcript: Transcript | None = None
    ) -> AnyAsk | None:
        """Pass an agent's question to the scheduler, and the answer back."""
        try:
            ask: AnyAsk = wire.decode(question.ask, AnyAsk)
        except msgspec.DecodeError as error:
            line.send(Reply.refusing(question.id, Invalid(f"An argument has the wrong type. {error}")))
            return None

        def answer(reply: Reply) -> None:
            if transcript:
                transcript.note(ask, reply)
            line.send(Reply(question.id, reply.value, reply.refusal))

        self.link.request(ask, launch_id, answer)
        return ask


class Work(Owner):
    """Gets a process that has loaded the file, and then calls `begin`; or else calls `fail`."""

    def __init__(self, site: Site, path: str) -> None:
        self.site = site
        self.path = path
        self.process: Process | None = None
        self.launch_id: str | None = None
        self.transcript = Transcript()
        """Of the latest load."""
        self.has_begun = False
        self.is_over = False
        self._starts = 0
        self._is_overdue = False
        self._deadline = Watchdog(site.loop, self._on_overdue, self._is_excused)
        self._has_asked = False
        self._stuck_at: int | None = None

    def start(self) -> None:
        raise NotImplementedError

    def begin(self, process: Process) -> None:
        raise NotImplementedError

    def fail(self, error: Error) -> None:
        raise NotImplementedError

    def load(self, process: Process, command: Load) -> None:
        self.process, self.transcript = process, Transcript()
        process.send(command)
        self.watch_load()

    def watch_load(self) -> None:
        if self.site.settings.import_timeout > 0:
            self._deadline.start(self.site.settings.import_timeout)

    def unwatch_load(self) -> None:
        self._deadline.cancel()

    def on_notice(self, notice: Notice, line: Stream) -> None:
        if isinstance(notice, Question):
            self._has_asked = True
            self.on_question(notice, line)
        elif isinstance(notice, Loaded) and self.process and not (self.has_begun or self._is_overdue):
            self.unwatch_load()
            self.on_loaded(self.process, self._with_answers(notice))

    def on_question(self, question: Question, line: Stream) -> None:
        self.relay(question, line)

    def relay(self, question: Question, line: Stream) -> AnyAsk | None:
        return self.site.relay(question, line, self.launch_id, None if self.has_begun else self.transcript)

    def on_loaded(self, process: Process, loaded: Loaded) -> None:
        if loaded.error:
            process.flush_output()
            self.fail(loaded.error)
            process.dismiss()
        else:
            self.has_begun = True
            self.begin(process)

    def on_exit(self, process: Process, code: int | None) -> None:
        self.unwatch_load()
        if self.is_over:
            return
        self._starts += 1
        is_unborn = code is None and self._starts < _STARTS and not process.output  # Its parent died first.
        was_shot = code == -signal.SIGKILL and self._starts == 1 and not self.has_begun  # Twice is the file's doing.
        if (is_unborn or was_shot) and not self._is_overdue:
            self.process, self.has_begun = None, False
            self.site.loop.timer(self.start).start(_RESTART_DELAY * self._starts)
        else:
            self.fail(self.explain_exit(process, code))

    def explain_exit(self, process: Process, code: int | None) -> Error:
        trace = dumped_traceback(process.output)
        if self._is_overdue:
            limit = f"{self.site.settings.import_timeout:g} seconds ([core] dagbag_import_timeout)"
            return Error("TimeoutError", f"{self.path} took more than {limit} to load.", trace)
        if code is None:
            return Error("ProcessError", f"No process could be started. {process.output.strip() or _SEE_OUTPUT}")
        doing = "" if self.has_begun else f" while it loaded {self.path}"
        hint = " The kernel does that when memory runs out." if code == -signal.SIGKILL else ""
        return Error("ProcessError", f"The process {describe_exit(code)}{doing}.{hint}", trace)

    def mask(self, error: Error) -> Error:
        return self.process.mask(error) if self.process else error

    def _with_answers(self, loaded: Loaded) -> Loaded:
        if loaded.footprint:
            impurity = loaded.footprint.impurity or (None if self.transcript.only_reads else "used the scheduler")
            loaded.footprint = replace(loaded.footprint, impurity=impurity, answers=frozenset(self.transcript.answers))
        return loaded

    def _is_excused(self) -> bool:
        """A process is unborn while its parent starts or imports, which is not the file's doing."""
        return bool(self.process and self.process.pid is None) or self._awaits_scheduler()

    def _awaits_scheduler(self) -> bool:
        """Whether the load asks questions, and one request has gone unanswered for a whole tick."""
        before, self._stuck_at = self._stuck_at, self.site.link.oldest_request if self._has_asked else None
        return before is not None and before == self._stuck_at

    def _on_overdue(self) -> None:
        assert self.process
        if self._is_overdue:
            self.process.kill()
        else:
            self._is_overdue = True
            self.process.signal(DUMP_SIGNAL)
            self._deadline.start(_TIME_TO_DUMP)


class DagWork(Work):
    """Work on one DAG. It forks from the file's run parent where there can be one."""

    def __init__(self, site: Site, path: str, dag_id: str, task_id: str | None, user: str | None = None) -> None:
        super().__init__(site, path)
        self.address = Address.of(path)
        self._dag_id = dag_id
        self._task_id = task_id
        self._user = None if user is None or _is_us(user) else user
        self._has_claim = False
        self._waits, self._read_at = 0, 0.0
        self._known: Footprint | None = None
        self.run_parent: RunParent | None = None

    def start(self) -> None:
        if self.address.path and not self.is_over:
            may_copy = not self._user  # Another user may be unable to read our copies.
            if not self.site.trees.provide(self.address, self.start_in, self.on_question, may_copy=may_copy):
                self.on_output(f"Waiting for this worker to get the files of the bundle {self.address.bundle!r}.\n")
        else:
            self.start_in(self.tree)

    def start_in(self, tree: Tree | Error) -> None:
        parents = self.site.parents
        if self.is_over:
            return
        if isinstance(tree, Error):
            self.fail(tree)
            return
        self.tree, self.path = tree, tree.file(self.address.path)
        if not self._user and (parent := parents.run_parent(self.path)):
            confirm(parent.answers, self.site.link, self.launch_id, partial(self._on_confirmed, parent))
            return
        self._known = parents.footprint(self.path)
        known = self._known or Footprint()
        if parents.may_fork and self.path and not self._user and not known.impurity:
            self._has_claim = parents.claim(self.path, otherwise=self.start)
            if not self._has_claim:
                return
        observe, self._read_at = self._has_claim and not known.vouches(), time.time()
        self.load(self._blank(known), Load(self.path, observe, self._dag_id, self._task_id, tree))

    def on_loaded(self, process: Process, loaded: Loaded) -> None:
        footprint, parents = loaded.footprint, self.site.parents
        may_wait = loaded.lacks_dag and self._waits < _WAITS_FOR_A_SAVE and not self.is_over
        if may_wait and _may_be_half_saved(self.site.settings.dags_folder / self.path, self._read_at):
            self._waits += 1
            self._load_again(process, _TIME_TO_SAVE)
            return
        if footprint:
            parents.footprints[self.path] = footprint
            if self._known and not self.is_over and not set(self._known.libraries) <= set(footprint.libraries):
                self._load_again(process, 0)  # It went another way, on which a package was imported too early.
                return
        elif self._has_claim and not loaded.error and self._known and self._known.vouches():
            footprint = self._known
        is_wanted = not (loaded.lacks_dag or self.is_over) and parents.may_promote(self.path)
        if footprint and not footprint.impurity and is_wanted:
            process.flush_output()
            self._fork(parents.promote(self.path, self._dag_id, process, footprint))
        elif not self.is_over:
            super().on_loaded(process, loaded)
        self._release()

    def on_exit(self, process: Process, code: int | None) -> None:
        if self._has_claim and code is not None and not self.is_over:
            # Otherwise each of those that wait would meet the same hang in its turn.
            self.site.parents.footprints[self.path] = Footprint(impurity="did not finish")
        super().on_exit(process, code)
        self._release()

    def take_from(self, parent: RunParent) -> Process:
        return parent.take(self)

    def _blank(self, known: Footprint) -> Process:
        if self._user and os.geteuid() != 0:
            return self.site.processes.spawn(self, sudo=self._user)
        process = self.site.parents.blank(self, known.libraries)
        if self._user:
            process.send(Become(self._user))
        return process

    def _load_again(self, process: Process, delay: float) -> None:
        process.dismiss()
        self.process = None
        self.site.loop.timer(self.start).start(delay)
        self._release()

    def _on_confirmed(self, parent: RunParent, is_same: bool) -> None:
        if not is_same:
            parent.retire()
        if parent.is_retired:
            self.start()
        elif not self.is_over:
            self.on_output(parent.load_output)
            self._fork(parent)

    def _fork(self, parent: RunParent) -> None:
        self.run_parent = parent
        self.process, self.has_begun = self.take_from(parent), True
        self.begin(self.process)

    def _release(self) -> None:
        if self._has_claim:
            self._has_claim = False
            self.site.parents.release(self.path)


def _may_be_half_saved(file: Path, read_at: float) -> bool:
    """Editors and `git pull` empty or remove a file before they write it. On ext4 it is empty before it is dated."""
    try:
        found = file.stat()
    except OSError:
        return True
    return not found.st_size or found.st_ctime > read_at - _TIME_TO_SAVE


def _is_us(user: str) -> bool:
    try:
        return pwd.getpwnam(user).pw_uid == os.geteuid()
    except (KeyError, ValueError):
        return False

"""The supervisor's hold on its agents: starting them, hearing them, and ending all that they started."""

from __future__ import annotations

import os
import resource
import signal
import socket
import stat
import sys
from contextlib import suppress

from downwind.core.messages import Reply
from downwind.core.records import Error
from downwind.sdk.config import settings
from downwind.sdk.masking import Masker, secrets_of
from downwind.worker import kinship
from downwind.worker.logs import MaskedLines
from downwind.worker.loop import Loop
from downwind.worker.protocol import DAGS_FOLDER, Born, ChildExited, Fork, Mask, Notice
from downwind.worker.streams import CHUNK, Outlet, Stream
from downwind.worker.tags import Tags

_SWEEP_DELAY = 0.25
_KEPT_OUTPUT = 1 << 16
_LARGEST_PIPE = 1 << 20


class Owner:
    """Whoever an agent works for at the moment."""

    tree = DAGS_FOLDER
    """Where its code is, which is kept for as long as the agent lives."""

    def on_notice(self, notice: Notice, line: Stream) -> None:
        pass

    def on_output(self, text: str) -> None:
        """Whole lines, already masked."""

    def on_exit(self, process: Process, code: int | None) -> None:
        """Comes after all else. The code is None if the process never came to life."""


class Process:
    """An agent. It takes commands at once, even before it has been forked."""

    def __init__(self, table: Processes, owner: Owner, secrets: tuple[str, ...] = (), sudo: str | None = None) -> None:
        self.owner = owner
        self.tag = table.tags.new()
        self.pid: int | None = None
        self.is_alive = True
        self.output = ""
        """The last of what it printed, masked."""
        self.masker = Masker()
        self.parent_tag: int | None = None
        self._secrets: dict[str, None] = {}
        self._table = table
        self._sudo = sudo
        self._is_doomed = False
        self._signal_at_birth: int | None = None
        self._lines: list[Stream] = []
        self._printed = MaskedLines(self.masker, self._pass_on)
        self._add_secrets((*secrets_of(settings()), *secrets))
        ours, theirs = socket.socketpair()
        self._pipe, pipe_end = os.pipe()
        self._pipe_is_open = True
        self.far_ends = theirs.detach(), pipe_end
        os.set_blocking(self._pipe, False)
        table.loop.watch(self._pipe, self._read_output)
        self._control = Outlet(table.loop, ours, self._accept_line)
        table.living[self.tag] = self

    def send(self, command: object) -> None:
        self._control.send(command)

    def fork(self, owner: Owner) -> Process:
        child = Process(self._table, owner, tuple(self._secrets))
        child.parent_tag = self.tag
        self._control.send(Fork(child.tag), *child.far_ends)
        return child

    def dismiss(self) -> None:
        """Let it exit once it has carried out the commands already sent."""
        self.owner = Owner()
        self._control.send(None)

    def signal(self, number: int) -> None:
        if self.pid is None:
            self._signal_at_birth = number
        elif self.is_alive:
            self._table.signal(self.pid, number, self._sudo)

    def kill(self) -> None:
        self._is_doomed = True
        if self.pid and self.is_alive:
            self._table.signal(-self.pid, signal.SIGKILL, self._sudo)

    def mask(self, error: Error) -> Error:
        return Error(error.type, self.masker.text(error.message), self.masker.text(error.traceback))

    def flush_output(self) -> None:
        """Pass on all that it has printed so far, an unfinished line included."""
        for _ in range(_LARGEST_PIPE // CHUNK + 1):
            if not self._read_output():
                break
        self._printed.flush()

    def hear_out(self) -> None:
        while self._accept_line():
            pass
        for line in list(self._lines):
            while line.read():
                pass

    def end(self, code: int | None) -> None:
        self.hear_out()
        if not self.is_alive:
            return
        self.kill()
        self.is_alive = False
        self._table.remove(self, at_once=code != 0)
        self.flush_output()
        self._close_pipe()
        for outlet in (self._control, *self._lines):
            outlet.close()
        self.owner.on_exit(self, code if self.pid else None)

    def _accept_line(self) -> bool:
        if not self._control.is_open:
            return False
        try:
            data, descriptors, _, _ = socket.recv_fds(self._control.socket, 1, 1)
        except BlockingIOError:
            return False
        except OSError:
            data, descriptors = b"", []
        for fd in descriptors:
            if not stat.S_ISSOCK(os.fstat(fd).st_mode):
                os.close(fd)
                continue
            os.set_inheritable(fd, False)
            sock = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, fd)
            self._lines.append(Stream(self._table.loop, sock, Notice, self._hear, self._on_hung_up, wary=True))
        if not data:
            self._control.close()
            self.hear_out()
            if self.pid is None:
                self.end(None)
        return bool(data)

    def _on_hung_up(self, line: Stream) -> None:
        self._lines.remove(line)
        if line.fault:
            self._pass_on(self.masker.text(f"The worker closed a channel that carried a bad message: {line.fault}\n"))

    def _hear(self, line: Stream, notice: Notice) -> None:
        """User code can say anything here, so only the first word on its pid counts, and it speaks for no stranger."""
        match notice:
            case Born(pid) if self.pid is None:
                self.pid = pid
                self._table.by_pid.setdefault(pid, self)
                if self._is_doomed:
                    self.kill()
                elif self._signal_at_birth:
                    self.signal(self._signal_at_birth)
            case ChildExited(pid, code):
                self._table.exited(pid, code, told_by=self)
            case Mask():
                self._add_secrets(notice.secrets)
                line.send(Reply(notice.id))
            case _:
                self.owner.on_notice(notice, line)

    def _add_secrets(self, secrets: tuple[str, ...]) -> None:
        if new := tuple(secret for secret in secrets if secret not in self._secrets):
            self._secrets |= dict.fromkeys(new)
            self.masker.add(new)

    def _read_output(self) -> bool:
        if not self._pipe_is_open:
            return False
        try:
            chunk = os.read(self._pipe, CHUNK)
        except BlockingIOError:
            return False
        if chunk:
            self._printed.feed(chunk)
        else:
            self._close_pipe()
        return bool(chunk)

    def _close_pipe(self) -> None:
        if self._pipe_is_open:
            self._pipe_is_open = False
            self._table.loop.forget(self._pipe)
            os.close(self._pipe)

    def _pass_on(self, text: str) -> None:
        self.output = (self.output + text)[-_KEPT_OUTPUT:]
        self.owner.on_output(text)


class Processes:
    def __init__(self, loop: Loop, tags: Tags) -> None:
        self.loop = loop
        self.tags = tags
        self.living: dict[int, Process] = {}
        self.by_pid: dict[int, Process] = {}
        self._sweep = loop.timer(tags.kill_all_but, self.living)
        self._agents_file_limit = _raise_file_limit()
        kinship.adopt_orphans()  # So that we learn how a task ended even when the parent that forked it is gone.
        loop.on_signal(signal.SIGCHLD, self._reap)

    def spawn(self, owner: Owner, sudo: str | None = None) -> Process:
        """Start a fresh interpreter. Its control socket is its standard input, as sudo closes all others."""
        process = Process(self, owner, sudo=sudo)
        command = [sys.executable, "-P", "-m", "downwind.worker.agent", str(process.tag), str(self._agents_file_limit)]
        if sudo:
            command = ["sudo", "-n", "-E", "-H", "-u", sudo, "--", *command]
        control, pipe = process.far_ends
        wiring = [(os.POSIX_SPAWN_DUP2, fd, number) for number, fd in enumerate((control, pipe, pipe))]
        try:
            self.by_pid[os.posix_spawnp(command[0], command, os.environ, file_actions=wiring, setsid=True)] = process
        except OSError as error:
            os.write(pipe, f"{command[0]} cannot be run: {error.strerror}.\n".encode())
        os.close(control)
        os.close(pipe)
        return process

    def signal(self, target: int, number: int, sudo: str | None) -> None:
        """A negative target is a process group."""
        try:
            os.kill(target, number)
        except ProcessLookupError:
            pass
        except PermissionError:
            if sudo:
                command = ["sudo", "-n", "-u", sudo, "--", "kill", f"-{int(number)}", "--", str(target)]
                quiet = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
                os.posix_spawnp("sudo", command, os.environ, file_actions=quiet)

    def exited(self, pid: int, code: int, told_by: Process | None = None) -> None:
        if pid not in self.by_pid:  # It may have died before we read its `Born`.
            for unborn in [process for process in self.living.values() if process.pid is None]:
                unborn.hear_out()
        process = self.by_pid.get(pid)
        if process and (told_by is None or told_by.tag == process.parent_tag):
            del self.by_pid[pid]
            process.end(code)

    def remove(self, process: Process, at_once: bool) -> None:
        """Strays are sought in batches, except after a violent end, when a retry could meet them."""
        del self.living[process.tag]
        self.by_pid.pop(process.pid or 0, None)
        if at_once:
            self._sweep.fire()
        else:
            self._sweep.start_within(_SWEEP_DELAY)

    def kill_all(self) -> None:
        for process in self.living.values():
            process.kill()
        self.tags.kill_all_but(())

    def _reap(self) -> None:
        for pid, code in kinship.reap():
            self.exited(pid, code)


def _raise_file_limit() -> int:
    """Each running task costs the supervisor four descriptors. Returns the limit as it was."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard if hard > 0 else max(soft, 10240), hard))
    return soft

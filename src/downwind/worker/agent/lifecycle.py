"""An agent's birth, forks and exit. The aim is that user code finds a process like that of any script."""

from __future__ import annotations

import atexit
import faulthandler
import gc
import io
import os
import pwd
import resource
import select
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from downwind.worker import tags
from downwind.worker.agent import orphans, residue
from downwind.worker.agent.channel import AgentChannel
from downwind.worker.agent.hot_pages import HotPages
from downwind.worker.protocol import Born, ChildExited
from downwind.worker.signals import SignalPipe


def start(tag: int, file_limit: int) -> AgentChannel:
    """Settle a fresh interpreter, whose standard input is its control socket."""
    tags.wear(tag)
    orphans.note_origin(tag)
    with suppress(PermissionError):  # It leads a session already, unless sudo does.
        os.setsid()
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (file_limit, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    control = socket.socket(fileno=os.dup(0))
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    for stream in (sys.stdout, sys.stderr):
        assert isinstance(stream, io.TextIOWrapper)
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    faulthandler.enable(2)
    return AgentChannel(control)


class Brood:
    """The children of an agent that has become a parent. Only a parent can learn how they ended."""

    def __init__(self, channel: AgentChannel) -> None:
        self.hot_pages = HotPages()
        self._channel = channel
        self._handler = signal.getsignal(signal.SIGCHLD)
        self._signals = SignalPipe()
        self._signals.catch(signal.SIGCHLD)
        self._poll = select.poll()
        for fd in (self._signals.fd, channel.control.fileno()):
            self._poll.register(fd, select.POLLIN)

    def tend(self) -> None:
        """Returns when there is a command to read."""
        while self._signals.fd in (ready := dict(self._poll.poll())):
            self._signals.read()
            self._reap()
            if len(ready) > 1:
                return

    def outlast_pauses(self) -> None:
        """A child that someone has stopped would get SIGHUP from the kernel if we left now."""
        with suppress(ChildProcessError):
            while os.waitid(os.P_ALL, 0, os.WSTOPPED | os.WNOHANG | os.WNOWAIT):
                time.sleep(0.05)
                self._reap()

    def fork(self, tag: int) -> bool:
        """True in the child."""
        control, output = self._channel.descriptors[:2]
        del self._channel.descriptors[:2]
        flush()
        gc.freeze()  # Or the child's collector would touch, and so copy, every page.
        own_tag = tags.wear(tag)  # Before the fork, so that the child never passes for a stray of ours.
        try:
            child = residue.fork()
        except OSError as error:
            os.write(output, f"The system refused to fork: {error.strerror}.\n".encode())
        else:
            with suppress(OSError):  # Both do it, so that neither can be too late.
                os.setpgid(child, child)
            if child == 0:
                self.hot_pages.copy()
                self._become_child(control, output)
                return True
        tags.wear(own_tag)
        os.close(control)
        os.close(output)
        return False

    def _become_child(self, control: int, output: int) -> None:
        signal.signal(signal.SIGCHLD, self._handler or signal.SIG_DFL)
        self._signals.close()
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)
        self._channel.switch(control)
        self._channel.say(Born(os.getpid()))
        threading.main_thread()._set_native_id()  # type: ignore[attr-defined]
        residue.reseed()

    def _reap(self) -> None:
        """Tells first and reaps second, so that if we are killed in between the supervisor inherits the news."""
        with suppress(ChildProcessError):
            while child := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                code = child.si_status if child.si_code == os.CLD_EXITED else -child.si_status
                self._channel.say(ChildExited(child.si_pid, code))
                os.waitpid(child.si_pid, 0)


def become(user: str) -> None:
    try:
        account = pwd.getpwnam(user)
    except (KeyError, ValueError):
        raise LookupError(f"run_as_user names {user!r}, but this machine has no such user.") from None
    for fd in (1, 2):  # So that `> /dev/stderr` still works.
        os.fchown(fd, account.pw_uid, account.pw_gid)
    os.initgroups(user, account.pw_gid)
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    os.environ.update(HOME=account.pw_dir, USER=user, LOGNAME=user)


def flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with suppress(Exception):  # User code may have closed or replaced it.
            stream.flush()  # type: ignore[union-attr]


def exit_as_a_script(code: int = 0, last: Callable[[], object] | None = None) -> NoReturn:
    """Do what the interpreter does at its end, short of tearing down objects that mostly belong to our parent."""
    try:
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        flush()
        for file in [each for each in gc.get_objects() if type(each) in _BUFFERED]:
            with suppress(OSError, ValueError):
                file.flush()
        if last:
            last()
    finally:
        os._exit(code)


_BUFFERED = {io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom}

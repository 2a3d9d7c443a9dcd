"""What becomes of agents when their supervisor dies. Nobody would record what they did, and it may be done again."""

from __future__ import annotations

import _thread
import os
import select
import signal
import socket
import time
from typing import NamedTuple, NoReturn

from downwind.worker import tags

_LOOKS, _PAUSE = 200, 0.005


class _Origin(NamedTuple):
    pid: int
    parent: int
    tag: int


_origin: _Origin | None = None


def note_origin(tag: int) -> None:
    """For an agent that the supervisor started itself, such as the root. It answers for all the others."""
    global _origin
    _origin = _Origin(os.getpid(), os.getppid(), tag)


def watch(control: socket.socket) -> None:
    """Before user code runs. A fork has the root to watch for it, and any other needs a thread."""
    if _own_origin():
        _thread.start_new_thread(_await_hang_up, (control.fileno(),))  # `threading` does not list this kind.


def perish() -> NoReturn:
    """The supervisor's end of a socket has closed."""
    if (origin := _own_origin()) and _has_lost(origin.parent):
        tags.kill_kin(origin.tag)
    if os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _own_origin() -> _Origin | None:
    return _origin if _origin and _origin.pid == os.getpid() else None


def _has_lost(parent: int) -> bool:
    """A process's sockets close a moment before its children learn of its death."""
    for _ in range(_LOOKS):
        if os.getppid() != parent:
            return True
        time.sleep(_PAUSE)
    return False


def _await_hang_up(control: int) -> None:
    poll = select.poll()
    poll.register(control, select.POLLHUP)
    if any(events & select.POLLHUP for _, events in poll.poll()):
        perish()

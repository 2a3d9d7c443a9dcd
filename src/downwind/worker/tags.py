"""Finds every descendant of an agent, even a daemon that has left its session and lost its parent.

Each agent has a number of its own as its soft RLIMIT_LOCKS. Linux has not enforced that limit since 2.4, passes it on
through fork, exec and setsid, and lets the same user read it. Elsewhere there are only process groups.
"""

from __future__ import annotations

import os
import resource
import signal
import sys
import time
from collections.abc import Container
from contextlib import suppress
from itertools import count
from pathlib import Path

from downwind.settings.locks import try_lock

_RLIMIT_LOCKS = 10
_SERIAL_BITS = 36


def wear(tag: int) -> int:
    """Tag this process, and return the tag that it had."""
    if sys.platform != "linux":
        return tag
    before, hard = resource.getrlimit(_RLIMIT_LOCKS)
    with suppress(ValueError):  # An administrator has set a hard limit.
        resource.setrlimit(_RLIMIT_LOCKS, (tag, hard))
    return before


class WorkerRunning(Exception):
    pass


class Tags:
    """The tags of one worker. They share a prefix, which is kept in a file that is locked for the worker's life."""

    def __init__(self, lock_file: Path, patience: float = 5) -> None:
        """Returns once all that the previous worker left behind is dead."""
        lock_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = os.open(lock_file, os.O_RDWR | os.O_CREAT, 0o600)
        self._wait_for_lock(lock_file, time.monotonic() + patience)
        if (previous := os.read(self._lock, 32).strip()).isdigit():
            _kill_tagged(int(previous), ())
        self._prefix = 1 + int.from_bytes(os.urandom(3))
        os.pwrite(self._lock, b"%-16d" % self._prefix, 0)
        self._tags = count(self._prefix << _SERIAL_BITS)

    def _wait_for_lock(self, lock_file: Path, deadline: float) -> None:
        while not try_lock(self._lock):
            if time.monotonic() >= deadline:
                os.close(self._lock)
                raise WorkerRunning(f"Another worker holds {lock_file}. Stop it first, or use another home.")
            time.sleep(0.02)

    def new(self) -> int:
        return next(self._tags)

    def kill_all_but(self, living: Container[int]) -> None:
        _kill_tagged(self._prefix, living)


def kill_kin(tag: int) -> None:
    """Kill every other process of the worker that gave out this tag."""
    _kill_tagged(tag >> _SERIAL_BITS, ())


def _kill_tagged(prefix: int, spared: Container[int]) -> None:
    """Goes round again until it finds no one new, as a process may fork just before it is killed."""
    killed = {os.getpid()}
    while doomed := {pid for pid, tag in _tagged(prefix) if tag not in spared} - killed:
        killed |= doomed
        for pid in doomed:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)


def _tagged(prefix: int) -> list[tuple[int, int]]:
    found = []
    if sys.platform == "linux":
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            if (tag := _tag_of(pid)) >> _SERIAL_BITS == prefix:
                found.append((pid, tag))
    return found


def _tag_of(pid: int) -> int:
    try:
        return resource.prlimit(pid, _RLIMIT_LOCKS)[0]
    except ProcessLookupError:
        return 0
    except PermissionError:
        return _listed_tag(pid) if os.geteuid() == 0 else 0


def _listed_tag(pid: int) -> int:
    """Root in a container may kill another user's process, yet lack the capability that prlimit needs."""
    with suppress(OSError, ValueError):
        return int(Path(f"/proc/{pid}/limits").read_text().partition("Max file locks")[2].split()[0])
    return 0

"""Hints that something on disk has changed. They only bring the next scan forward: the scan is the truth."""

from __future__ import annotations

import os
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

from downwind.worker.loop import Action, Loop

# IN_ATTRIB, IN_CLOSE_WRITE, IN_MOVED_FROM, IN_MOVED_TO, IN_CREATE, IN_DELETE, IN_DELETE_SELF and IN_MOVE_SELF.
_CHANGES = 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800
_EVENT = struct.Struct("iIII")
_ANYTHING = b""


class Watcher:
    """Uses inotify directly, because the libraries for it need a thread."""

    def __init__(self, loop: Loop, changed: Action) -> None:
        self.is_complete = False
        """False where changes may go unannounced: off Linux, or past the system's limit on watches."""
        self._changed = changed
        self._names: dict[int, set[bytes]] = {}
        self._fd = -1
        if sys.platform == "linux":
            import ctypes

            self._libc = ctypes.CDLL(None)
            self._fd = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._fd >= 0:
            loop.watch(self._fd, self._read)

    def watch(self, folders: Iterable[str], paths: Iterable[str]) -> bool:
        """Watch what is in the folders, and what the paths lead to. Returns whether any of that is new."""
        if self._fd < 0:
            return False
        wanted = {folder: {_ANYTHING} for folder in folders}
        for folder, name in _steps(paths):
            wanted.setdefault(folder, set()).add(os.fsencode(name))
        before, self._names, self.is_complete = self._names, {}, True
        for folder, names in wanted.items():
            if (watch := self._libc.inotify_add_watch(self._fd, os.fsencode(folder), _CHANGES)) >= 0:
                self._names.setdefault(watch, set()).update(names)
            elif os.access(folder, os.R_OK):
                self.is_complete = False
        for watch in before.keys() - self._names.keys():
            self._libc.inotify_rm_watch(self._fd, watch)
        return any(not _covers(before.get(watch, set()), names) for watch, names in self._names.items())

    def _read(self) -> None:
        with suppress(BlockingIOError):
            if any(self._matters(*event) for event in _events(os.read(self._fd, 1 << 16))):
                self._changed()

    def _matters(self, watch: int, name: bytes) -> bool:
        names = self._names.get(watch, ())
        overflowed = watch < 0
        return overflowed or name in names or (_ANYTHING in names and name != b"__pycache__")


def _covers(watched: set[bytes], names: set[bytes]) -> bool:
    return _ANYTHING in watched or names <= watched


def _steps(paths: Iterable[str]) -> set[tuple[str, str]]:
    """Each folder and name on the way to the paths, since any of them may be a link that gets swapped."""
    steps = set()
    for path in paths:
        while (step := os.path.split(path))[1] and step not in steps:
            steps.add(step)
            path = step[0]
    return steps


def _events(data: bytes) -> Iterator[tuple[int, bytes]]:
    start = 0
    while start < len(data):
        watch, _, _, length = _EVENT.unpack_from(data, start)
        start += _EVENT.size + length
        yield watch, data[start - length : start].rstrip(b"\0")

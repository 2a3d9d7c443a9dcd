"""Learning that a parent or a descendant has died. Only Linux tells of a parent, or hands over orphans."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36


def on_parents_death(signal_number: int) -> None:
    _prctl(_SET_PARENT_DEATH_SIGNAL, signal_number)


def adopt_orphans(wanted: bool = True) -> None:
    _prctl(_SET_CHILD_SUBREAPER, int(wanted))


def reap() -> Iterator[tuple[int, int]]:
    """The pid and exit code of each child that has ended."""
    with suppress(ChildProcessError):
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            yield child[0], os.waitstatus_to_exitcode(child[1])


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)

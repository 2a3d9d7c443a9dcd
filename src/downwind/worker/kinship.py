"""What Linux does for a process when its parent or its descendants die. Elsewhere these do nothing."""

from __future__ import annotations

import sys

_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36


def on_parents_death(signal_number: int) -> None:
    _prctl(_SET_PARENT_DEATH_SIGNAL, signal_number)


def adopt_orphans(wanted: bool = True) -> None:
    _prctl(_SET_CHILD_SUBREAPER, int(wanted))


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)
